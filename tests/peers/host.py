"""Times the host device beside PoCL on the ops and the SVM, and beside LIBSVM where starting is most of the time."""

import os
import tempfile
from pathlib import Path

from common import peer_program, report, run, seconds_of, take_turns
from pairs import POCL, Pair
from svm import Bench, parse_arguments
from svm_sides import training_options
from svm_workloads import SMALL, TINY

PAIR = Pair(("host", {"KILN_DEVICE": "host"}), ("PoCL", {"KILN_DEVICE": POCL, "KILN_ISOLATION": "off"}), 0.95)
STARTS = 41


def ops(bench):
    """The ops of `kiln bench`: each at least 0.95x PoCL"""
    PAIR.compare_ops(bench)


def svm(bench):
    """Training and prediction: each at least 0.95x PoCL"""
    PAIR.compare_svm(bench)


def compare_starts(bench, workload):
    words = ["-q", *training_options(workload), bench.data(workload.data).text, bench.folder / "model"]

    def kiln_at_home(home):
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        return seconds_of(lambda: run(bench.arguments.kiln, "svm", "train", *words, env=env))

    again, first, libsvm = take_turns(
        STARTS,
        lambda: kiln_at_home(str(bench.folder)),
        lambda: kiln_at_home(tempfile.mkdtemp(dir=bench.folder)),
        lambda: seconds_of(lambda: run(peer_program("svm-train"), *words)),
    )
    report(workload.name, again, "LIBSVM", libsvm, f"   a first run takes {first / again:.2f}x as long")


def start(bench):
    """Whole runs with the default device: at least 0.5x LIBSVM on heart_scale, and 1x on svmguide1"""
    bench.each([TINY[0], SMALL[0]], compare_starts)


def compare_rows(bench, workload):
    program = Path(bench.arguments.kiln).parents[2] / "tests/svm_row"
    model = bench.model_path(workload, "libsvm")
    bench.libsvm(workload)()
    library = next(peer_program("svm-train").parents[1].glob("lib/libsvm.so*"))
    features = bench.data(workload.data).floats("dense")[0]
    env = os.environ | {"KILN_DEVICE": "host", "KILN_LIBSVM": str(library)}
    ours, _, theirs = map(float, run(program, model, *features, env=env).stdout.split())
    columns = [f"host {ours:8.2f} us", f"svm_predict {theirs:8.2f} us", f"{theirs / ours:5.2f}x"]
    bench.show(workload.name, *columns, misses=ours > theirs)


def row(bench):
    """One row with a resident model: no slower than svm_predict"""
    bench.each([*TINY, SMALL[0], *SMALL[2:7]], compare_rows)


def main():
    parts = {part.__name__: part for part in [ops, svm, start, row]}
    arguments = parse_arguments(__doc__, parts, None)
    with tempfile.TemporaryDirectory() as folder:
        Bench(arguments, Path(folder)).run(parts)


if __name__ == "__main__":
    main()
