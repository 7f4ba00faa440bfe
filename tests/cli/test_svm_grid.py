"""kiln svm grid, against LIBSVM's grid.py driving kiln-svm-train."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from svm_data import Samples, blobs, figures, waves, write_text

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def sets(kiln):
    classes = blobs(60)
    write_text("classes", Samples(classes.x / 16, classes.y))
    write_text("values", waves(60))


@pytest.mark.parametrize(
    "options",
    [
        "-log2c -1,3,2 -log2g 1,-3,-2 -v 3",
        "-log2c 2,0.5,-0.5 -log2g null -t 0 -w1 2 --seed 5",
        "-log2c null -log2g -2,0,1 -s 1 -n 0.3",
    ],
)
def test_grid_py_drives_kiln_to_the_same_lines(svm, svm_grid, options):
    options = [*options.split(), "-e", 1e-6]
    assert svm("grid", *options, "classes") == svm_grid(*options, "-out", "theirs", "classes").stdout
    assert Path("classes.out").read_text() == Path("theirs").read_text()


def test_the_default_points_their_order_and_the_ties_are_those_of_grid_py(svm, svm_grid):
    """grid.py gets Kiln's rates from a script that looks them up, which is quicker than 110 trainings."""
    ours = svm("grid", "classes")
    points = [tuple(map(float, line.split()[1:4])) for line in ours.splitlines()[:-1]]
    rates = [rate for _, _, rate in points]
    assert len(points) == 110
    assert rates.count(max(rates)) > 1
    cases = "".join(f'"{2**c} {2**gamma} 5") echo "Cross Accuracy = {rate}%";;\n' for c, gamma, rate in points)
    Path("lookup").write_text(f'#!/bin/sh\ncase "$2 $4 $6" in\n{cases}esac\n')
    os.chmod("lookup", 0o700)
    assert ours == svm_grid("-svmtrain", "./lookup", "-out", "theirs", "classes").stdout
    assert Path("classes.out").read_text() == Path("theirs").read_text()


def test_regression_takes_the_least_mean_squared_error(svm):
    options = ["-s", 3, "-e", 1e-6, "--seed", 3]
    c, gamma, error = svm("grid", "-q", *options, "-log2c", "-2,4,2", "-log2g", "-2,2,2", "values").split()
    errors = [float(line.split("rate=")[1]) for line in Path("values.out").read_text().splitlines()]
    assert (len(errors), min(errors)) == (12, float(error))
    alone = svm("train", *options, "-v", 5, "-c", c, "-g", gamma, "values")
    assert figures("Cross Validation Mean squared error", alone) == pytest.approx([float(error)], rel=1e-4)


def test_scale_makes_the_units_of_the_features_irrelevant(svm):
    def results(units):
        write_text("train", Samples(blobs(120).x * units, blobs(120).y))
        write_text("test", Samples(blobs(80).x * units, blobs(80).y))
        best = svm("grid", "-q", "--scale", "-log2c", "0,4,4", "-log2g", "0,2,2", "train")
        c, gamma, rate = best.split()
        options = ["--scale", "-c", c, "-g", gamma]
        assert svm("train", *options, "-v", 5, "train") == f"Cross Validation Accuracy = {rate}%\n"
        svm("train", *options, "train", "model")
        assert figures("Accuracy", svm("predict", "test", "model", "out")) > 55
        return best, Path("out").read_text()

    assert results(2.0 ** np.array([0, 16, -3, 10, 5])) == results(1)


def test_an_axis_that_is_null_keeps_its_option(svm):
    gamma, rate = svm("grid", "-q", "-log2c", "null", "-c", 0.25, "-log2g", "1,1,1", "-out", "null", "classes").split()
    assert figures("Cross Validation Accuracy", svm("train", "-v", 5, "-c", 0.25, "-g", gamma, "classes")) == [
        float(rate)
    ]
    assert sorted(os.listdir()) == ["classes", "values"]


