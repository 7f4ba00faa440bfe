"""Trains every type with every kernel, in both families, with and without double, and prints how far Kiln is from
LIBSVM. The exit status is 1 if any problem misses a tolerance."""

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
WHOLE_SETS = {"svmguide1": "", "svmguide3": "", "pendigits": "-g 0.000244140625"}

# The variants that each is tried in, and the variables that choose it. "small" is PoCL behind the tests' driver, which
# hides double and allows only small groups and buffers of 1 MiB. llvmpipe ends loops too early for the cpu family.
DEVICES = {
    "default": (VARIANTS, {}),
    "small": ([("cpu", "auto"), ("gpu", "auto")], {"KILN_DEVICE": "fake", "FAKE_FAULTS": "small"}),
    "rusticl": ([("gpu", "auto")], {"KILN_DEVICE": "llvmpipe", "RUSTICL_ENABLE": "llvmpipe"}),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="Kiln's build folder, with the tests")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of the sets")
    parser.add_argument("--sets", nargs="+", choices=CLASS_SETS + VALUE_SETS, default=CLASS_SETS + VALUE_SETS)
    parser.add_argument("--types", nargs="+", choices=TYPES, default=TYPES)
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=KERNELS)
    parser.add_argument("--devices", nargs="+", choices=DEVICES, default=["default", "small"])
    parser.add_argument("--rows", type=int, default=600, help="to train on")
    parser.add_argument("--test-rows", type=int, default=1000, help="to predict")
    parser.add_argument("--options", default="", help="more for both trainers, such as --options='-e 0.001'")
    parser.add_argument("--whole", action="store_true", help="instead, a C-SVC on whole, unscaled sets")
    return parser.parse_args()


def libsvm(command, *words):
    return run(peer_program(f"svm-{command}"), *words).stdout


def kiln_on(device, build, vendors):
    chosen = dict(os.environ, **DEVICES[device][1])
    if device == "small":
        (vendors / "fake.icd").write_text(f"{build.resolve()}/tests/libfake_driver.so\n")
        chosen["OCL_ICD_VENDORS"] = str(vendors)
    return lambda *words, **variables: run(build / "tools/kiln/kiln", "svm", *words, env=chosen | variables).stdout


def configurations(arguments, vendors):
    """By name, a function that runs `kiln svm` so."""
    return {
        f"{device} {family} {precision}": in_variant(kiln_on(device, arguments.build, vendors), family, precision)
        for device in arguments.devices
        for family, precision in DEVICES[device][0]
    }


def whole_references(arguments, folder):
    for name, options in WHOLE_SETS.items():
        files = arguments.data / name, arguments.data / f"{name}.t"
        yield name, Reference(libsvm, folder, f"{options} {arguments.options}".split(), *files)


def sampled_references(arguments, folder):
    for name in arguments.sets:
        samples = read_text(arguments.data / name)
        for kind, kernel in itertools.product(arguments.types, arguments.kernels):
            if is_regression(kind) == (name in VALUE_SETS):
                sizes = arguments.rows, arguments.test_rows
                reference = Reference.of_samples(libsvm, folder, kind, kernel, samples, *sizes, arguments.options)
                yield f"{name} {kind} {kernel}", reference


def print_worst(name, differences):
    objectives, shares, trained, same_model = zip(*differences)
    worst = Difference(max(objectives), min(shares), max(trained), max(same_model))
    print(
        f"{name:42} {worst.objective:9.1e} {100 * worst.equal_share:8.2f}%"
        f" {worst.trained_value:11.1e} {worst.same_model_value:11.1e}",
        flush=True,
    )


def compare_all(arguments, folder):
    programs = configurations(arguments, folder)
    print(f"{'worst of the configurations':42} {'objective':>9} {'equal':>9} {'SVR trained':>11} {'SVR crossed':>11}")
    rows = []
    for problem, reference in (whole_references if arguments.whole else sampled_references)(arguments, folder):
        rows.append([reference.compare(kiln) for kiln in programs.values()])
        print_worst(problem, rows[-1])
        for name, difference in zip(programs, rows[-1]):
            for fault in difference.faults():
                print(f"    MISSED in {name}: {fault}")
    if not rows:
        raise SystemExit("none of those types goes with those sets")
    print(f"\nworst of {len(rows)} problems")
    for name, column in zip(programs, zip(*rows)):
        print_worst(name, column)
    return any(difference.faults() for row in rows for difference in row)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(compare_all(parse_arguments(), Path(scratch)))
