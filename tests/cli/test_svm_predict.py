"""kiln svm predict: its files and lines, probabilities, and the models of other tools."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from svm_agreement import SAME_MODEL_VALUE_TOLERANCE, TYPES, VARIANTS, in_variant
from svm_data import Samples, blobs, figures, text_of, to_unit, waves

PROBABILITY_TOLERANCE = 1e-5  # they are printed with six digits

TEXTS = {
    name + ending: text_of(Samples(to_unit(samples.x), samples.y).take(rows))
    for name, samples in {"classes": blobs(700), "values": waves(700)}.items()
    for ending, rows in {"": slice(200), ".t": slice(200, None)}.items()
}


@pytest.fixture(autouse=True)
def sets(kiln):
    for name, text in TEXTS.items():
        Path(name).write_text(text)


def table_of(path):
    """The heading of -b 1, if there is one, and the numbers."""
    lines = Path(path).read_text().splitlines()
    heading = lines.pop(0) if lines[0].startswith("label") else None
    return heading, np.loadtxt(lines, ndmin=2)


def assert_same_table(path, expected_path, tolerance):
    (heading, table), (expected_heading, expected) = table_of(path), table_of(expected_path)
    assert heading == expected_heading
    np.testing.assert_allclose(table, expected, rtol=0, atol=tolerance, err_msg=str(expected_path))


@pytest.mark.parametrize("variant", VARIANTS, ids="-".join)
@pytest.mark.parametrize("kind", [0, 1])
def test_probabilities_are_those_of_svm_predict(svm, libsvm, kind, variant):
    svm = in_variant(svm, *variant)
    (svm if kind == 0 else libsvm)("train", "-s", kind, "-b", 1, "-g", 2, "classes")
    arguments = ["predict", "-b", 1, "classes.t", "classes.model"]
    assert svm(*arguments, "ours") == libsvm(*arguments, "theirs")
    assert_same_table("ours", "theirs", PROBABILITY_TOLERANCE)


def test_fitted_probabilities_are_as_good_as_libsvms(svm, libsvm):
    """The folds differ, and so the sigmoids do."""

    def log_loss(trainer):
        trainer("train", "-b", 1, "-g", 2, "classes")
        libsvm("predict", "-b", 1, "classes.t", "classes.model", "out")
        heading, table = table_of("out")
        is_own_class = np.loadtxt("classes.t", usecols=0)[:, None] == np.array(heading.split()[1:], float)
        return -np.mean(np.log(table[:, 1:][is_own_class]))

    assert log_loss(svm) == pytest.approx(log_loss(libsvm), rel=0.05)


def test_one_class_probabilities_rise_with_the_decision(svm):
    """LIBSVM has had them only since 3.31."""
    svm("train", "-s", 2, "-b", 1, "-g", 2, "classes")
    svm("predict", "-b", 1, "classes.t", "classes.model", "out")
    heading, table = table_of("out")
    assert heading == "label normal outlier"
    np.testing.assert_allclose(table[:, 1] + table[:, 2], 1)
    assert set(table[:, 1]) <= {0.001, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.999}
    assert table[table[:, 0] == -1, 1].max() <= 0.5 <= table[table[:, 0] == 1, 1].min()


@pytest.mark.parametrize(
    ("kind", "trained", "asked"), [(0, 0, 0), (0, 1, 0), (2, 0, 0), (3, 0, 0), (4, 1, 0), (3, 1, 1)]
)
def test_the_lines_and_the_file_are_those_of_svm_predict(svm, libsvm, kind, trained, asked):
    name = "values" if TYPES[kind].endswith("svr") else "classes"
    svm("train", "-s", kind, "-b", trained, name, "model")
    ours, theirs = (run("predict", "-b", asked, f"{name}.t", "model", out) for run, out in [(svm, "a"), (libsvm, "b")])
    score = r"(Mean squared error|Squared correlation coefficient) = \S+"
    assert re.sub(score, r"\1", ours) == re.sub(score, r"\1", theirs)
    assert figures(r"[MS][\w ]*", ours) == pytest.approx(figures(r"[MS][\w ]*", theirs), rel=2e-5)
    assert_same_table("a", "b", SAME_MODEL_VALUE_TOLERANCE)
    assert all(line == f"{float(line):.17g}" for line in Path("a").read_text().splitlines())
    assert svm("predict", "-q", "-b", asked, f"{name}.t", "model", "a") == ""


def test_probabilities_need_a_model_that_has_them(svm, refused):
    svm("train", "classes", "model")
    refused("model has no probabilities", "svm", "predict", "-b", 1, "classes.t", "model", "out")


def test_no_samples_give_a_warning_and_an_empty_file(kiln):
    Path("empty").touch()
    kiln("svm", "train", "classes", "model")
    done = kiln("svm", "predict", "empty", "model", "out")
    assert (done.stdout, Path("out").read_text()) == ("", "")
    assert "empty has no samples" in done.stderr


def test_too_few_precomputed_values_give_a_warning(kiln):
    Path("train").write_text("1 0:1 1:1 2:0\n2 0:2 1:0 2:1\n")
    Path("short").write_text("1 0:1 1:1\n")
    kiln("svm", "train", "-t", 4, "train", "model")
    assert kiln("svm", "predict", "train", "model", "out").stderr == ""
    assert "short has no value for training samples past 1" in kiln("svm", "predict", "short", "model", "out").stderr


FFSVM_MODELS = [
    f"data_{form}/m_{kind}_{kernel}{ending}.libsvm"
    for form, kind, kernel, ending in itertools.product(
        ["dense", "sparse"],
        ["csvm", "nusvm", "e_svr", "nu_svr"],
        ["linear", "poly", "rbf", "sigmoid"],
        ["", "_prob"],
    )
]


@pytest.mark.parametrize("name", FFSVM_MODELS)
def test_a_model_of_ffsvm_gives_its_predictions(svm, data, request, name):
    model = data / "models/ffsvm" / name
    expected = Path(f"{model}-predicted")
    heading, table = table_of(expected)
    svm("predict", "-b", int(heading is not None), model.with_name("problem.in"), model, "out")
    if "svm_" in model.name:
        assert table_of("out")[1][:, 0].tolist() == table[:, 0].tolist()
    if name == "data_sparse/m_nusvm_rbf_prob.libsvm":
        reason = "coefficients of 1400 magnify the rounding of kernel values to floats: a probability is off by 2.3e-5"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    assert_same_table("out", expected, SAME_MODEL_VALUE_TOLERANCE)


def test_a_model_from_java_gives_its_predictions(svm, data):
    svm("predict", data / "svmguide1.t", data / "models/java317_svmguide1.model", "out")
    assert_same_table("out", data / "models/java317_svmguide1.predict", 0)


@pytest.mark.parametrize(("pattern", "count"), [("vmaf_*", 2), ("plssvm_*", 3), ("ffsvm/data_misc/*", 2)])
def test_models_that_come_without_predictions_give_libsvms(svm, libsvm, data, pattern, count):
    models = sorted((data / "models").glob(pattern))
    assert len(models) == count
    for model in models:
        Path("plain").write_text(re.sub(r"(?m)^#.*\n", "", model.read_text()))  # LIBSVM takes no comments
        libsvm("predict", "values.t", "plain", "theirs")
        svm("predict", "values.t", model, "ours")
        assert_same_table("ours", "theirs", SAME_MODEL_VALUE_TOLERANCE * np.abs(np.loadtxt("theirs")).max())
