"""kiln svm, against LIBSVM."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def libsvm():
    if not shutil.which("svm-train"):
        pytest.skip("LIBSVM's svm-train is not installed")
    return lambda *command: subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def objectives(output):
    return np.array(re.findall(r"obj = (\S+),", output), float)


def blobs(rows):
    random = np.random.default_rng(rows)
    y = random.integers(0, 4, rows)
    return np.round(random.normal(y[:, None] * [1, -1, 0.5, 0, 2], 1.5) * 4), y * 3 - 2


def write_text(path, x, y):
    rows = (" ".join(f"{i + 1}:{value:g}" for i, value in enumerate(row) if value) for row in x)
    Path(path).write_text("".join(f"{label} {row}\n" for label, row in zip(y, rows)))


def check_against_libsvm(kiln, libsvm, options, train, test, family):
    ours = kiln("svm", "train", *options, train, "kiln.model", KILN_KERNELS=family).stdout
    theirs = libsvm("svm-train", *options, train, "libsvm.model")
    assert len(objectives(ours)) > 0
    np.testing.assert_allclose(objectives(ours), objectives(theirs), rtol=1e-4)
    for model in ["kiln.model", "libsvm.model"]:
        accuracy = kiln("svm", "predict", test, model, "ours", KILN_KERNELS=family).stdout
        assert accuracy == libsvm("svm-predict", test, model, "theirs")
        assert Path("ours").read_text() == Path("theirs").read_text()


@pytest.mark.parametrize("family", ["cpu", "gpu"])
def test_models_cross_both_ways(kiln, libsvm, family):
    write_text("train", *blobs(600))
    write_text("test", *blobs(500))
    check_against_libsvm(kiln, libsvm, ["-c", 8, "-g", 2**-7], "train", "test", family)


@pytest.mark.parametrize("family", ["cpu", "gpu"])
@pytest.mark.parametrize(
    ("options", "train", "test"),
    [
        ("", "heart_scale", "heart_scale"),
        ("", "svmguide1", "svmguide1.t"),
        ("-g 0.000244140625", "pendigits", "pendigits.t"),
    ],
)
def test_models_of_real_data_cross_both_ways(kiln, libsvm, data, options, train, test, family):
    check_against_libsvm(kiln, libsvm, options.split(), data / train, data / test, family)


def test_kernel_values_that_underflow_a_float_give_libsvms_predictions(kiln, libsvm):
    random = np.random.default_rng(1)
    write_text("train", random.integers(0, 60, (40, 8)), np.arange(40) % 5)
    write_text("test", random.integers(0, 60, (300, 8)), np.arange(300) % 5)
    check_against_libsvm(kiln, libsvm, ["-g", 0.25], "train", "test", "cpu")
    assert len(set(Path("ours").read_text().split())) == 5


def test_heart_scale_gives_libsvms_published_result(kiln, data):
    output = kiln("svm", "train", data / "heart_scale").stdout
    assert objectives(output) == pytest.approx([-100.877288], rel=1e-6)
    assert "(234/270)" in kiln("svm", "predict", data / "heart_scale", "heart_scale.model", "out").stdout


def test_a_model_from_java_gives_its_predictions(kiln, data):
    kiln("svm", "predict", data / "svmguide1.t", data / "models/java317_svmguide1.model", "out")
    np.testing.assert_array_equal(np.loadtxt("out"), np.loadtxt(data / "models/java317_svmguide1.predict"))


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f8", "f2", "i1", "i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_give_the_model_that_text_does(kiln, dtype, order):
    x, y = blobs(80)
    write_text("train", x, y)
    np.save("x.npy", np.asarray(x, dtype, order))
    np.save("y.npy", y.astype(dtype))
    assert kiln("svm", "train", "-q", "train").stdout == ""
    times = kiln("svm", "train", "--time", "x.npy", "--labels", "y.npy").stderr
    assert re.search(r"time: read \S+ s, compute \S+ s, write \S+ s\n$", times)
    assert Path("x.npy.model").read_text() == Path("train.model").read_text()
    assert "Accuracy" in kiln("svm", "predict", "train", "train.model", "from_text").stdout
    assert kiln("svm", "predict", "x.npy", "train.model", "from_array").stdout == ""
    assert Path("from_array").read_text() == Path("from_text").read_text()


def test_one_class_gives_a_warning_and_a_constant_model(kiln):
    Path("train").write_text("3 1:1\n3 1:2\n")
    assert "only one class" in kiln("svm", "train", "-q", "train").stderr
    assert kiln("svm", "predict", "-q", "train", "train.model", "/dev/stdout").stdout == "3\n3\n"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("train gone model", 1, "cannot read gone"),
        ("train . model", 1, "cannot read .: Is a directory"),
        ("train empty model", 1, "empty has no samples"),
        ("train broken model", 1, 'broken:2:6: "x" is not a finite number'),
        ("train x.npy model", 1, "--labels"),
        ("train x.npy --labels y.npy model", 1, "y.npy has shape [2], but the data needs labels of shape [3]"),
        ("train good gone/model", 1, "cannot write gone/model"),
        ("train good ./good", 1, "the output ./good would replace good"),
        ("train -c 0 good model", 2, "must be positive"),
        ("train -c 1,5 good model", 2, '-c takes a number, not "1,5"'),
        ("train -t 0 good model", 2, "RBF"),
        ("predict good model out", 1, "the file ends before"),
        ("predict good good out", 1, "is not a key of a LIBSVM model"),
        ("predict good model", 2, "an argument is missing"),
    ],
)
def test_bad_input_leaves_an_earlier_model_whole(refused, arguments, status, words):
    files = {"good": "1 1:1\n-1 1:2\n", "empty": "\n", "broken": "1 1:1\n-1 1:x\n", "model": "svm_type c_svc\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    np.save("x.npy", np.ones((3, 2)))
    np.save("y.npy", np.ones(2))
    refused(words, "svm", *arguments.split(), status=status)
