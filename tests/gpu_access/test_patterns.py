"""No kernel's access pattern may be worse than figures.txt has it."""

import os

import patterns
import pytest

pytestmark = pytest.mark.skipif(not patterns.has_headers(), reason="liboclgrind-dev is not installed")


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    plug_in = patterns.build_plug_in(tmp_path_factory.mktemp("plug-in"))
    return patterns.measure_each(os.environ["KILN_ACCESS_CASES"], plug_in)


@pytest.fixture
def planted(counts):
    return {key: places for key, places in counts.items() if key[1] == "planted"}


@pytest.mark.parametrize(
    ("kernel", "figure", "value"),
    [
        ("coalesced", "sectors", 1),
        ("coalesced", "lines", (4 + 1) / 2),
        ("strided", "sectors", 8),
        ("strided", "lines", 16),
        ("divergent", "sectors", 1),
        ("spread", "banks", 1),
        ("conflicting", "banks", 4),
        ("contended", "banks", 1),
        ("contended", "atomics", 16),
    ],
)
def test_a_planted_kernel_has_its_known_figure(planted, kernel, figure, value):
    assert [patterns.mean(places) for key, places in planted.items() if key[2:] == (kernel, figure)] == [value]


def test_a_new_kernel_that_misses_an_aim_fails_with_its_line(planted):
    found = patterns.regressions(planted, {})
    names = [["conflicting", "banks"], ["strided", "sectors"], ["strided", "lines"]]
    assert [text.split()[2:4] for text in found] == names
    assert "planted.cl:9\n" in found[1]


def test_a_figure_above_its_record_fails(planted):
    recorded = {key: patterns.mean(places) for key, places in planted.items()}
    assert patterns.regressions(planted, recorded) == []
    recorded["desktop", "planted", "conflicting", "banks"] = 3.99
    assert len(patterns.regressions(planted, recorded)) == 1


def test_every_recorded_case_still_runs_kernels(counts):
    assert {key[:2] for key in patterns.read_record()} == {key[:2] for key in patterns.without_planted(counts)}


def test_no_figure_is_worse_than_its_record(counts):
    found = patterns.regressions(patterns.without_planted(counts), patterns.read_record())
    assert not found, "\n".join([*found, "If that is meant, run tests/gpu_access/patterns.py --record"])
