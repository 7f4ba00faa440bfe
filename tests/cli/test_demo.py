"""The demo, on the real images."""

import os
import re
import subprocess
from pathlib import Path

import pytest

FASHION = Path(os.environ.get("KILN_FASHION_DIR", "/usr/share/datasets/fashion-mnist"))


@pytest.mark.skipif(not FASHION.is_dir(), reason="dataset-fashion-mnist is not installed")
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
