"""The two promises: what each release offered is still there, and what it stored still opens."""

import json
import os
import platform
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from applications import age_the_verdicts
from conftest import run_part, run_program

RELEASED = Path(__file__).resolve().parents[1] / "released"
sys.path.append(str(RELEASED))

from interface import INCLUDE, command_facts, header_facts, structs  # noqa: E402
from record import MODELS, OPTIONS  # noqa: E402

RELEASES = sorted(path.name for path in RELEASED.glob("[0-9]*"))
needs_64_bits = pytest.mark.skipif(sys.maxsize < 2**32, reason="the releases were recorded on a 64-bit system")


@pytest.fixture(params=RELEASES)
def release(request, kiln, tmp_path):
    """Gives a release's folder, and copies its stored files into the current folder."""
    shutil.copytree(RELEASED / request.param / "stored", tmp_path, dirs_exist_ok=True)
    return RELEASED / request.param


@pytest.fixture
def portable(release, fake_driver, pocl, monkeypatch):
    (pocl / "pocl.icd").unlink()
    monkeypatch.setenv("FAKE_DEVICE", "portable")


def lines_of(path):
    return Path(path).read_text(encoding="utf-8").splitlines()


def assert_holds(later, released):
    """Later JSON may have more keys."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(later[key], value)
    elif isinstance(released, list):
        assert len(later) == len(released)
        for pair in zip(later, released):
            assert_holds(*pair)
    else:
        assert later == released


def test_this_version_is_recorded_and_the_headers_know_it(kiln):
    numbers = re.findall(r"#define KILN_VERSION_\w+ (\d+)", (INCLUDE / "kiln/status.h").read_text())
    assert kiln("--version").stdout == f"kiln {'.'.join(numbers)}\n"
    assert ".".join(numbers[:2]) in RELEASES


@needs_64_bits
def test_the_headers_keep_every_name_value_layout_and_default(release):
    assert sorted(set(lines_of(release / "headers.txt")) - set(header_facts())) == []


@pytest.mark.parametrize("options", ["", "-m32 -malign-double"])
def test_no_struct_that_grows_by_its_size_ends_in_padding(kiln, options):
    """A field that was added in the padding would be read from whatever an older program left."""
    if options and platform.machine() != "x86_64":
        pytest.skip("this needs a compiler for x86")
    lasts = {name: fields[-1] for _, name, fields in structs() if fields[0] == "size"}
    assert "kiln_open_params" in lasts
    rule = '_Static_assert(sizeof({0}) == offsetof({0}, {1}) + sizeof (({0} *)0)->{1}, "{0}");\n'
    Path("ends.c").write_text("#include <kiln/kiln.h>\n" + "".join(rule.format(*last) for last in lasts.items()))
    # The C library's headers for 32 bits need not be installed.
    Path("string.h").write_text("#define memcpy __builtin_memcpy\n#define memset __builtin_memset\n")
    run_program("cc", "-ffreestanding", "-fsyntax-only", "-I.", f"-I{INCLUDE}", *options.split(), "ends.c")


def test_the_program_keeps_every_command_and_option(release):
    assert sorted(set(lines_of(release / "commands.txt")) - set(command_facts(os.environ["KILN_PROGRAM"]))) == []


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_as_it_did(release, svm, name):
    data, options = MODELS[name]
    svm("predict", "-b", int("-b" in options), data, f"{name}.model", "now")
    now, then = (np.loadtxt(path, comments="label") for path in ["now", f"{name}.predicted"])
    assert then.shape[0] == 30
    np.testing.assert_allclose(now, then, atol=1e-4)


def test_a_self_contained_model_predicts_as_it_did(release, svm):
    svm("predict", "--missing", "median", "sheet.csv", "sheet.model", "now.csv")
    assert lines_of("now.csv") == lines_of("sheet.predicted.csv")


def test_ranges_scale_as_they_did(release, svm):
    assert svm("scale", "-r", "values.range", "values.txt").splitlines() == lines_of("values.scaled")


def test_a_log_shows_what_it_did(release, kiln):
    shown = kiln("log", "show", "stats.kilnlog", "--json").stdout
    assert_holds(json.loads(shown), json.loads(Path("stats.json").read_text()))


@pytest.mark.parametrize("name", ["programs", "spirv"])
def test_a_bundle_lists_what_it_did_and_survives_a_merge(release, kiln, name):
    kiln("bundle", "merge", f"{name}.kiln", "-o", "merged.kiln")
    for bundle in f"{name}.kiln", "merged.kiln":
        listed = kiln("bundle", "list", bundle, "--json").stdout
        assert_holds(json.loads(listed), json.loads(Path(f"{name}.json").read_text()))


@needs_64_bits
@pytest.mark.parametrize(
    ("place", "how"),
    [({}, "compiled"), ({"KILN_BUNDLE": "programs.kiln"}, "loaded"), ({"KILN_CACHE_DIR": "cache"}, "loaded")],
)
def test_a_bundled_or_cached_program_is_not_compiled_again(portable, place, how):
    answer = run_part("KILN_RUN_FILE", "answer.cl", OPTIONS, **{"KILN_CACHE_DIR": "off", **place})
    assert answer.stdout == f"42 {how}\n"


@needs_64_bits
@pytest.mark.parametrize(
    ("place", "waste"), [({}, 10000000), ({"KILN_BUNDLE": "programs.kiln"}, 0), ({"KILN_STATE_DIR": "state"}, 0)]
)
def test_a_bundled_or_stored_choice_is_followed(portable, place, waste):
    assert run_part("KILN_TUNED", "answer.cl", **{"KILN_STATE_DIR": "off", **place}).stdout == f"{waste}\n"


def test_a_verdict_keeps_a_driver_out_while_it_is_fresh_and_is_then_tried_again(portable, kiln):
    kiln("devices")
    # A verdict holds only for the driver files of the machine that made it, and a bad one only for a time.
    for path in Path("state").glob("*.verdict"):
        stamp = re.search(r"time \d+\ndrivers \w+", path.read_text())[0]
        path.write_text(re.sub(r"time \d+\ndrivers \w+", stamp, Path("crashed.verdict").read_text()))
    assert "it crashed while listing its devices" in kiln("devices", status=1).stdout
    age_the_verdicts(3600)
    assert "not used" not in kiln("devices").stdout
