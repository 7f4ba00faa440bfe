"""kiln svm auto, its self-contained model, and kiln svm export."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from sheets import HEADER, SPECIES, columns, figure, load, plants, save


@pytest.fixture
def model(svm):
    output = svm("auto", "--id-column", 1, save("plants.csv", [HEADER, *plants()]), "model")
    assert output.startswith("Classification of 3 classes, since the labels are names")
    assert "5 folds of 48 rows; 12 others are held out" in output
    save("new.csv", columns([HEADER, *plants(30, seed=2)], 0, 1, 2, 3))
    return "model"


def test_a_sheet_goes_to_named_classes_with_probabilities(svm, model):
    assert svm("predict", "new.csv", model, "out.csv") == ""
    header, *rows = load("out.csv")
    assert header == ["Sample", "Species", *(f"P({name})" for name in SPECIES)]
    assert columns(rows, 0, 1) == columns(plants(30), 0, 4)
    shares = np.array(columns(rows, 2, 3, 4), float)
    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert [SPECIES[i] for i in shares.argmax(axis=1)] == [row[1] for row in rows]
    svm("predict", "new.csv", model, "out")
    assert Path("out").read_text().splitlines() == [row[1] for row in rows]


def test_libsvm_refuses_the_model_and_agrees_with_its_export(svm, libsvm, model, refused):
    listing = svm("export", model, "plain", "range", KILN_DEVICE="none").splitlines()
    assert {'feature 2: column "Weight"', 'feature 5: column "Colour" is "red"', 'label 3: "zinnia"'} < set(listing)
    refused("give --model", "svm", "scale", "-r", "range", "--id-column", 1, "new.csv")
    Path("scaled").write_text(svm("scale", "--model", model, "-r", "range", "new.csv"))
    assert subprocess.run(["svm-predict", "scaled", model, "out"], capture_output=True, check=False).returncode != 0
    libsvm("predict", "-b", 1, "scaled", "plain", "theirs")
    svm("predict", "new.csv", model, "out.csv")
    assert np.loadtxt("theirs", skiprows=1)[:, 1:] == pytest.approx(
        np.array(columns(load("out.csv")[1:], 2, 3, 4), float), abs=1e-4
    )
    refused("LIBSVM's format already", "svm", "export", "plain", "again")
    refused("would replace", "svm", "export", model, model)


def test_a_broken_or_later_model_is_refused(refused, model):
    text = Path(model).read_text()
    changes = {
        ("kiln_svm_model 2", "kiln_svm_model 3"): "bad is a model of version 3",
        ("column text", "column prose"): 'bad:5:8: "prose" is not a column\'s role',
        ('"red"', '"a"'): "is out of order",
        ("%C3%A4", "%E4"): "is not UTF-8",
        (' "zinnia"', ""): "do not match its labels",
    }
    for change, words in changes.items():
        Path("bad").write_text(text.replace(*change))
        refused(words, "svm", "predict", "new.csv", "bad", "out")
    for size in range(0, text.index("svm_type"), 23):
        Path("bad").write_text(text[:size])
        refused("bad", "svm", "export", "bad", "plain")


def test_the_held_out_score_is_not_flattered_by_the_search(svm):
    random = np.random.default_rng(3)
    rows = [[*map(float, random.normal(size=30)), "ab"[i % 2]] for i in range(500)]
    assert 35 < figure(svm("auto", save("noise.csv", rows)), "Held-out accuracy") < 65


def test_balanced_finds_a_rare_class(svm):
    def sheet(name, seed):
        random = np.random.default_rng(seed)
        return save(name, [[random.normal(1.5 * (i % 20 == 0)), "common" if i % 20 else "rare"] for i in range(1000)])

    def recall(*options):
        svm("auto", *options, sheet("a.csv", 1), "model")
        return float(
            svm("predict", "--report", sheet("b.csv", 2), "model", "out").splitlines()[3].split()[-2].rstrip("%")
        )

    assert recall() < 30
    assert recall("--balanced") > 60


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_regression_is_as_good_in_any_unit(svm, unit):
    x = np.random.default_rng(4).uniform(-3, 3, 200)
    output = svm("auto", save("a.csv", np.c_[2000 + x / unit, unit * (50 + np.sin(x))].tolist()))
    assert output.startswith("Regression")
    assert figure(output, "Held-out root mean squared error") < 0.1 * unit


@pytest.mark.parametrize(
    ("label", "options", "task"),
    [
        (lambda i: i % 3, [], "Classification"),
        (lambda i: i % 26, [], "Classification"),
        (lambda i: int(i**0.5), [], "Regression"),
        (lambda i: i % 3, ["--task", "regression"], "Regression"),
        (lambda i: int(i**0.5), ["--task", "classification"], "Classification"),
    ],
)
def test_it_says_which_task_it_chose(kiln, label, options, task):
    save("a.csv", [[i % 11, label(i)] for i in range(200)])
    assert kiln("svm", "auto", *options, "a.csv", status=1, KILN_DEVICE="none").stdout.startswith(task)


@pytest.mark.parametrize(
    ("first", "place", "noise", "task"),
    [
        (20, lambda k: k, 3, "Regression"),
        (0, lambda k: k, 3, "Regression"),
        (20, lambda k: 0, 1, "Regression"),
        (0, lambda k: k * 17 % 40, 3, "Classification"),
        (101, lambda k: k * 17 % 40, 3, "Classification"),
        (0, lambda k: k, 0.1, "Classification"),
    ],
)
def test_many_equally_common_numbers_are_a_quantity_if_neighbours_are_alike(kiln, first, place, noise, task):
    random = np.random.default_rng(5)
    rows = [[random.normal(place(i % 40), noise), *random.normal(size=6).tolist(), first + i % 40] for i in range(320)]
    assert kiln("svm", "auto", save("a.csv", rows), status=1, KILN_DEVICE="none").stdout.startswith(task)


def test_an_age_is_predicted_to_within_its_noise(svm):
    random = np.random.default_rng(6)
    output = svm("auto", save("a.csv", [[random.normal(age, 2), age] for age in list(range(30, 60)) * 8]))
    assert figure(output, "Held-out root mean squared error") < 2.6


def test_what_cannot_be_learned_is_refused(refused):
    save("few.csv", [[i, i % 2] for i in range(9)])
    save("same.csv", [[i, 1] for i in range(20)])
    save("values.csv", [[i, i / 7] for i in range(20)])
    refused("has 9 samples", "svm", "auto", "few.csv")
    refused("the same label", "svm", "auto", "same.csv")
    refused("this is a regression", "svm", "auto", "--balanced", "values.csv")


def test_abalone_goes_to_predictions_with_no_option(svm, data):
    assert figure(svm("auto", data / "abalone.csv", "model"), "Held-out root mean squared error") < 2.3
    assert figure(svm("predict", data / "abalone.csv", "model", "out.csv"), "Mean squared error") < 4.7
    assert len(load("out.csv")) == 1 + 4177


def test_svmguide1_reaches_the_guides_accuracy_and_its_export_works_with_svm_scale(svm, libsvm, data):
    svm("auto", data / "svmguide1", "model")
    assert figure(svm("predict", data / "svmguide1.t", "model", "ours"), "Accuracy") >= 96.5
    svm("export", "model", "plain")
    Path("scaled").write_text(libsvm("scale", "-r", "plain.range", data / "svmguide1.t"))
    libsvm("predict", "-b", 1, "scaled", "plain", "theirs")
    assert np.mean(np.loadtxt("theirs", skiprows=1)[:, 0] == np.loadtxt("ours")) >= 0.998


@pytest.mark.parametrize(("count", "classes"), [(25, 2), (26, 2), (51, 2), (76, 3), (101, 2)])
def test_the_saved_model_is_as_good_as_its_score_where_every_point_of_the_search_ties(svm, count, classes):
    save("a.csv", [[6 * (i % classes) + i / count, "ABC"[i % classes]] for i in range(count)])
    assert figure(svm("auto", "a.csv", "model"), "Held-out accuracy") == 100
    assert figure(svm("predict", "a.csv", "model", "out"), "Accuracy") == 100
