"""The run script of tools/device-report's folder, on bad drivers. tools/check install tries the real folder."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest
from conftest import run_program

FILES = Path(__file__).resolve().parents[2] / "tools/device-report-files"

# It stands in for kiln and for a Python with both peers, on a fast card.
STAND_IN = r"""
import json, os, sys
words = sys.argv[1:]
rates = {"copy": 2000, "max": 1800, "softmax": 1600}
if words[0].endswith("peers.py"):
    times = {"copy": 0.96, "matmul": 0.8, "matmul-square": 0.5} if words[1] == "torch" else {"svm-tall": 40}
    results = [{"name": name, "time_ms": time} for name, time in times.items()]
elif words[0] == "bench":
    names = ["svm-tall"] if words[1] == "svm" else [word for word in words[1:8] if word[0].isalpha()]
    results = [{"name": name, "time_ms": 1, "rate": rates.get(name, 0), "data": "Fashion-MNIST"} for name in names]
else:
    results = {"devices": []}
results = {"isolation": os.environ["KILN_ISOLATION"]} if "write-async" in words else results
text = 'a "quoted" \\ word\tand a tab' if words == ["devices"] else json.dumps(results, indent="\t")
print(text, file=open(words[-1], "w") if "-o" in words else sys.stdout)
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the folder is for Linux")


@pytest.fixture
def run(fake_driver, kiln):
    """Gives the report."""
    program = Path(os.environ["KILN_PROGRAM"])
    Path("a folder/bin").mkdir(parents=True)
    Path("a folder/bin/kiln").symlink_to(program)
    Path("a folder/bin/kiln-helper").symlink_to(program.parents[2] / "libexec/kiln-helper")
    shutil.copytree(FILES, "a folder", dirs_exist_ok=True)
    kiln("devices")

    def start(*arguments, **settings):
        run_program("a folder/run", "--out", "out", *arguments, KILN_CACHE_DIR="off", **settings)
        assert not list(Path("out").glob("scratch*"))
        assert json.loads(Path("out/report.json").read_text())["text"][-1].startswith("The whole run took")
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
    assert json.loads(Path("out/report.json").read_text())["selftest"]["devices"][0]["platform"] == "Fake"


@pytest.mark.parametrize(("isolation", "words"), [("on", "signal 11 (SIGSEGV)"), ("off", "CRASHED")])
def test_a_crash_in_one_part_does_not_end_the_others(run, isolation, words):
    crash = {"FAKE_FAULTS": "crash-launching", "FAKE_LAST_LAUNCH": 0, "KILN_ISOLATION": isolation}
    report = run("--device", "fake", "--parts", "selftest,ops,svm", "--seconds", 60, status=1, **crash)
    assert [words in part for part in report.split("== kiln ")[2:]] == [True] * 4


def test_without_a_device_it_says_why_and_names_no_home(run, pocl, tmp_path):
    (pocl / "pocl.icd").unlink()
    report = run(FAKE_FAULTS="crash-listing", HOME=tmp_path, status=1)
    assert "not used: ~/fake.so" in report
    assert "selftest" not in report
    assert str(tmp_path) not in report + Path("out/devices.json").read_text() + Path("out/report.json").read_text()


def test_one_file_has_every_part_with_the_ratios_and_the_targets(kiln):
    shutil.copytree(FILES, "folder")
    stand_in = Path("folder/bin/kiln").resolve()
    stand_in.parent.mkdir()
    stand_in.write_text(f"#!{sys.executable} -S{STAND_IN}")
    stand_in.chmod(0o755)
    run_program("folder/run", "--out", "out", PYTHON=stand_in)
    report = json.loads(Path("out/report.json").read_text())
    parts = "text devices selftest copy targets write_isolated write_in_process ops svm pytorch large profile finder"
    assert list(report) == [*parts.split(), "layouts", "scikit_learn", "summary"]
    assert 'a "quoted" \\ word and a tab' in report["text"]
    assert "== kiln bench ops --scale 16" in report["text"]
    assert [report[part]["isolation"] for part in ["write_isolated", "write_in_process"]] == ["on", "off"]
    ratios = {entry["name"]: entry["ratio"] for entry in report["summary"]["ratios"]}
    assert ratios == {"copy": 0.96, "matmul": 0.8, "matmul-square": 0.5, "svm-tall": 40}
    assert [(entry["name"], entry["value"], entry["outcome"]) for entry in report["summary"]["targets"]] == [
        ("max", 0.864, "met"),
        ("softmax", 0.768, "missed"),
        ("histogram", None, "not measured"),
        ("matmul", 0.8, "met"),
        ("matmul-square", 0.5, "missed"),
        ("svm-fashion60k", 0.001, "met"),
    ]
