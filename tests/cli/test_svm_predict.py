"""kiln svm predict: its files and lines, probabilities, and the models of other tools."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from sheets import figure, load
from svm_agreement import SAME_MODEL_VALUE_TOLERANCE, TYPES, VARIANTS, in_variant
from svm_data import Samples, blobs, figures, text_of, to_unit, waves, write_text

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


def decisions_of(model, x):
    """The classes, and each pair's decision values, from the text of a model with the RBF kernel."""
    head, body = Path(model).read_text().split("SV\n")
    keys = {key: np.array(values, float) for key, *values in map(str.split, head.splitlines()[2:])}
    count = int(keys["nr_class"][0])
    lines = [line.split() for line in body.splitlines()]
    weights = np.array([line[: count - 1] for line in lines], float)
    vectors = np.zeros((len(lines), x.shape[1]))
    for vector, line in zip(vectors, lines):
        for index, value in (field.split(":") for field in line[count - 1 :]):
            vector[int(index) - 1] = float(value)
    kernel = np.exp(-keys["gamma"] * ((x[:, None] - vectors) ** 2).sum(2))
    owner = np.repeat(range(count), keys["nr_sv"].astype(int))
    pairs = itertools.combinations(range(count), 2)
    sums = [kernel @ ((owner == i) * weights[:, j - 1] + (owner == j) * weights[:, i]) for i, j in pairs]
    return keys["label"].astype(int), np.transpose(sums) - keys["rho"]


def area(positive, negative):
    return np.mean(np.sign(positive[:, None] - negative) + 1) / 2


@pytest.mark.parametrize("classes", [2, 4])
def test_decision_values_are_the_models_and_give_the_reports_auc(svm, classes):
    train, test = (Samples(each.x, each.y % classes) for each in (blobs(150), blobs(200)))
    write_text("train", train)
    write_text("test", test)
    svm("train", "-g", 0.002, "-b", 1, "train", "model")
    labels, expected = decisions_of("model", test.x)
    pairs = list(itertools.combinations(labels, 2))
    report = svm("predict", "--decision-values", "--report", "test", "model", "out")
    assert Path("out").read_text().splitlines()[0] == f"labels {' '.join(map(str, labels))}"
    found = np.loadtxt("out", skiprows=1)
    assert found[:, 1:] == pytest.approx(expected, abs=1e-4)
    areas = [area(values[test.y == i], values[test.y == j]) for values, (i, j) in zip(found[:, 1:].T, pairs)]
    assert figure(report, "AUC") == pytest.approx(np.mean(areas), abs=1e-6)
    hits = [2 * np.sum((found[:, 0] == i) & (test.y == i)) / np.sum([found[:, 0] == i, test.y == i]) for i in labels]
    assert figure(report, "Macro F1") == pytest.approx(np.mean(hits), abs=1e-6)

    report = svm("predict", "--decision-values", "--report", "test", "model", "out.csv")
    header, *rows = load("out.csv")
    assert header[2 + classes :] == [f"D({i} vs {j})" for i, j in pairs]
    table = np.array(rows, float)
    assert table[:, 2 + classes :] == pytest.approx(found[:, 1:])
    areas = [area(table[test.y == i, 2 + i], table[test.y == j, 2 + i]) for i, j in itertools.permutations(labels, 2)]
    assert figure(report, "AUC") == pytest.approx(np.mean(areas), abs=1e-4)


def test_tied_rows_count_half_in_the_auc_and_one_class_has_none(svm):
    Path("train").write_text("1 1:1\n-1 1:-1\n")
    Path("test").write_text("1 1:2\n1 1:0.5\n-1 1:0.5\n-1 1:-1\n")
    svm("train", "-t", 0, "train", "model")
    assert figure(svm("predict", "--report", "test", "model", "out"), "AUC") == 3.5 / 4
    Path("test").write_text("1 1:2\n")
    assert "AUC" not in svm("predict", "--report", "test", "model", "out")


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
