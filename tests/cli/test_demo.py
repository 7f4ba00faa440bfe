"""The demo and the softmax example, on the real images."""

import math
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import run_part
from stats_formats import read_events

FASHION = Path(os.environ.get("KILN_FASHION_DIR", "/usr/share/datasets/fashion-mnist"))

pytestmark = pytest.mark.skipif(not FASHION.is_dir(), reason="dataset-fashion-mnist is not installed")


def test_the_demo_reaches_libsvms_accuracy_and_its_second_run_compiles_nothing(tmp_path):
    def demo():
        env = dict(os.environ, KILN_CACHE_DIR=str(tmp_path))
        return subprocess.run(
            [os.environ["KILN_DEMO"], FASHION], capture_output=True, text=True, env=env, check=True
        ).stdout

    first, second = demo(), demo()
    assert float(re.search(r"accuracy (\S+)%", first)[1]) == pytest.approx(86.97, abs=0.1)
    assert "4 programs compiled, 0 loaded" in first
    assert "0 programs compiled, 4 loaded" in second


def test_the_softmax_example_learns_and_records_every_kind_of_tensor(tmp_path):
    output = run_part("KILN_SOFTMAX_EXAMPLE", FASHION, tmp_path).stdout
    assert float(re.search(r"accuracy (\S+)%", output)[1]) >= 82
    steps = read_events(tmp_path)
    assert list(steps) == list(range(0, 2400, 10))
    assert steps[0]["score"] == pytest.approx(math.log(10))
    assert steps[2390]["score"] < 0.5
    sizes = {"parameters/weights": 7840, "gradients/weights": 7840, "updates/bias": 10, "activations/logits": 5000}
    assert {tag: steps[2390][tag]["count"] for tag in sizes} == sizes
