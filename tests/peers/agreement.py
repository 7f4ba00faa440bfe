"""Trains every type with every kernel, in both families and precisions, and prints how far Kiln is from LIBSVM."""

import argparse
import itertools
import os
import sys
import tempfile
from pathlib import Path

from common import ROOT, peer_program, run

sys.path.append(str(ROOT / "tests/cli"))
from svm_agreement import KERNELS, TYPES, VARIANTS, Difference, Reference, in_variant, is_regression  # noqa: E402
from svm_data import read_text  # noqa: E402

CLASS_SETS = ["svmguide1", "pendigits", "letter", "a9a"]
VALUE_SETS = ["abalone", "housing"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kiln", default=str(ROOT / "build/tools/kiln/kiln"), help="the kiln program")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of the sets")
    parser.add_argument("--sets", nargs="+", choices=CLASS_SETS + VALUE_SETS, default=CLASS_SETS + VALUE_SETS)
    parser.add_argument("--types", nargs="+", choices=TYPES, default=TYPES)
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=KERNELS)
    parser.add_argument("--rows", type=int, default=1500, help="to train on; as many others are predicted")
    return parser.parse_args()


def worst_of(differences):
    objectives, shares, trained, same_model = zip(*differences)
    return Difference(max(objectives), min(shares), max(trained), max(same_model))


def print_row(name, difference):
    print(
        f"{name:42} {difference.objective:9.1e} {100 * difference.equal_share:8.2f}%"
        f" {difference.trained_value:11.1e} {difference.same_model_value:11.1e}",
        flush=True,
    )


def compare_variants(arguments, samples, kind, kernel):
    def libsvm(command, *words):
        return run(peer_program(f"svm-{command}"), *words).stdout

    def kiln(*words, **variables):
        return run(arguments.kiln, "svm", *words, env=dict(os.environ, **variables)).stdout

    with tempfile.TemporaryDirectory() as folder:
        reference = Reference.of_samples(libsvm, Path(folder), kind, kernel, samples, arguments.rows, arguments.rows)
        return [reference.compare(in_variant(kiln, *variant)) for variant in VARIANTS]


def main():
    arguments = parse_arguments()
    print(f"{'worst of the variants':42} {'objective':>9} {'equal':>9} {'SVR trained':>11} {'SVR crossed':>11}")
    rows = []
    for name in arguments.sets:
        samples = read_text(arguments.data / name)
        for kind, kernel in itertools.product(arguments.types, arguments.kernels):
            if is_regression(kind) != (name in VALUE_SETS):
                continue
            rows.append(compare_variants(arguments, samples, kind, kernel))
            print_row(f"{name} {kind} {kernel}", worst_of(rows[-1]))
            for variant, difference in zip(VARIANTS, rows[-1]):
                for fault in difference.faults():
                    print(f"    MISSED in {' '.join(variant)}: {fault}")
    print()
    for variant, column in zip(VARIANTS, zip(*rows)):
        print_row(f"worst of {len(column)} problems, {' '.join(variant)}", worst_of(column))
    return any(difference.faults() for row in rows for difference in row)


if __name__ == "__main__":
    sys.exit(main())
