"""The SVM on a card that is partly in use, whose driver commits a buffer's memory at its first command."""

import os
from pathlib import Path

import numpy as np
import pytest
from svm_data import figures

MIB = 2**20
ROWS = 1600  # all their kernel values take 10 MiB
both_families = pytest.mark.parametrize("family", ["cpu", "gpu"])


@pytest.fixture(autouse=True)
def card(monkeypatch, request):
    """Its compiled programs outlast the test."""
    cache = os.environ.get("KILN_CACHE_DIR", "")
    request.getfixturevalue("fake_driver")
    monkeypatch.setenv("KILN_CACHE_DIR", cache)
    monkeypatch.setenv("KILN_HELPER", "off")
    monkeypatch.setenv("FAKE_DEVICE", "nvidia")
    monkeypatch.setenv("KILN_DEVICE", "fake")


def write_samples(features, classes):
    random = np.random.default_rng(1)
    y = random.integers(0, classes, ROWS)
    np.save("x.npy", random.normal(y[:, None] / features**0.5, 1, (ROWS, features)).astype(np.float32))
    np.save("y.npy", y)


def outcome(svm, command, *arguments, **variables):
    """What it printed, and what it wrote."""
    Path("out").write_text("")
    return svm(command, "--labels", "y.npy", *arguments, **variables), Path("out").read_text()


@pytest.mark.parametrize(
    ("family", "features", "classes", "free_bytes"),
    [("gpu", 64, 3, 8 * MIB), ("cpu", 64, 2, 8 * MIB), ("cpu", 8, 3, 24 * MIB)],
)
def test_less_memory_changes_no_result(svm, family, features, classes, free_bytes):
    """With 8 features the cpu family has no cache, and room for only one problem at a time."""
    write_samples(features, classes)
    for command in [
        ("train", "-b", 1, "x.npy", "model"),
        ("train", "-v", 3, "x.npy"),
        ("predict", "-b", 1, "x.npy", "model", "out"),
    ]:
        roomy = outcome(svm, *command, KILN_KERNELS=family), Path("model").read_text()
        for refusal in {}, {"FAKE_REFUSE_IN_EVENT": 1}:
            tight = outcome(svm, *command, KILN_KERNELS=family, FAKE_FREE_BYTES=free_bytes, **refusal)
            assert (tight, Path("model").read_text()) == roomy


@both_families
def test_without_room_for_a_working_set_the_optimum_is_the_same(svm, family):
    write_samples(64, 2)
    roomy, tight = (
        svm("train", "--labels", "y.npy", "x.npy", "model", KILN_KERNELS=family, FAKE_FREE_BYTES=free_bytes)
        for free_bytes in (1024 * MIB, 4 * MIB)
    )
    assert figures("obj", tight)[0] == pytest.approx(figures("obj", roomy)[0], rel=1e-6)


def test_data_that_does_not_fit_is_refused(kiln):
    write_samples(64, 2)
    done = kiln("svm", "train", "--labels", "y.npy", "x.npy", "model", status=1, FAKE_FREE_BYTES=MIB // 4)
    assert f"has no room for {ROWS * 64 * 4} bytes more" in done.stderr
