"""The SVM on devices without double: PoCL behind a driver that hides it, and rusticl."""

import functools
import json
import os
from pathlib import Path

import numpy as np
import pytest
from svm_agreement import KERNELS, TYPES, Reference, is_regression
from svm_data import Samples, blobs, waves, write_text


def faults_of_each_type(svm, libsvm, folder, train_rows):
    """Each type has another kernel."""
    faults = []
    for kind, kernel in zip(TYPES, KERNELS[2:] + KERNELS[:2]):
        samples = (waves if is_regression(kind) else blobs)(train_rows + 500)
        reference = Reference.of_samples(libsvm, folder, kind, kernel, samples, train_rows, 500)
        faults += [f"{kind} {kernel}: {fault}" for fault in reference.compare(svm).faults()]
    return faults


@pytest.fixture
def small_device(monkeypatch, request):
    """It has buffers of 1 MiB, small groups, and no double. Its compiled programs outlast the test."""
    cache = os.environ.get("KILN_CACHE_DIR", "")
    request.getfixturevalue("fake_driver")
    monkeypatch.setenv("KILN_CACHE_DIR", cache)
    monkeypatch.setenv("FAKE_FAULTS", "small")
    monkeypatch.setenv("KILN_DEVICE", "fake")


@pytest.mark.parametrize("family", ["cpu", "gpu"])
def test_a_small_device_without_double(svm, libsvm, refused, small_device, tmp_path, family):
    svm = functools.partial(svm, KILN_KERNELS=family)
    assert faults_of_each_type(svm, libsvm, tmp_path, 200) == []
    refused("double", "svm", "train", "--precision", "double", "-s", 3, "train", "model")

    random = np.random.default_rng(1)
    y = random.integers(0, 2, 1500)
    write_text("large", Samples(np.round(random.normal(y[:, None] / 4, 1, (1500, 200)), 2), y))
    assert Reference(libsvm, tmp_path, [], "large", "large").compare(svm).faults() == []  # 1.2 MB as floats


@pytest.mark.skipif(not Path("/etc/OpenCL/vendors/rusticl.icd").exists(), reason="rusticl is not installed")
def test_rusticl(kiln, svm, libsvm, tmp_path, monkeypatch):
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    monkeypatch.setenv("OCL_ICD_VENDORS", "rusticl.icd")
    (device,) = json.loads(kiln("devices", "--json").stdout)["devices"]
    assert device["platform"] == "rusticl"
    assert faults_of_each_type(svm, libsvm, tmp_path, 100) == []
