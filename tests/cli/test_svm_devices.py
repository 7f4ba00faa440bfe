"""The SVM on devices without double: PoCL behind a driver that hides it, and rusticl."""

import itertools
import json
import os
from pathlib import Path

import numpy as np
import pytest
from svm_agreement import KERNELS, TYPES, Reference, in_variant, is_regression
from svm_data import Samples, blobs, waves, write_text


@pytest.fixture
def small_device(monkeypatch, request):
    """It has buffers of 1 MiB, small groups, and no double. Its compiled programs outlast the test."""
    cache = os.environ.get("KILN_CACHE_DIR", "")
    request.getfixturevalue("fake_driver")
    monkeypatch.setenv("KILN_CACHE_DIR", cache)
    monkeypatch.setenv("FAKE_DEVICE", "small")
    monkeypatch.setenv("KILN_DEVICE", "fake")


def test_each_type_on_a_small_device_without_double(svm, libsvm, refused, small_device, tmp_path):
    """Each has another kernel, and the families take turns."""
    for kind, kernel, family in zip(TYPES, KERNELS[2:] + KERNELS[:2], itertools.cycle(["gpu", "cpu"])):
        samples = (waves if is_regression(kind) else blobs)(700)
        reference = Reference.of_samples(libsvm, tmp_path, kind, kernel, samples, 200, 500)
        assert reference.compare(in_variant(svm, family, "auto")).faults() == [], kind
    refused("double", "svm", "train", "--precision", "double", "-s", 3, "train", "model")


def test_data_larger_than_the_biggest_buffer(svm, libsvm, small_device, tmp_path):
    random = np.random.default_rng(1)
    y = random.integers(0, 2, 2000)
    samples = Samples(np.round(random.normal(y[:, None] / 2, 1, (2000, 200)), 2), y)
    write_text("train", samples.take(slice(1500)))  # 1.2 MB as floats
    write_text("test", samples.take(slice(1500, None)))
    reference = Reference(libsvm, tmp_path, [], "train", "test")
    for family in ["cpu", "gpu"]:
        assert reference.compare(in_variant(svm, family, "auto")).faults() == [], family


@pytest.mark.skipif(not Path("/etc/OpenCL/vendors/rusticl.icd").exists(), reason="tools/check stress runs this")
def test_rusticl(kiln, svm, libsvm, tmp_path, monkeypatch):
    """It is slow, so the other types and kernels are left to tests/peers/agreement.py."""
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    monkeypatch.setenv("OCL_ICD_VENDORS", "rusticl.icd")
    monkeypatch.setenv("KILN_DEVICE", "llvmpipe")
    (device,) = json.loads(kiln("devices", "--json").stdout)["devices"]
    assert device["platform"] == "rusticl"
    reference = Reference.of_samples(libsvm, tmp_path, "c_svc", "rbf", blobs(600), 100, 500)
    assert reference.compare(svm).faults() == []
