"""Measures the SVM beside oneDAL and LIBSVM, and each figure beside its target. Kiln's `compute` figure stands against
oneDAL's fit or predict alone, and its whole run against LIBSVM's whole run."""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from common import ROOT, argument_parser, run
from svm_optimality import recompute
from svm_sides import CACHE_MB, EPS, Kiln, OneDal, libsvm_grid, libsvm_train, training_options
from svm_workloads import ALL, SEVEN, SMALL, TINY, WIDE, DataSet, Missing

SIDE_SECONDS = 5  # a side that has taken this long gets no more turns
LIBSVM_PATIENCE_SECONDS = 45
SMALL_CACHE_MB = 500
MB = 2**20


def turns(rounds, sides):
    """Each side's results. They take turns, so that a drifting machine favours none."""
    results = {name: [] for name in sides}
    spent = dict.fromkeys(sides, 0.0)
    for _ in range(rounds):
        for name, side in sides.items():
            if spent[name] < SIDE_SECONDS:
                start = time.perf_counter()
                results[name].append(side())
                spent[name] += time.perf_counter() - start
    return results


def median_of(runs, field):
    return statistics.median(getattr(each, field) for each in runs)


class Bench:
    """What the parts share: the data, the models and the peers' fits that earlier parts left, and the misses."""

    def __init__(self, arguments, folder):
        self.arguments = arguments
        self.folder = folder
        self.kiln = Kiln(arguments.kiln)
        self.with_peers = not arguments.kiln_only
        self.sets = {}
        self.fitted = {}
        self.misses = []

    def data(self, name):
        if name not in self.sets:
            self.sets[name] = DataSet(name, self.arguments, self.folder)
        return self.sets[name]

    def each(self, workloads, measure):
        """The results for those that were asked for, and whose data is here."""
        results = []
        for workload in workloads:
            try:
                if not self.arguments.only or workload.name in self.arguments.only:
                    results.append(measure(self, workload))
            except Missing as reason:
                self.show(workload.name, f"skipped: {reason}")
        return results

    def model_path(self, workload, maker):
        return self.folder / f"{workload.name}.{maker}.model"

    def training(self, workload, maker="kiln", *options):
        """A side that trains with Kiln. It has been run once, so its programs are cached and its model is there."""
        operands, model = self.data(workload.data).kiln_operands, self.model_path(workload, maker)

        def train():
            return self.kiln.train(workload, operands, model, *options)

        if not model.exists():
            train()
        return train

    def model(self, workload, maker="kiln", *options):
        self.training(workload, maker, *options)
        return self.model_path(workload, maker)

    def runs_libsvm(self, workload):
        return self.with_peers and (self.arguments.patient or not workload.is_long)

    def libsvm(self, workload, limit=None):
        text = self.data(workload.data).text
        return lambda: libsvm_train(workload, text, self.model_path(workload, "libsvm"), limit)

    def run(self, parts):
        for name in self.arguments.parts or parts:
            print(f"\n{parts[name].__doc__}", flush=True)
            parts[name](self)
        print(f"\nFigures that miss their targets: {len(self.misses)}", *self.misses, sep="\n")

    def show(self, name, *columns, misses=False):
        line = f"{name:14} " + "   ".join(columns)
        print(line + ("   MISSES" if misses else ""), flush=True)
        if misses:
            self.misses.append(line)


