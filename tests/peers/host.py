"""Times the host device beside PoCL on the ops and the SVM, and beside LIBSVM where starting is most of the time."""

import json
import os
import statistics
import tempfile
from pathlib import Path

from common import peer_program, report, run, seconds_of, take_turns
from svm import Bench, parse_arguments
from svm_sides import training_options
from svm_workloads import SEVEN, SMALL, TINY

HOST = "host"
POCL = "Portable Computing Language"
LEAST_RATIO = 0.95
STARTS = 41


def compare_devices(bench, name, seconds_on):
    """Gives the median ratio of a turn's two runs, which is steadier than their times. Each goes first in turn."""
    seconds_on(POCL)
    orders = [sorted([HOST, POCL], reverse=turn % 2 == 1) for turn in range(bench.arguments.rounds)]
    turns = [{device: seconds_on(device) for device in order} for order in orders]
    host, pocl = (statistics.median(turn[device] for turn in turns) for device in (HOST, POCL))
    ratio = statistics.median(turn[POCL] / turn[HOST] for turn in turns)
    columns = [f"host {1e3 * host:10.3f} ms", f"PoCL {1e3 * pocl:10.3f} ms", f"{ratio:5.2f}x"]
    bench.show(f"{name:20}", *columns, misses=ratio < LEAST_RATIO)
    return ratio


def show_mean(bench, ratios):
    if ratios:
        bench.show(
            f"{'geometric mean':20}", f"{statistics.geometric_mean(ratios):.2f}x; the least is {min(ratios):.2f}x"
        )


def ops(bench):
    """The ops of `kiln bench`: each at least 0.95x PoCL"""
    program = bench.arguments.kiln
    names = [line.split()[0] for line in run(program, "bench", "--list").stdout.splitlines()]

    def compare(name):
        def seconds_on(device):
            return json.loads(run(program, "bench", name, "--json", "--device", device).stdout)[0]["time_ms"] / 1e3

        return compare_devices(bench, name, seconds_on)

    wanted = bench.arguments.only or [name for name in names if not name.startswith("svm")]
    show_mean(bench, [compare(name) for name in names if name in wanted])


def compare_svm(bench, workload):
    operands, model = bench.data(workload.data).kiln_operands, bench.model_path(workload, "host")
    jobs = {"": lambda device: bench.kiln.train(workload, operands, model, "--device", device).compute}
    if workload.test_data:
        words = [*bench.data(workload.test_data).kiln_operands, model, bench.folder / "predictions"]
        jobs[" predict"] = lambda device: bench.kiln.timed("predict", "--device", device, *words).compute
    return [compare_devices(bench, workload.name + name, job) for name, job in jobs.items()]


def svm(bench):
    """Training and prediction: each at least 0.95x PoCL"""
    show_mean(bench, [ratio for ratios in bench.each(SEVEN, compare_svm) for ratio in ratios])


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
