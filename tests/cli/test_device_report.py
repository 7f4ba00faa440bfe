"""The run script of tools/device-report's folder, on bad drivers. tools/check install tries the real folder."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest
from conftest import run_program

SCRIPT = Path(__file__).resolve().parents[2] / "tools/device-report-files/run"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the folder is for Linux")


@pytest.fixture
def run(fake_driver, kiln):
    """Gives the report."""
    program = Path(os.environ["KILN_PROGRAM"])
    Path("a folder/bin").mkdir(parents=True)
    Path("a folder/bin/kiln").symlink_to(program)
    Path("a folder/bin/kiln-helper").symlink_to(program.parents[2] / "libexec/kiln-helper")
    shutil.copy(SCRIPT, "a folder")
    kiln("devices")

    def start(*arguments, **settings):
        run_program("a folder/run", "--out", "out", *arguments, KILN_CACHE_DIR="off", **settings)
        assert not list(Path("out").glob("scratch*"))
        return Path("out/report.txt").read_text()

    return start


def test_a_device_that_hangs_does_not_hold_up_the_report(run):
    start = time.monotonic()
    report = run("--device", "fake", "--seconds", 12, FAKE_FAULTS="hang-launching", FAKE_LAST_LAUNCH=0)
    assert time.monotonic() - start < 14
    assert "STOPPED: this part ran out of time" in report
    assert "It was running: max, cpu kernels, f32" in report
    assert "== kiln bench svm" in report
    assert json.loads(Path("out/selftest.json").read_text())["devices"][0]["platform"] == "Fake"


@pytest.mark.parametrize(("isolation", "words"), [("on", "signal 11 (SIGSEGV)"), ("off", "CRASHED")])
def test_a_crash_in_one_part_does_not_end_the_others(run, isolation, words):
    crash = {"FAKE_FAULTS": "crash-launching", "FAKE_LAST_LAUNCH": 0, "KILN_ISOLATION": isolation}
    parts = run("--device", "fake", status=1, **crash).split("== kiln ")[2:]
    assert [words in part for part in parts] == [True] * 3


def test_without_a_device_it_says_why_and_names_no_home(run, pocl, tmp_path):
    (pocl / "pocl.icd").unlink()
    report = run(FAKE_FAULTS="crash-listing", HOME=tmp_path, status=1)
    assert "not used: ~/fake.so" in report
    assert "selftest" not in report
    assert str(tmp_path) not in report + Path("out/devices.json").read_text()