def compare_training(bench, workload, least, against_libsvm=True):
    """The ratio to the faster peer, or None without one. Unless `against_libsvm`, the target holds for oneDAL alone."""
    data = bench.data(workload.data)
    peers = {form: OneDal(workload, data, form) for form in workload.onedal_forms if bench.with_peers}
    sides = {"kiln": bench.training(workload)} | {form: peer.fit for form, peer in peers.items()}
    if bench.runs_libsvm(workload):
        sides["libsvm"] = bench.libsvm(workload)
    results = turns(bench.arguments.rounds, sides)
    compute, whole = median_of(results["kiln"], "compute"), median_of(results["kiln"], "whole")
    columns, ratios = [f"compute {compute:8.4f} s", f"whole {whole:7.3f} s"], []
    if peers:
        seconds, form = min((statistics.median(results[form]), form) for form in peers)
        ratios.append(seconds / compute)
        columns.append(f"oneDAL {seconds:8.4f} s {seconds / compute:6.2f}x")
        if workload.test_data:
            bench.fitted[workload] = peers[form]
    if "libsvm" in results:
        seconds = statistics.median(results["libsvm"])
        ratios += [seconds / whole] if against_libsvm else []
        columns.append(f"LIBSVM {seconds:7.3f} s {seconds / whole:6.2f}x")
    ratio = min(ratios, default=None)
    bench.show(workload.name, *columns, misses=ratio is not None and ratio < least)
    return ratio


def train(bench):
    """Training: each at least 3x the faster peer, and 6x in the geometric mean"""
    ratios = [ratio for ratio in bench.each(SEVEN, lambda *both: compare_training(*both, 3)) if ratio]
    if ratios:
        mean = statistics.geometric_mean(ratios)
        text = f"{mean:.2f}x the faster peer, over {len(ratios)} of the {len(SEVEN)}; the least is {min(ratios):.2f}x"
        bench.show("geometric mean", text, misses=mean < 6)


def small(bench):
    """Other sets, types and kernels: with a few thousand rows no slower than oneDAL. The first two have no target"""
    bench.each(TINY, lambda *both: compare_training(*both, 0))
    bench.each(SMALL, lambda *both: compare_training(*both, 1, against_libsvm=False))


def compare_wide(bench, workload):
    ours = turns(bench.arguments.rounds, {"kiln": bench.training(workload)})["kiln"]
    whole = median_of(ours, "whole")
    columns, ratio = [f"compute {median_of(ours, 'compute'):8.4f} s", f"whole {whole:7.3f} s"], np.inf
    if bench.with_peers:
        seconds = bench.libsvm(workload, None if bench.arguments.patient else max(LIBSVM_PATIENCE_SECONDS, 4 * whole))()
        ratio = seconds / whole
        verb = "took" if bench.model_path(workload, "libsvm").exists() else "was stopped, unfinished, at"
        columns.append(f"LIBSVM {verb} {seconds:.1f} s {ratio:6.2f}x")
    bench.show(workload.name, *columns, misses=ratio < 3)


def wide(bench):
    """20000 rows of 100 values among a million features: at least 3x LIBSVM"""
    bench.each([WIDE], compare_wide)


def compare_optimality(bench, workload):
    paths = {name: bench.model(workload, name, "--precision", name) for name in ["double", "float-pairs"]}
    theirs = bench.model_path(workload, "libsvm")
    if bench.runs_libsvm(workload) and not theirs.exists():
        bench.libsvm(workload)()
    paths |= {"LIBSVM": theirs} if theirs.exists() else {}
    x, y = bench.data(workload.data).arrays
    judged = dict(zip(paths, recompute(x, y, paths.values(), workload.option("c", 1.0), workload.option("p", 0.1))))
    for name, (objectives, gaps) in judged.items():
        columns = [f"{name:11}", f"objective {objectives.sum():16.6f}", f"gap {gaps.max() / EPS:5.2f} eps"]
        misses = name != "LIBSVM" and gaps.max() > 2 * EPS
        if name != "LIBSVM" and "LIBSVM" in judged:
            reference = judged["LIBSVM"][0]
            total = (objectives.sum() - reference.sum()) / abs(reference.sum())
            furthest = max((objectives - reference) / abs(reference), key=abs)
            columns.append(f"from LIBSVM's {total:+.1e}, in the furthest pair {furthest:+.1e}")
            misses |= abs(total) > 1e-5
        bench.show(workload.name, *columns, misses=misses)


