"""kiln stats, beside NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def stats(kiln):
    def run(array, *options):
        np.save("x.npy", array)
        return kiln("stats", "x.npy", *options).stdout

    return run


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "i2", "u1"])
def test_the_figures_are_numpys_of_the_finite_values(stats, dtype):
    array = np.asfortranarray(np.random.default_rng(1).uniform(0, 200, (50, 31)).astype(dtype))
    is_float = array.dtype.kind == "f"
    if is_float:
        array[3, :3] = np.nan, np.inf, -np.inf
    finite = array[np.isfinite(array)].astype(float)
    found = json.loads(stats(array, "--json", "--bins", 7))
    edges = found.pop("edges")
    assert edges == pytest.approx(np.linspace(finite.min(), finite.max(), 8), rel=1e-3)
    assert found.pop("histogram") == list(np.histogram(finite, edges)[0])
    expected = {
        "count": len(finite),
        "min": finite.min(),
        "max": finite.max(),
        "nan": 1 * is_float,
        "inf": 2 * is_float,
    }
    expected |= {"mean": finite.mean(), "stdev": finite.std(ddof=1), "mean_magnitude": np.abs(finite).mean()}
    assert found == pytest.approx(expected, rel=1e-5)


def test_the_histogram_is_drawn_to_scale(stats):
    summary, bars = stats(np.float32([0, 0, 0, 0, 2.5, 3]), "--bins", 3).split("\n\n")
    assert dict(map(str.split, summary.splitlines()))["max"] == "3"
    assert bars.splitlines() == ["0 to 1  4 " + "#" * 40, "1 to 2  0", "2 to 3  2 " + "#" * 20]


@pytest.mark.parametrize("values", [[], [np.nan, np.inf]])
def test_without_a_finite_value_there_are_counts_and_nothing_else(stats, values):
    found = json.loads(stats(np.float32(values), "--json"))
    assert (found["count"], found["nan"] + found["inf"], sum(found["histogram"])) == (0, len(values), 0)
    assert {found[key] for key in ["min", "max", "mean", "stdev", "mean_magnitude"]} == {None}
    assert "#" not in stats(np.float32(values))


def test_bad_input_is_refused_with_its_cause(refused):
    Path("text.npy").write_text("1,2,3\n")
    refused("text.npy", "stats", "text.npy")
    refused("--bins", "stats", "text.npy", "--bins", 0, status=2)
