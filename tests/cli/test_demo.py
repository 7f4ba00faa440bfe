"""The demo and the softmax example, on the real images."""

import math
import os
import re
from pathlib import Path

import pytest
from conftest import ON_HOST, run_part
from stats_formats import read_events

FASHION = Path(os.environ.get("KILN_FASHION_DIR", "/usr/share/datasets/fashion-mnist"))

pytestmark = pytest.mark.skipif(not FASHION.is_dir(), reason="dataset-fashion-mnist is not installed")


def demo(**variables):
    output = run_part("KILN_DEMO", FASHION, **variables).stdout
    assert float(re.search(r"accuracy (\S+)%", output)[1]) == pytest.approx(86.97, abs=0.1)
    return output


@pytest.mark.skipif(not ON_HOST, reason="this needs the host device")
def test_the_demo_reaches_libsvms_accuracy_with_no_compiler():
    assert "compil" not in demo()


@pytest.mark.driver
def test_the_demo_reaches_libsvms_accuracy_and_its_second_run_compiles_nothing(tmp_path):
    assert "4 programs compiled, 0 loaded" in demo(KILN_CACHE_DIR=tmp_path)
    assert "0 programs compiled, 4 loaded" in demo(KILN_CACHE_DIR=tmp_path)


def test_the_softmax_example_learns_and_records_every_kind_of_tensor(tmp_path):
    output = run_part("KILN_SOFTMAX_EXAMPLE", FASHION, tmp_path).stdout
    assert float(re.search(r"accuracy (\S+)%", output)[1]) >= 82
    steps = read_events(tmp_path)
    assert list(steps) == list(range(0, 2400, 10))
    assert steps[0]["score"] == pytest.approx(math.log(10))
    assert steps[2390]["score"] < 0.5
    sizes = {"parameters/weights": 7840, "gradients/weights": 7840, "updates/bias": 10, "activations/logits": 5000}
    assert {tag: steps[2390][tag]["count"] for tag in sizes} == sizes