def optimality(bench):
    """Recomputed in double: the objective, over all pairs, within 1e-5 of LIBSVM's, and no gap above 2 eps"""
    bench.each([*SEVEN, WIDE], compare_optimality)


def compare_prediction(bench, workload):
    test = bench.data(workload.test_data)
    output = bench.folder / "predictions"
    words = [*test.kiln_operands, bench.model(workload), output]
    sides = {"kiln": lambda: bench.kiln.timed("predict", *words)}
    sides["kiln"]()
    if bench.with_peers:
        if workload not in bench.fitted:
            bench.fitted[workload] = OneDal(workload, bench.data(workload.data), "dense")
            bench.fitted[workload].fit()
        peer, rows = bench.fitted[workload], test.floats("dense")
        sides["onedal"] = lambda: peer.predict(rows)
    results = turns(bench.arguments.rounds, sides)
    compute, labels, ratio = median_of(results["kiln"], "compute"), test.arrays[1], np.inf
    columns = [f"compute {compute:8.4f} s", f"accuracy {np.mean(np.loadtxt(output) == labels):.2%}"]
    if bench.with_peers:
        seconds = statistics.median(results["onedal"])
        ratio = seconds / compute
        columns += [f"oneDAL {seconds:8.4f} s {ratio:6.2f}x", f"accuracy {np.mean(peer.predictions == labels):.2%}"]
    bench.show(workload.name, *columns, misses=ratio < 3)


def predict(bench):
    """Prediction: at least 3x oneDAL"""
    bench.each([workload for workload in SEVEN if workload.test_data], compare_prediction)


def time_one_row(bench, workload):
    program = Path(bench.arguments.kiln).parents[2] / "tests/svm_row"
    features = bench.data(workload.data).floats("dense")[0]
    median, slow = map(float, run(program, bench.model(workload), *features).stdout.split())
    bench.show(workload.name, f"median {median:.1f} us", f"nine in ten under {slow:.1f} us", misses=median >= 100)


def row(bench):
    """One row with a resident model: under 100 us"""
    bench.each(TINY[:1], time_one_row)


def compare_grids(bench, workload):
    text = bench.data(workload.data).text
    bench.training(workload)
    ours = turns(bench.arguments.rounds, {"kiln": lambda: bench.kiln.grid(text)})["kiln"]
    whole, best = statistics.median(seconds for seconds, _ in ours), ours[0][1]
    columns, misses = [f"whole {whole:7.3f} s", f"best {best:.3f}%"], False
    if bench.with_peers:
        seconds, their_best = libsvm_grid(bench.arguments.grid_py, text, workers=2)
        columns += [f"grid.py {seconds:.1f} s {seconds / whole:6.2f}x", f"best {their_best:.3f}%"]
        misses = seconds < 10 * whole or abs(best - their_best) > 0.3
    bench.show(workload.name, *columns, misses=misses)


def grid(bench):
    """110 points and 5 folds: at least 10x grid.py on two workers, and the best accuracy within 0.3 points of its"""
    bench.each(SMALL[:1], compare_grids)


def compare_probability(bench, workload):
    operands, model = bench.data(workload.data).kiln_operands, bench.model_path(workload, "probability")
    sides = {"plain": bench.training(workload), "-b 1": lambda: bench.kiln.train(workload, operands, model, "-b", 1)}
    plain, calibrated = (median_of(runs, "compute") for runs in turns(bench.arguments.rounds, sides).values())
    columns = [f"compute {calibrated:8.4f} s", f"plain {plain:8.4f} s {calibrated / plain:6.2f}x"]
    bench.show(workload.name, *columns, misses=calibrated > 3 * plain)


def probability(bench):
    """Training with -b 1: at most 3x the time without"""
    bench.each(SEVEN, compare_probability)


