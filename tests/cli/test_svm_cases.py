"""The kinds of fault that other solvers have had. The expected results are LIBSVM's."""

import locale
import math
from pathlib import Path

import numpy as np
import pytest
from svm_agreement import VARIANTS, in_variant
from svm_data import blobs, figures, waves, write_text


@pytest.fixture(params=VARIANTS, ids="-".join)
def every_variant(request, svm):
    return in_variant(svm, *request.param)


def objective_of(svm, rows, options=""):
    """A / stands between rows."""
    Path("train").write_text(rows.replace(" / ", "\n") + "\n")
    output = svm("train", *options.split(), "train", "model")
    assert "optimization finished" in output
    (objective,) = figures("obj", output)
    return objective


def predictions(svm, test="train"):
    return svm("predict", "-q", test, "model", "/dev/stdout").split()


def test_two_samples(every_variant):
    assert objective_of(every_variant, "1 1:1 / -1 1:-1") == pytest.approx(-1.018316, abs=1e-6)


def test_heart_scale_gives_the_published_result(svm, data):
    output = svm("train", data / "heart_scale")
    assert figures("obj", output) == pytest.approx([-100.877288], rel=1e-6)
    assert figures("rho", output) == pytest.approx([0.424462], abs=0.001)
    assert "(234/270)" in svm("predict", data / "heart_scale", "heart_scale.model", "out")


@pytest.mark.parametrize("offset", [10000, 10**12])
def test_unscaled_values_do_not_cancel(every_variant, offset):
    objective_of(every_variant, f"1 1:{offset} / -1 1:{offset + 1}", "-g 1 -c 10")
    vectors = Path("model").read_text().split("SV\n")[1].splitlines()
    assert [float(vector.split()[0]) for vector in vectors] == pytest.approx([1.581977, -1.581977], abs=1e-6)
    assert predictions(every_variant) == ["1", "-1"]


def test_a_large_c(every_variant):
    """The optimum rests on the fourth digit of 1 - K, which neither LIBSVM's floats nor Kiln's hold."""
    objective = objective_of(every_variant, "1 1:0 / -1 1:0.01 / 1 1:0.02 / -1 1:0.03", "-g 1 -c 100000")
    assert objective == pytest.approx(-267593, rel=0.002)
    assert predictions(every_variant) == ["1", "1", "-1", "-1"]


def test_zero_curvature_ends(every_variant):
    assert objective_of(every_variant, "1 1:1 / -1 1:1") == -2


@pytest.mark.parametrize("kernel", range(4))
def test_zero_curvature_among_many_copies_ends(svm, kernel):
    assert objective_of(svm, " / ".join(["1 1:1", "-1 1:1"] * 150), f"-t {kernel}") == pytest.approx(-300)


def test_wide_sparse_data_is_not_made_dense(svm, peak_megabytes):
    assert objective_of(svm, "1 1:1 / -1 2000000000:1", "-g 1") == pytest.approx(-1.135335, abs=1e-6)
    assert predictions(svm) == ["1", "-1"]
    wide = peak_megabytes("svm", "train", "-g", 1, "train")
    objective_of(svm, "1 1:1 / -1 2:1", "-g 1")
    assert wide < peak_megabytes("svm", "train", "-g", 1, "train") + 50


@pytest.mark.parametrize("family", ["cpu", "gpu"])
def test_a_kernel_that_overflows_is_an_error(svm, refused, family):
    objective_of(svm, "1 1:100 / -1 1:-100")
    refused("overflow", "svm", "train", "-t", 1, "-d", 30, "-g", 1, "train", "model", KILN_KERNELS=family)


@pytest.mark.parametrize("family", ["cpu", "gpu"])
def test_a_row_past_a_batch_boundary_gives_what_it_does_alone(svm, family):
    svm = in_variant(svm, family, "auto")
    write_text("train", waves(100))
    svm("train", "-s", 3, "train", "model")
    test = waves(4097)
    write_text("test", test)
    together = np.array(predictions(svm, "test"), float)
    for rows in [slice(0, 1), slice(4095, 4096), slice(4096, 4097), slice(1, 4097)]:
        write_text("part", test.take(rows))
        np.testing.assert_allclose(np.array(predictions(svm, "part"), float), together[rows], rtol=0, atol=1e-5)


def test_one_class_gives_a_warning_and_a_constant_model(kiln, svm):
    Path("train").write_text("3 1:1\n3 1:2\n")
    assert "only one class" in kiln("svm", "train", "-q", "train", "model").stderr
    assert predictions(svm) == ["3", "3"]


def test_probability_columns_are_in_the_order_that_labels_first_appear(svm):
    labels = [2, 0, 1] * 20
    Path("train").write_text("".join(f"{label} 1:{label + row / 200}\n" for row, label in enumerate(labels)))
    svm("train", "-b", 1, "train", "model")
    heading, *rows = svm("predict", "-q", "-b", 1, "train", "model", "/dev/stdout").splitlines()
    assert heading == "labels 2 0 1"
    table = np.loadtxt(rows)
    assert table[:, 0].tolist() == labels
    assert table[:, 1:].argmax(1).tolist() == [0, 1, 2] * 20


def has_decimal_comma(name):
    try:
        locale.setlocale(locale.LC_NUMERIC, name)
        return locale.localeconv()["decimal_point"] == ","
    except locale.Error:
        return False
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")


def test_a_locale_with_a_decimal_comma_changes_no_byte(svm):
    if not has_decimal_comma("de_DE.UTF-8"):
        pytest.skip("there is no locale de_DE.UTF-8")
    write_text("raw", blobs(60))

    def results(name):
        Path("train").write_text(svm("scale", "-l", -0.5, "-s", "range", "raw", LC_ALL=name))
        printed = svm("train", "-b", 1, "-c", 1.5, "train", "model", LC_ALL=name)
        printed += svm("predict", "-b", 1, "train", "model", "out", LC_ALL=name)
        printed += svm("grid", "-log2c", "0.5,1,0.5", "-log2g", "null", "--svg", "map", "train", LC_ALL=name)
        return printed, {path: path.read_bytes() for path in Path().iterdir()}

    assert results("de_DE.UTF-8") == results("C")


@pytest.mark.parametrize(
    ("name", "tuned", "accuracies"),
    [
        ("svmguide1", "-c 2 -g 2", [66.925, 96.125, 96.875]),
        ("svmguide3", "-c 128 -g 0.125", [2.43902, 12.1951, 87.8049]),
    ],
)
def test_the_practical_guide(svm, data, name, tuned, accuracies):
    """The guide's 96.15 counts a sample so near the boundary that its side depends on where a solver stops. The
    optimum has 96.125, as LIBSVM does from -e 0.0005 down."""

    def accuracy(options, train, test):
        svm("train", *options.split(), train, "model")
        return figures("Accuracy", svm("predict", test, "model", "out"))[0]

    raw = [data / name, data / f"{name}.t"]
    Path("train").write_text(svm("scale", "-s", "range", raw[0]))
    Path("test").write_text(svm("scale", "-r", "range", raw[1]))
    scaled = [accuracy(options, "train", "test") for options in ["-e 0.00001", tuned]]
    assert [accuracy("", *raw), *scaled] == accuracies


def test_a_feature_that_training_never_saw_counts_in_the_distance(svm):
    objective_of(svm, "1 1:1 / -1 1:-1", "-s 3 -g 1 -p 0")
    Path("test").write_text("0 1:1\n0 1:1 7:1\n")
    near, far = map(float, predictions(svm, "test"))
    assert far == pytest.approx(near * math.exp(-1), abs=1e-6)
