"""The first examples, one of which is the README's."""

import os
import re
from pathlib import Path

import pytest
from conftest import run_program

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("name", "output"),
    [("op", "0.09 0.24 0.67"), pytest.param("kernel", "0 60 150 255", marks=pytest.mark.driver), ("svm", "1 0 1")],
)
def test_each_is_short_and_right(name, output):
    assert run_program(os.environ[f"KILN_FIRST_{name.upper()}"]).stdout == output + "\n"
    assert len((ROOT / f"examples/first/{name}.c").read_text().splitlines()) < 60


def test_the_readme_has_the_one_that_is_built():
    (block,) = re.findall(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert block == (ROOT / "examples/first/op.c").read_text()
    assert run_program(os.environ["KILN_FIRST_OP"], KILN_DEVICE="none").stdout.startswith("no acceleration: ")