@pytest.mark.parametrize(("options", "idle"), [("", []), ("-t 0", ["gamma"]), ("-s 1", ["C"]), ("-s 4 -t 3", [])])
def test_it_warns_of_an_axis_that_has_no_effect(kiln, options, idle):
    done = kiln("svm", "grid", *options.split(), "classes", status=1, KILN_DEVICE="none")
    assert re.findall(r"warning: (\w+) has no effect", done.stderr) == idle


def test_a_fractional_step_reaches_its_end(svm):
    assert len(svm("grid", "-log2c", "0,0.3,0.1", "-log2g", "null", "classes").splitlines()) == 4 + 1


def lightness(cell):
    return np.dot(list(bytes.fromhex(cell.get("fill")[1:])), [0.2126, 0.7152, 0.0722])


@pytest.mark.parametrize(("options", "sign"), [("classes", 1), ("-s 3 values", -1)])
def test_the_heat_map_places_colours_and_marks_its_points(svm, options, sign):
    best = svm("grid", "-q", "-log2c", "4,-4,-2", "-log2g", "-4,2,2", "--svg", "map.svg", *options.split()).split()
    picture = ElementTree.parse("map.svg")
    cells = picture.findall(f"{SVG}rect[@class='cell']")
    rates, cs, gammas = np.array([re.findall(r"[.\d]+", cell[0].text) for cell in cells], float).T
    xs, ys = np.array([[cell.get("x"), cell.get("y")] for cell in cells], int).T
    assert len(cells) == 20
    assert np.corrcoef(xs, np.log(cs))[0, 1] == pytest.approx(1)
    assert np.corrcoef(ys, np.log(gammas))[0, 1] == pytest.approx(-1)
    from_worst = [lightness(cells[at]) for at in np.argsort(sign * rates)]
    assert from_worst == sorted(from_worst)
    assert from_worst[-1] - from_worst[0] > 150

    mark = picture.find(f"{SVG}rect[@id='best']")
    (at,) = np.flatnonzero((xs == int(mark.get("x"))) & (ys == int(mark.get("y"))))
    assert [cs[at], gammas[at], rates[at]] == list(map(float, best))
    legend = [float(label.text) for label in picture.findall(f"{SVG}text[@class='legend']")]
    assert [legend[0], legend[-1]] == pytest.approx([rates[at], rates[np.argmin(sign * rates)]], rel=1e-3)
    assert {"log2(C)", "log2(gamma)", "-4", "4"} <= {label.text for label in picture.iter(f"{SVG}text")}


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("R&D <b> \"é\" '日' 🔥 %s", None),
        (os.fsdecode(b"a\xe9 \x01\xc0\xaf\xed\xa0\x80"), "a\ufffd \ufffd\ufffd\ufffd"),
    ],
    ids=["markup", "not utf-8"],
)
def test_the_name_of_the_data_stays_text_in_the_heat_map(svm, name, shown):
    os.rename("classes", name)
    svm("grid", "-log2c", "0,0,1", "-log2g", "null", "--svg", "map.svg", name)
    assert ElementTree.parse("map.svg").find(f"{SVG}text[@id='name']").text == (shown or name)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("-log2c 1,2", 2, '-log2c "1,2" is neither BEGIN,END,STEP nor null'),
        ("-log2g 1,2,0", 2, "a step that does not lead from its beginning to its end"),
        ("-log2g 3,-15,2", 2, "a step that does not lead from its beginning to its end"),
        ("-log2c 0,1,0.001", 2, "more than 256 points"),
        ("-log2c 0,2000,100", 2, "an exponent beyond 1000"),
        ("-log2c null -log2g null", 2, "cannot both be null"),
        ("-g 1", 2, "-g goes only with -log2g null"),
        ("-out classes", 1, "would replace classes"),
        ("--svg classes.out", 1, "would replace classes.out"),
        ("--svg gone/map.svg", 1, "cannot write gone/map.svg"),
    ],
)
def test_a_refusal_comes_before_the_search(refused, options, status, words):
    refused(words, "svm", "grid", *options.split(), "classes", status=status, KILN_DEVICE="none")
