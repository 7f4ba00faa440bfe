"""Every type and kernel against LIBSVM, with the models crossing both ways. tests/peers/agreement.py is the long form,
with every problem in every variant."""

import functools

import numpy as np
import pytest
from svm_agreement import KERNELS, TYPES, VARIANTS, Reference, in_variant, is_regression
from svm_data import Samples, blobs, read_text, waves, write_text

TRAIN_ROWS = 300
TEST_ROWS = 500
REAL_SETS = dict(zip(TYPES, ["pendigits", "svmguide1", "svmguide3", "abalone", "housing"]))

read_once = functools.lru_cache(read_text)


def in_turn(svm, kind, kernel):
    """The variants take turns, so that each type and each kernel meets them all."""
    return in_variant(svm, *VARIANTS[(TYPES.index(kind) + KERNELS.index(kernel)) % len(VARIANTS)])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", TYPES)
def test_real_data(svm, libsvm, data, tmp_path, kind, kernel):
    samples = read_once(data / REAL_SETS[kind])
    reference = Reference.of_samples(libsvm, tmp_path, kind, kernel, samples, TRAIN_ROWS, TEST_ROWS)
    assert reference.compare(in_turn(svm, kind, kernel)).faults() == []


@pytest.mark.parametrize(("kind", "kernel"), zip(TYPES, KERNELS[1:] + KERNELS[:1]))
def test_seeded_data(svm, libsvm, tmp_path, kind, kernel):
    samples = (waves if is_regression(kind) else blobs)(TRAIN_ROWS + TEST_ROWS)
    reference = Reference.of_samples(libsvm, tmp_path, kind, kernel, samples, TRAIN_ROWS, TEST_ROWS)
    assert reference.compare(svm).faults() == []


def test_a_whole_unscaled_set_at_the_default_tolerance(svm, libsvm, data, tmp_path):
    reference = Reference(libsvm, tmp_path, [], data / "svmguide1", data / "svmguide1.t")
    assert reference.compare(svm).faults() == []


def test_class_weights(svm, libsvm, tmp_path):
    write_text("train", blobs(TRAIN_ROWS))
    write_text("test", blobs(TEST_ROWS))
    options = ["-g", 2**-7, "-w1", 8, "-w-2", 0.25, "-w+7", 2, "-w7", 1.5]
    reference = Reference(libsvm, tmp_path, options, "train", "test")
    assert reference.compare(svm).faults() == []


def test_kernel_values_that_underflow_a_float(svm, libsvm, tmp_path):
    random = np.random.default_rng(1)
    write_text("train", Samples(random.integers(0, 60, (40, 8)), np.arange(40) % 5))
    write_text("test", Samples(random.integers(0, 60, (300, 8)), np.arange(300) % 5))
    reference = Reference(libsvm, tmp_path, ["-g", 0.25], "train", "test")
    assert len(set(reference.predictions)) == 5
    assert reference.compare(svm).faults() == []
