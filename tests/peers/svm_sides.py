"""The sides of the SVM's comparisons: Kiln, LIBSVM's programs and oneDAL. Each measurement gives seconds."""

import contextlib
import importlib.machinery
import importlib.util
import io
import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass

import numpy as np
from common import peer_program, run, seconds_of
from svm_workloads import Missing

CACHE_MB = 4000
EPS = 0.001


@dataclass
class Run:
    whole: float
    compute: float


class Kiln:
    def __init__(self, program):
        self.program = program

    def timed(self, command, *words):
        start = time.perf_counter()
        done = run(self.program, "svm", command, "--time", "-q", *words)
        return Run(time.perf_counter() - start, float(re.search(r"compute (\S+) s", done.stderr)[1]))

    def train(self, workload, operands, model, *options):
        return self.timed("train", *training_options(workload), *options, *operands, model)

    def peak_bytes(self, workload, operands, model, cache_mb):
        """Through GNU time, since a child of this process would start with this process's peak."""
        if not shutil.which("time"):
            raise Missing("GNU time is not installed")
        words = [self.program, "svm", "train", "-q", *training_options(workload, cache_mb), *operands, model]
        return 1024 * int(run("time", "-f", "%M", *words).stderr.split()[-1])

    def gpu_commands(self, words, trace):
        """The launches, read-backs and uploads of a run in the gpu family."""
        run(self.program, "svm", *words, env=os.environ | {"KILN_KERNELS": "gpu", "KILN_TRACE": str(trace)})
        events = json.loads(trace.read_text())
        transfers = [event["name"].split()[0] for event in events if event["cat"] == "transfer"]
        launches = sum(event["cat"] == "launch" for event in events)
        return launches, transfers.count("read") + transfers.count("map"), transfers.count("write")

    def grid(self, data):
        """The seconds of the whole run, and the best accuracy in percent."""
        start = time.perf_counter()
        done = run(self.program, "svm", "grid", "-m", CACHE_MB, data)
        return time.perf_counter() - start, float(done.stdout.split()[-1].rstrip("%"))


def training_options(workload, cache_mb=CACHE_MB):
    return [*workload.options.split(), "-e", EPS, "-m", cache_mb]


def libsvm_train(workload, text, model, limit=None):
    """A run that is stopped at the limit leaves no model."""
    start = time.perf_counter()
    with contextlib.suppress(subprocess.TimeoutExpired):
        run(peer_program("svm-train"), "-q", *training_options(workload), text, model, timeout=limit)
    return time.perf_counter() - start


def libsvm_grid(script, data, workers):
    """As Kiln.grid. The number of workers is a variable of grid.py, and not an option."""
    if not script:
        raise Missing("LIBSVM's grid.py was not found; see --grid-py")
    loader = importlib.machinery.SourceFileLoader("grid", script)
    grid = importlib.util.module_from_spec(importlib.util.spec_from_loader("grid", loader))
    loader.exec_module(grid)
    grid.nr_local_worker = workers
    options = ["-svmtrain", str(peer_program("svm-train")), "-gnuplot", "null", "-out", "null", "-m", str(CACHE_MB)]
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        rate, _ = grid.find_parameters(str(data), options)
    return time.perf_counter() - start, rate


class OneDal:
    """One workload's estimator, on float32 rows that are made beforehand."""

    def __init__(self, workload, data, form):
        from sklearnex import svm

        self.x, self.y = data.floats(form), data.arrays[1]
        c, nu = workload.option("c", 1.0), workload.option("n", 0.5)
        kind, settings = {
            0: (svm.SVC, {"C": c}),
            1: (svm.NuSVC, {"nu": nu}),
            3: (svm.SVR, {"C": c, "epsilon": workload.option("p", 0.1)}),
            4: (svm.NuSVR, {"C": c, "nu": nu}),
        }[workload.option("s", 0)]
        self.estimator = kind(
            kernel=["linear", "poly", "rbf", "sigmoid"][workload.option("t", 2)],
            gamma=workload.option("g", 1 / self.x.shape[1]),
            degree=workload.option("d", 3),
            coef0=workload.option("r", 0.0),
            tol=EPS,
            cache_size=CACHE_MB,
            **settings,
        )
        # The first fit of a process loads libraries and starts threads.
        kind().fit(np.eye(4, dtype=np.float32), [0, 1, 0, 1])

    def fit(self):
        seconds = seconds_of(lambda: self.estimator.fit(self.x, self.y))
        if not hasattr(self.estimator, "_onedal_estimator"):
            raise SystemExit("scikit-learn-intelex fell back to scikit-learn, so this is not oneDAL's time")
        return seconds

    def predict(self, x):
        start = time.perf_counter()
        self.predictions = self.estimator.predict(x)
        return time.perf_counter() - start
