"""--device all, or a list: several devices give what one gives, even if one is slow or gets lost."""

import json
import os
from pathlib import Path

import pytest
from svm_data import Samples, blobs, waves, write_text

GRID = ["grid", "-log2c", "-1,3,2", "-log2g", "1,-5,-2", "classes"]
FEW_LAUNCHES = 5  # fewer than come before the first look at the results, so the device is not overtaken first


@pytest.fixture(autouse=True)
def sets(kiln):
    classes = blobs(200)
    write_text("classes", Samples(classes.x / 16, classes.y))
    write_text("values", waves(100))


@pytest.fixture
def two_devices(pocl, monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread")


@pytest.fixture
def fake_and_pocl(kiln, monkeypatch, request):
    """Their verdicts and compiled programs outlast the test."""
    folders = {name: os.environ.get(name, "") for name in ["KILN_CACHE_DIR", "KILN_STATE_DIR"]}
    request.getfixturevalue("fake_driver")
    for name, folder in folders.items():
        monkeypatch.setenv(name, folder)
    kiln("devices")  # tests them while they are sound


def devices_that_solved(kiln, *arguments):
    """Each gets the SVM's program when it first has work."""
    messages = kiln("svm", *arguments, KILN_LOG="info").stderr.splitlines()
    return sum("svm/" in line and ("loaded" in line or "compiled" in line) for line in messages)


def test_a_grid_over_two_devices_is_that_of_one(kiln, svm, two_devices):
    alone = svm(*GRID, "--device", 0)
    ids = [device["id"] for device in json.loads(kiln("devices", "--json").stdout)["devices"]]
    for devices in ["all", "ALL", "1,0", "cpu, cpu", ",".join(ids)]:
        assert svm(*GRID, "--device", devices) == alone
    assert devices_that_solved(kiln, *GRID, "--device", "all") == 2


@pytest.mark.parametrize("options", ["classes", "-b 1 classes", "-s 1 -n 0.2 classes", "-s 3 -b 1 values"])
def test_pairs_and_folds_over_two_devices_give_the_model_of_one(kiln, svm, two_devices, options):
    train = ["train", *options.split()]
    assert svm(*train, "shared", "--device", "all") == svm(*train, "alone", "--device", 0)
    assert Path("shared").read_bytes() == Path("alone").read_bytes()
    assert svm(*train, "-v", 3, "--device", "all") == svm(*train, "-v", 3, "--device", 0)
    assert devices_that_solved(kiln, *train, "shared", "--device", "all") == 2


def test_prediction_and_a_recorded_training_keep_to_the_first_device(kiln, two_devices):
    recorded = ["train", "--log-dir", "log", "--device", "all", "classes", "model"]
    assert "the first device does the training alone" in kiln("svm", *recorded).stderr
    assert devices_that_solved(kiln, "predict", "--device", "all", "classes", "model", "out") == 1


def test_bad_lists_are_refused(refused, two_devices):
    refused('has "0" more often than there are such devices', "svm", *GRID, "--device", "0,0")
    refused('no device matches "2"; there is 0: ', "svm", *GRID, "--device", "0,2")
    refused("a comma with no device beside it", "svm", *GRID, "--device", "0,")
    refused("switched off", "svm", *GRID, "--device", "all", KILN_DEVICE="none")


@pytest.mark.parametrize("devices", ["fake,portable", "portable,fake"])
def test_a_lost_device_has_its_work_done_again(kiln, svm, fake_and_pocl, devices):
    done = kiln("svm", *GRID, "--device", devices, FAKE_LAST_LAUNCH=FEW_LAUNCHES)
    assert done.stdout == svm(*GRID, "--device", "portable")
    assert done.stderr.count("going on without Fake device") == 1


def test_auto_outlasts_its_first_device(kiln, svm, fake_and_pocl):
    done = kiln("svm", "auto", "classes", "model", "--device", "fake,portable", FAKE_LAST_LAUNCH=FEW_LAUNCHES)
    model = Path("model").read_bytes()
    assert "going on without Fake device" in done.stderr
    assert done.stdout == svm("auto", "classes", "model", "--device", "portable")
    assert Path("model").read_bytes() == model


def test_a_slow_device_changes_no_result(svm, fake_and_pocl):
    assert svm(*GRID, "--device", "all", FAKE_FAULTS="slow") == svm(*GRID, "--device", "portable")
