"""kiln selftest, on a good driver and on bad ones."""

import json
import os
import re
from pathlib import Path

import pytest
from conftest import ON_HOST

FAKE = ["--device", "fake"]
FEW = ["max", "min", "add", "--types", "f32", "--family", "cpu"]


@pytest.fixture
def selftest(kiln):
    """Switches off Kiln's cache, for which PoCL would compile every program once more."""
    return lambda *arguments, **settings: kiln("selftest", *arguments, KILN_CACHE_DIR="off", **settings)


@pytest.fixture
def trusted_driver(fake_driver, kiln):
    """The fake driver has passed Kiln's probe, and so is used whatever it does next."""
    kiln("devices")


def checks_of(text):
    (device,) = json.loads(text)["devices"]
    return device["checks"]


def test_every_check_passes_and_no_choice_is_stored(selftest, tmp_path):
    text = selftest("-o", "report.json", KILN_STATE_DIR=tmp_path / "state").stdout
    (device,) = json.loads(Path("report.json").read_text())["devices"]
    passed = [check for check in device["checks"] if check["outcome"] == "passed"]
    names = set(selftest("--list").stdout.split()) - {"conv-clblast"}
    assert names <= {entry["name"] for entry in json.loads(selftest("--list", "--json").stdout)}
    families = {"cpu"} if ON_HOST else {"cpu", "gpu"}
    assert {check["family"] for check in device["checks"]} == families
    for family in families:
        assert {check["name"] for check in passed if check["family"] == family} == names
    reasons = {check["reason"] for check in device["checks"]}
    assert reasons <= {"", "CLBlast was not asked for", "the device has no double"}
    assert f"\n{len(passed)} passed, 0 failed, {len(device['checks']) - len(passed)} skipped" in text
    assert all(device[key] in text for key in ["name", "platform", "driver_version"])
    assert {path.suffix for path in Path().glob("state/*")} == (set() if ON_HOST else {".verdict"})


def test_every_check_fails_on_a_driver_that_is_silently_wrong(selftest, trusted_driver):
    done = selftest(*FAKE, "-o", "report.json", FAKE_FAULTS="garbled", status=1)
    checks = [check for check in checks_of(Path("report.json").read_text()) if check["name"] != "conv-clblast"]
    assert len(checks) > 500
    assert [check for check in checks if check["outcome"] != "failed"] == []
    wrong_element = r"\[\d.*: [a-z' ]+ \d+ is \S+, expected \S+"
    assert [check for check in checks if not re.search(wrong_element, check["reason"])] == []
    assert re.search(r"^FAILED add, gpu kernels, u8: \[3, 1031\] with \[3, 1031\]: element 1542 is", done.stdout, re.M)
    assert f"{len(checks)} of the checks failed" in done.stderr


def svm_checks(selftest, fault):
    checks = checks_of(selftest(*FAKE, "svm", "--types", "f32", "--json", FAKE_FAULTS=fault, status=1).stdout)
    checks = [check for check in checks if check["name"] != "svm-large-model"]  # That one trains nothing.
    assert len(checks) == 50
    return checks


def test_every_training_refuses_a_solution_that_breaks_the_constraints(selftest, trusted_driver):
    assert [check for check in svm_checks(selftest, "blank-maps") if "computes wrongly" not in check["reason"]] == []


def test_the_svm_checks_see_a_wrong_solution_that_meets_the_constraints(selftest, trusted_driver):
    """The fault spares the alphas and spoils rho. Predictions are right for the model, so only the conditions of
    optimality can tell. Training checks one pair of classes and mends it, so a model of one pair comes out right."""
    checks = [check for check in svm_checks(selftest, "striped-maps") if "svc" in check["name"]]
    assert len(checks) == 20
    assert [check for check in checks if "the distance from the margin of row" not in check["reason"]] == []


def test_a_lost_device_is_opened_again_for_the_next_check(selftest, trusted_driver):
    checks = checks_of(selftest(*FAKE, *FEW, "--json", FAKE_FAULTS="reset", FAKE_LAST_LAUNCH=8, status=1).stdout)
    assert [check["outcome"] for check in checks] == ["passed", "failed", "passed"]
    assert checks[1]["reason"].startswith("[701, 3] with [1, 3]: ")


def test_an_isolated_crash_fails_only_its_check(selftest, trusted_driver):
    crash = {"FAKE_FAULTS": "crash-launching", "FAKE_LAST_LAUNCH": 8, "KILN_ISOLATION": "on"}
    checks = checks_of(selftest(*FAKE, *FEW, "--json", status=1, **crash).stdout)
    assert [check["outcome"] for check in checks] == ["passed", "failed", "passed"]
    assert "signal 11 (SIGSEGV) while running elementwise" in checks[1]["reason"]


def test_a_crash_in_process_leaves_the_earlier_results_and_the_name_of_the_check(selftest, trusted_driver):
    crash = {"FAKE_FAULTS": "crash-launching", "FAKE_LAST_LAUNCH": 8, "KILN_ISOLATION": "off"}
    assert "Fake" in selftest(*FAKE, *FEW, "-o", "report.json", status=-11, **crash).stdout
    report = Path("report.json").read_text()
    assert json.loads(report)["running"] == "min, cpu kernels, f32"
    assert [check["outcome"] for check in checks_of(report)] == ["passed"]


def test_what_a_device_cannot_run_is_skipped_with_the_reason(selftest, fake_driver):
    text = selftest(*FAKE, "--types", "f64", "--family", "gpu", FAKE_DEVICE="intel").stdout
    assert "gpu kernels, f64: 46 skipped\n    skipped max and 45 more: the device has no double\n" in text


def test_the_report_has_the_rejected_drivers_without_their_owner(selftest, fake_driver, tmp_path):
    private = {"FAKE_FAULTS": "crash-listing", "HOME": tmp_path.parent, "USER": tmp_path.name}
    text = selftest(*FEW, "-o", "report.json", **private).stdout
    assert re.search(r"^rejected +~/USER/fake.so: .*crash", text, re.M)
    assert tmp_path.name not in text + Path("report.json").read_text()


def test_without_a_device_there_is_still_a_report(selftest):
    report = json.loads(selftest("--json", "--device", "no such card", status=1).stdout)
    assert os.uname().machine in report["system"] or "darwin" in report["system"]
    assert "no device matches" in report["devices"][0]["error"]


def test_checks_that_the_time_does_not_allow_are_counted(selftest):
    assert "0 passed, 0 failed, 0 skipped, 3 not run since the time ran out" in selftest(*FEW, "--seconds", 1e-9).stdout


def test_a_bad_choice_is_bad_usage(refused):
    refused('no check "maxx"', "selftest", "maxx", status=2)
    refused("none of those checks", "selftest", "matmul", "--types", "u8", status=2)
    refused("--types takes", "selftest", "--types", "f32,", status=2)
    refused("must be positive", "selftest", "--seconds", 0, status=2)
    refused("-o takes a file", "selftest", "-o", "/dev/stdout")


def test_each_of_several_devices_gets_its_own_report(selftest, fake_driver):
    devices = json.loads(selftest(*FEW, "--device", "all", "--json").stdout)["devices"]
    assert [device["platform"] for device in devices] == ["Fake", "Portable Computing Language"]
    assert [len(device["checks"]) for device in devices] == [3, 3]
