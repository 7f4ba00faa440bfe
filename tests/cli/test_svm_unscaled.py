"""Prices, dates, years, latitudes and sentinels, as people have them. tests/svm/sweep_test.c has the random ones."""

from pathlib import Path

import numpy as np
import pytest
from svm_data import Samples, figures

FAMILIES = pytest.mark.parametrize(
    ("family", "precision"), [("cpu", "double"), ("cpu", "float-pairs"), ("gpu", "float-pairs")]
)


def write_exactly(path, samples):
    rows = (" ".join(f"{i + 1}:{value!r}" for i, value in enumerate(row) if value) for row in samples.x.tolist())
    Path(path).write_text("".join(f"{label:g} {row}\n" for label, row in zip(samples.y, rows)))


def write_words_and_a_number(path, rows, numbers):
    """The words hold the label, and are too many to be made dense. The number says nothing."""
    random = np.random.default_rng(rows)
    with Path(path).open("w") as file:
        for row, number in enumerate(random.choice(numbers, rows)):
            telling = 2 + 8 * (row % 2) + random.choice(8, 5, replace=False)
            words = np.unique([*telling, *random.integers(50, 900000, 30)])
            print(2 * (row % 2) - 1, f"1:{number}", *(f"{word}:1" for word in words), file=file)


def places(rows, seed=0):
    """Latitudes and longitudes within one city."""
    random = np.random.default_rng([rows, seed])
    y = 2.0 * random.integers(0, 2, rows) - 1
    return Samples(np.round([52.5, 13.4] + random.normal(y[:, None] * [0.03, -0.02], 0.03), 5), y)


def labels_in(path):
    return [line.split()[0] for line in Path(path).read_text().splitlines()]


@pytest.fixture
def ours(svm, family, precision):
    return lambda command, *arguments: svm(command, "--precision", precision, *arguments, KILN_KERNELS=family)


def assert_predicts_as_libsvm(ours, libsvm, data, model, *options):
    libsvm("predict", *options, data, model, "theirs.out")
    ours("predict", *options, data, model, "ours.out")
    assert labels_in("ours.out") == labels_in("theirs.out")


def assert_trains_as_libsvm(ours, libsvm, train, test, *options):
    expected = figures("obj", libsvm("train", *options, train, "theirs.model"))
    assert figures("obj", ours("train", *options, train, "ours.model")) == pytest.approx(expected, rel=1e-4)
    assert_predicts_as_libsvm(ours, libsvm, test, "theirs.model")
    ours("predict", test, "ours.model", "own.out")
    assert np.mean(np.equal(labels_in("own.out"), labels_in("theirs.out"))) >= 0.98


@pytest.mark.parametrize(("family", "precision"), [("cpu", "double"), ("gpu", "float-pairs")])
@pytest.mark.parametrize(
    ("numbers", "options"),
    [
        (np.round(np.linspace(7000, 7020, 999), 2), ["-g", 0.02]),
        (np.round(np.linspace(7000, 7020, 999), 2), []),
        (np.arange(20230301, 20230329), []),
    ],
    ids=["price-narrow", "price", "day"],
)
def test_a_large_column_beside_a_bag_of_words(ours, libsvm, numbers, options):
    write_words_and_a_number("train.txt", 1200, numbers)
    write_words_and_a_number("test.txt", 100, numbers)
    assert_trains_as_libsvm(ours, libsvm, "train.txt", "test.txt", *options)


@FAMILIES
def test_a_sentinel_in_most_rows_leaves_the_others_apart(ours, libsvm):
    x = np.array([[0, 0], [1, 0], [2, 0], [3, 0], *([99999999, i] for i in range(5))], float)
    write_exactly("a.txt", Samples(x, np.resize([1, -1], len(x))))
    output = ours("train", "-c", 100, "-g", 1, "a.txt", "a.model")
    kernel = np.exp(-np.square(x[:, None] - x).sum(2))
    system = np.block([[kernel, np.ones((9, 1))], [np.ones((1, 9)), np.zeros((1, 1))]])
    coefficients = np.linalg.solve(system, [*np.resize([1, -1], 9), 0])[:9]
    assert figures("obj", output) == pytest.approx([-np.abs(coefficients).sum() / 2], rel=1e-4)
    assert "(9/9)" in ours("predict", "a.txt", "a.model", "out")
    assert_predicts_as_libsvm(ours, libsvm, "a.txt", "a.model")


@FAMILIES
@pytest.mark.parametrize("options", ["-t 0", "-t 1", "-t 1 -d 2 -b 1", "-t 2 -g 300 -b 1", "-s 1 -t 1", "-s 2 -t 1"])
def test_libsvm_models_of_places_give_its_labels(ours, libsvm, options):
    write_exactly("train.txt", places(120))
    write_exactly("test.txt", places(400))
    libsvm("train", *options.split(), "train.txt", "theirs.model")
    assert_predicts_as_libsvm(ours, libsvm, "test.txt", "theirs.model")
    if "-b" in options:
        assert_predicts_as_libsvm(ours, libsvm, "test.txt", "theirs.model", "-b", 1)


@FAMILIES
def test_a_row_that_overflows_floats_gets_libsvms_label(ours, libsvm):
    train = places(60)
    write_exactly("train.txt", Samples((train.x - train.x.mean(0)) * 20, train.y))
    Path("test.txt").write_text("1 1:0.5\n1 1:999999999\n1 1:-999999999\n1 2:999999999\n1 1:-0.5\n")
    libsvm("train", "-t", 1, "-d", 5, "train.txt", "theirs.model")
    assert_predicts_as_libsvm(ours, libsvm, "test.txt", "theirs.model")


@FAMILIES
@pytest.mark.parametrize("offset", [2000, 1e6, 1.7e9])
def test_an_offset_does_not_change_a_linear_solution(ours, libsvm, offset):
    random = np.random.default_rng(5)
    y = np.resize([1.0, -1.0], 200)
    near = Samples(np.round(random.normal(y[:, None] * [0.8, 0.6, 0.2]) * 256) / 256, y)
    write_exactly("near.txt", near)
    write_exactly("far.txt", Samples(near.x + [offset, 0, 0], y))
    expected = figures("obj", libsvm("train", "-t", 0, "-e", 1e-6, "near.txt", "near.model"))
    output = ours("train", "-t", 0, "far.txt", "far.model")
    assert "optimization finished" in output
    assert figures("obj", output) == pytest.approx(expected, rel=1e-4)
    libsvm("predict", "near.txt", "near.model", "near.out")
    ours("predict", "far.txt", "far.model", "far.out")
    assert labels_in("far.out") == labels_in("near.out")


@FAMILIES
def test_two_rows_with_one_large_value_are_told_apart(ours):
    Path("a.txt").write_text("0 1:7 2:61000\n1 1:8 2:61000\n")
    assert figures("obj", ours("train", "-t", 0, "a.txt", "a.model")) == pytest.approx([-1.5])
    assert "(2/2)" in ours("predict", "a.txt", "a.model", "out")


def test_a_refusal_names_the_column(kiln):
    random = np.random.default_rng(1)
    write_exactly("a.txt", Samples(random.normal([0, 1e9, 0], 1, (40, 3)), np.resize([1, -1], 40)))
    assert "feature 2" in kiln("svm", "train", "-t", 1, "-d", 5, "a.txt", "a.model", status=1).stderr
    assert not Path("a.model").exists()
