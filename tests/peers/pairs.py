"""Times two ways to run Kiln's own ops and SVM, such as two devices, in turns."""

import json
import os
import statistics
from dataclasses import dataclass
from unittest import mock

from common import run
from svm_workloads import SEVEN

POCL = "Portable Computing Language"


@dataclass
class Pair:
    """Each way is a name and the variables that select it. `ours` should be at least `least` times as fast."""

    ours: tuple
    theirs: tuple
    least: float

    def compare(self, bench, name, measure):
        """Gives the median ratio of a turn's two runs, which is steadier than their times. Each goes first in turn."""

        def seconds(way):
            with mock.patch.dict(os.environ, way[1]):
                return measure()

        ways = [self.ours, self.theirs]
        seconds(self.theirs)
        turns = []
        for turn in range(bench.arguments.rounds):
            step = -1 if turn % 2 else 1
            turns.append([seconds(way) for way in ways[::step]][::step])
        medians = [statistics.median(times) for times in zip(*turns, strict=True)]
        ratio = statistics.median(theirs / ours for ours, theirs in turns)
        columns = [f"{way[0]} {1e3 * median:10.3f} ms" for way, median in zip(ways, medians, strict=True)]
        bench.show(f"{name:20}", *columns, f"{ratio:5.2f}x", misses=ratio < self.least)
        return ratio

    def compare_ops(self, bench):
        program = bench.arguments.kiln
        names = [line.split()[0] for line in run(program, "bench", "--list").stdout.splitlines()]

        def compare(name):
            def measure():
                return json.loads(run(program, "bench", name, "--json").stdout)[0]["time_ms"] / 1e3

            return self.compare(bench, name, measure)

        wanted = bench.arguments.only or [name for name in names if not name.startswith("svm")]
        show_mean(bench, [compare(name) for name in names if name in wanted])

    def compare_workload(self, bench, workload):
        operands, model = bench.data(workload.data).kiln_operands, bench.model_path(workload, "pair")
        jobs = {"": lambda: bench.kiln.train(workload, operands, model).compute}
        if workload.test_data:
            words = [*bench.data(workload.test_data).kiln_operands, model, bench.folder / "predictions"]
            jobs[" predict"] = lambda: bench.kiln.timed("predict", *words).compute
        return [self.compare(bench, workload.name + name, job) for name, job in jobs.items()]

    def compare_svm(self, bench):
        show_mean(bench, [ratio for ratios in bench.each(SEVEN, self.compare_workload) for ratio in ratios])


def show_mean(bench, ratios):
    if ratios:
        bench.show(
            f"{'geometric mean':20}", f"{statistics.geometric_mean(ratios):.2f}x; the least is {min(ratios):.2f}x"
        )