def measure_memory(bench, workload):
    data = bench.data(workload.data)
    columns, misses = [f"data {data.size / MB:6.1f} MB"], False
    for cache_mb in [CACHE_MB, SMALL_CACHE_MB]:
        peak = bench.kiln.peak_bytes(workload, data.kiln_operands, bench.model(workload), cache_mb) / MB
        bound = 2 * data.size / MB + cache_mb + 400
        columns.append(f"-m {cache_mb}: {peak:6.0f} MB, {peak / bound:4.2f} of the bound")
        misses |= peak >= bound
    bench.show(workload.name, *columns, misses=misses)


def memory(bench):
    """Peak resident memory: under 2 x data + -m + 400 MB. Data is 4 bytes a dense value, or 12 a sparse one"""
    bench.each([*SEVEN, WIDE], measure_memory)


def count_commands(bench, workload):
    model, trace = bench.model_path(workload, "gpu"), bench.folder / "trace.json"
    runs = {"train": [*training_options(workload), *bench.data(workload.data).kiln_operands, model]}
    if workload.test_data:
        runs["predict"] = [*bench.data(workload.test_data).kiln_operands, model, bench.folder / "predictions"]
    for command, words in runs.items():
        launches, reads, writes = bench.kiln.gpu_commands([command, "-q", *words], trace)
        bench.show(
            workload.name, f"{command:7}", f"{launches:6} launches", f"{reads:5} read-backs", f"{writes:5} uploads"
        )


def launches(bench):
    """What the gpu family asks of the device"""
    named = bench.arguments.only or bench.arguments.patient
    bench.each([workload for workload in [*SEVEN, WIDE] if named or not workload.is_long], count_commands)


def compare_builds(bench, workload):
    if not bench.arguments.baseline:
        raise Missing("there is no --baseline")
    builds = {"kiln": bench.kiln, "baseline": Kiln(bench.arguments.baseline)}
    operands, model = bench.data(workload.data).kiln_operands, bench.model_path(workload, "build")
    jobs = {"train": lambda build: build.train(workload, operands, model)}
    if workload.test_data:
        words = [*bench.data(workload.test_data).kiln_operands, model, bench.folder / "predictions"]
        jobs["predict"] = lambda build: build.timed("predict", *words)
    for name, job in jobs.items():
        # The builds take turns at going first, so that neither gains by its place.
        orders = [sorted(builds, reverse=turn % 2 == 1) for turn in range(bench.arguments.rounds + 1)]
        rounds = [{side: job(builds[side]).compute for side in order} for order in orders][1:]
        ours, theirs = (np.median([times[side] for times in rounds]) for side in builds)
        columns = [f"{name:7}", f"compute {ours:8.4f} s", f"baseline {theirs:8.4f} s {ours / theirs:6.3f}x as long"]
        bench.show(workload.name, *columns, misses=ours > 1.05 * theirs)


def baseline(bench):
    """Beside the build of --baseline: at most 1.05x as long"""
    bench.each(SEVEN, compare_builds)


PARTS = {
    part.__name__: part
    for part in [train, predict, row, small, wide, grid, probability, optimality, memory, launches, baseline]
}


def parse_arguments(description, parts, names):
    parser = argument_parser(description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)} (default: all)")
    parser.add_argument("--only", nargs="+", choices=names, metavar="WORKLOAD", help=", ".join(names or []))
    parser.add_argument("--baseline", help="the kiln program of another build, such as the last release's")
    parser.add_argument("--kiln-only", action="store_true", help="run no peer")
    parser.add_argument(
        "--patient", action="store_true", help="on fashion60k and wide, let LIBSVM and `launches` finish"
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("KILN_DATA_DIR", ROOT.parent / "shared/data"),
        help="the public sets, in LIBSVM's format",
    )
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--grid-py", default=shutil.which("svm-grid"), help="LIBSVM's grid.py")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    return arguments


def main():
    arguments = parse_arguments(__doc__, PARTS, [workload.name for workload in ALL])
    with tempfile.TemporaryDirectory() as folder:
        Bench(arguments, Path(folder)).run(PARTS)


if __name__ == "__main__":
    main()
