"""The score of kiln svm auto: which rows it holds out, how it reads them, and the interval."""

import datetime
import re
from pathlib import Path

import numpy as np
import pytest
from sheets import columns, figure, load, save
from svm_data import Samples, write_text

ACCURACY = "Held-out accuracy"
ERROR = "Held-out root mean squared error"


def interval(output):
    return [float(end) for end in re.search(r"95% interval ([\d.]+)%? to ([\d.]+)", output).groups()]


def wilson(share, count, z=1.959964):
    half = z * np.sqrt(count * share * (1 - share) + z * z / 4)
    return 100 * (count * share + z * z / 2 + np.array([-half, half])) / (count + z * z)


def coin_tosses(count, copies, seed=0, jitter=0):
    """Each row has a name, four features, and a label that they tell nothing of."""
    random = np.random.default_rng(seed)
    originals = [(f"P{i}", random.normal(size=4), "ab"[i % 2]) for i in range(count)]
    rows = [[name, *(x + random.normal(0, jitter, 4)).tolist(), y] for name, x, y in originals * copies]
    return [rows[i] for i in random.permutation(len(rows))]


@pytest.mark.parametrize("form", ["sheet", "libsvm", "npy"])
def test_copies_of_a_row_flatter_neither_the_search_nor_the_score_nor_the_probabilities(svm, form):
    rows = coin_tosses(200, 3)
    samples = Samples(np.array(columns(rows, 1, 2, 3, 4)), np.array([row[5] == "a" for row in rows], float))
    save("sheet", columns(rows, 1, 2, 3, 4, 5))
    write_text("libsvm", samples)
    np.save("x.npy", samples.x)
    np.save("y.npy", samples.y)
    data = ["x.npy", "--labels", "y.npy"] if form == "npy" else [form]
    output = svm("auto", *data, "model")
    assert "The 600 rows are 200 different ones" in output
    assert figure(output, "accuracy in the search") < 68
    low, high = interval(output)
    assert low < 50 < high
    assert high - low > 0.95 * np.ptp(wilson(figure(output, ACCURACY) / 100, 40))
    svm("predict", *data, "model", "out.csv")
    assert np.mean(np.array(columns(load("out.csv")[1:], 2, 3), float).max(1)) < 0.75


def test_the_searchs_sample_of_a_large_set_has_whole_copies(svm):
    x = np.random.default_rng(1).normal(size=(301, 3)).repeat(67, axis=0)
    np.save("x.npy", x)
    np.save("y.npy", (x[:, 0] > 0).astype(int))
    output = svm("auto", "x.npy", "--labels", "y.npy")
    searched, held_out = map(int, re.search(r"folds of (\d+) rows; (\d+) others", output).groups())
    assert searched < 10000
    assert searched % 67 == held_out % 67 == 0


def test_rows_that_must_repeat_are_no_copies(svm):
    random = np.random.default_rng(2)
    rows = [[f"k{a}", b, "ab"[(a * a % 7 + b) % 2]] for a, b in random.integers(0, [8, 3], (400, 2)).tolist()]
    output = svm("auto", save("a.csv", rows))
    assert "only 24 combinations" in output
    assert figure(output, ACCURACY) == 100


@pytest.mark.parametrize("option", ["--group-column", "--id-column"])
def test_a_patients_rows_are_held_out_together(svm, option):
    save("a.csv", [["patient", *"abcd", "y"], *coin_tosses(100, 5, jitter=0.01)])
    assert figure(svm("auto", "--ignore-columns", 1, "a.csv"), ACCURACY) > 85
    output = svm("auto", option, "patient", "a.csv", "model")
    assert "Column 1 puts the rows in 100 groups" in output
    low, high = interval(output)
    assert low < 50 < high
    assert high - low > 35
    svm("predict", save("new.csv", [list("abcd"), [0, 0, 0, 0]]), "model", "out")


def test_groups_that_share_a_copy_are_one_and_too_few_are_refused(refused, svm):
    rows = [[i / 7, "ab"[i % 2], f"site {i % 3}"] for i in range(30)]
    output = svm("auto", "--group-column", 3, save("a.csv", [["x", "y", "site"], *rows]))
    assert "2 folds of 20 rows; 10 others" in output
    assert "no interval, since the rows are one group" in output
    save("a.csv", [["x", "y", "site"], *rows, [0, "a", "site 1"]])
    refused("make only 2 groups", "svm", "auto", "--group-column", 3, "a.csv")
    refused('--group-column: a.csv has no column "town"', "svm", "auto", "--group-column", "town", "a.csv")


