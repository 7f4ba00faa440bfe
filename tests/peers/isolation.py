"""Times PoCL in a process of its own beside PoCL in the program's process."""

import os
import tempfile
from pathlib import Path

from common import run
from pairs import POCL, Pair
from svm import Bench, parse_arguments

PAIR = Pair(
    ("isolated", {"KILN_DEVICE": POCL, "KILN_ISOLATION": "on"}),
    ("in process", {"KILN_DEVICE": POCL, "KILN_ISOLATION": "off"}),
    0.9,
)


def calls(bench):
    """A start at most 10 ms longer; launches at most 1.5x and 2x as long; transfers at least 0.9x and 0.5x as fast"""
    tests = Path(bench.arguments.kiln).parents[2] / "tests"
    env = os.environ | {"KILN_HELPER": str(tests.parent / "libexec/kiln-helper"), "KILN_DEVICE": POCL}
    print(run(tests / "isolation_cost", env=env).stdout, end="")
    card = {"OCL_ICD_VENDORS": str(tests / "libfake_driver.so"), "FAKE_DEVICE": "amd", "KILN_DEVICE": "gpu"}
    print(run(tests / "isolation_cost", "transfers", env=env | card).stdout, end="")


def ops(bench):
    """The ops of `kiln bench`: each at least 0.9x"""
    PAIR.compare_ops(bench)


def svm(bench):
    """Training and prediction: each at least 0.9x"""
    PAIR.compare_svm(bench)


def main():
    parts = {part.__name__: part for part in [calls, ops, svm]}
    arguments = parse_arguments(__doc__, parts, None)
    with tempfile.TemporaryDirectory() as folder:
        Bench(arguments, Path(folder)).run(parts)


if __name__ == "__main__":
    main()