def test_the_held_out_rows_get_what_predict_gives_a_model_of_the_others(svm):
    """The latest fifth has other categories and another median, and spells one category in another case."""
    random = np.random.default_rng(3)
    rows = []
    for i in range(200):
        kind = int(random.integers(3))
        x = random.normal(4 * (i >= 100) + 4 * (i >= 160))
        name = ["low", "mid", "high"][kind] if i < 160 else ["LOW", "new", "high"][kind]
        rows.append([i, name if i % 11 else "", x if i % 5 else "NA", x + 3 * kind + random.normal(0, 0.1)])
    header = ["n", "kind", "x", "y"]
    options = ["--time-column", "n", "--ignore-columns", "n", "--missing", "median", "--report"]
    whole = svm("auto", *options, save("all.csv", [header, *rows]))
    save("late.csv", [header, *rows[160:]])
    apart = svm("auto", *options, "--test", "late.csv", save("early.csv", [header, *rows[:160]]), "model")
    predicted = svm("predict", "--missing", "median", "--report", "late.csv", "model", "out")
    assert "40 later ones are held out" in whole
    assert figure(whole, ERROR) == figure(apart, ERROR)
    assert figure(whole, ERROR) ** 2 == pytest.approx(figure(predicted, "Mean squared error"), rel=1e-4)
    assert figure(whole, "Mean absolute error") == figure(predicted, "Mean absolute error")


def test_a_split_by_time_shows_what_later_rows_get(kiln, refused):
    random = np.random.default_rng(4)
    walk = np.cumsum(random.normal(size=300)) + np.arange(300) / 3
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(int(i)) for i in range(300)]
    rows = [[random.normal(), float(walk[i]), f"{days[i]:%d %b %Y}"] for i in random.permutation(300)]
    at_random = kiln("svm", "auto", "--label-column", 2, save("a.csv", [["x", "y", "day"], *rows]))
    assert "if new rows will be later, give --time-column 3" in at_random.stderr
    by_time = kiln("svm", "auto", "--time-column", "day", "a.csv").stdout
    assert "60 later ones are held out" in by_time
    assert figure(by_time, ERROR) > 1.5 * figure(at_random.stdout, ERROR)
    guess = float(by_time.split("always the mean would give ")[1].split()[0])
    assert guess == pytest.approx(np.sqrt(np.mean((walk[240:] - walk[:240].mean()) ** 2)), rel=1e-5)
    save("b.csv", [["x", "kind", "day", "y"], *([i, "uv"[i % 2], "2020-01-01", i // 16] for i in range(20))])
    refused("none is later", "svm", "auto", "--time-column", "day", "b.csv")
    refused("holds text", "svm", "auto", "--time-column", "kind", "b.csv")
    refused("all have the same label", "svm", "auto", "--time-column", "x", "b.csv")


def test_a_test_file_gets_predicts_score_and_wilsons_interval(kiln, svm, refused):
    def rows(count, seed):
        x = np.random.default_rng(seed).normal(size=count).tolist()
        return [[x[i] + i % 2, "ab"[i % 2]] for i in range(count)]

    save("a.csv", [["x", "y"], *rows(100, 1)])
    save("b.csv", columns([["x", "y"], *rows(80, 2), [0.5, ""]], 1, 0))
    output = svm("auto", "--test", "b.csv", "a.csv", "model")
    assert "folds of 100 rows; 80 others" in output
    score = figure(svm("predict", "b.csv", "model", "out"), "Accuracy")
    assert figure(output, ACCURACY) == pytest.approx(score, abs=0.01)
    assert interval(output) == pytest.approx(wilson(score / 100, 80), abs=0.01)
    save("c.csv", [["x", "y"], *rows(30, 1), *rows(10, 3)])
    assert "30 of the 40 rows of c.csv repeat a row" in kiln("svm", "auto", "--test", "c.csv", "a.csv").stderr
    refused("would replace", "svm", "auto", "--test", "b.csv", "a.csv", "b.csv")
    for text, words in {"x\n1\n": "samples with labels", "z,y\n1,a\n": 'needs a column "x"'}.items():
        Path("c.csv").write_text(text)
        refused(words, "svm", "auto", "--test", "c.csv", "a.csv", KILN_DEVICE="none")


def test_a_test_file_may_be_a_matrix_or_have_groups(kiln, svm):
    rows = coin_tosses(30, 2, jitter=0.1)
    np.save("x.npy", columns(rows, 1, 2))
    np.save("y.npy", [row[1] > 0 for row in rows] * np.array(1))
    labels = ["--labels", "y.npy", "--test-labels", "y.npy"]
    assert figure(svm("auto", *labels, "--test", "x.npy", "x.npy"), ACCURACY) > 90
    save("a.csv", [["patient", *"abcd", "y"], *rows])
    save("b.csv", [["patient", *"abcd", "y"], *coin_tosses(40, 2, seed=1, jitter=0.1)])
    messages = kiln("svm", "auto", "--group-column", "patient", "--test", "b.csv", "a.csv").stderr
    assert "60 of the 80 rows of b.csv belong to a group that is trained on" in messages
