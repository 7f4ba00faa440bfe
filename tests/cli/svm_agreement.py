"""How far Kiln's results are from LIBSVM's. The tests and tests/peers/agreement.py share it."""

import itertools
from typing import NamedTuple

import numpy as np
from svm_data import Samples, figures, to_unit, write_kernel_values, write_text

TYPES = ["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"]
KERNELS = ["linear", "polynomial", "rbf", "sigmoid", "precomputed"]
VARIANTS = list(itertools.product(["cpu", "gpu"], ["double", "float-pairs"]))

OBJECTIVE_TOLERANCE = 1e-4  # relative
LEAST_EQUAL_SHARE = 0.998
# For regression, with targets from 0 to 1. Two solvers stop at different points within -e of the optimum, but one model
# gives two results only through the rounding of kernel values.
TRAINED_VALUE_TOLERANCE = 5e-4
SAME_MODEL_VALUE_TOLERANCE = 1e-5

# At the default -e the values of a regression are uncertain by a thousandth. So is the r that nu-SVC divides its
# objective by twice, and the boundary of one class has so many samples near it that a few in a thousand change sides.
# A float holds each parameter of the problem, since LIBSVM 3.24 reads them as floats.
TYPE_OPTIONS = {
    "c_svc": "-c 4 -e 0.0001",
    "nu_svc": "-e 0.000001",
    "one_class": "-n 0.21875 -e 0.0001",
    "epsilon_svr": "-p 0.046875 -e 0.00005",
    "nu_svr": "-n 0.40625 -e 0.00001",
}
KERNEL_OPTIONS = {"polynomial": "-d 2 -r 1", "rbf": "-g 0.5", "sigmoid": "-r -0.5"}


def is_regression(kind):
    return kind.endswith("svr")


def nu_with_a_margin(labels):
    """Near the most that the classes' sizes allow. With a nu below their overlap the weights are zero, and the
    objective and the predictions of any solver are its rounding errors."""
    sizes = np.unique(labels, return_counts=True)[1]
    return np.floor(0.9 * 2 * sizes.min() / (sizes.min() + sizes.max()) * 64) / 64


def without_copies(test, train):
    """For one class. A copy of a free support vector lies exactly on the boundary, so chance picks its side."""
    seen = {row.tobytes() for row in train.x}
    return test.take([row.tobytes() not in seen for row in test.x])


class Difference(NamedTuple):
    objective: float  # relative; 0 for the sigmoid, whose problem has no one optimum
    equal_share: float  # of the classes predicted; 1 for regression
    trained_value: float  # for regression: between the two models
    same_model_value: float  # and between the two predictors

    def faults(self):
        holds = [
            self.objective <= OBJECTIVE_TOLERANCE,
            self.equal_share >= LEAST_EQUAL_SHARE,
            self.trained_value <= TRAINED_VALUE_TOLERANCE,
            self.same_model_value <= SAME_MODEL_VALUE_TOLERANCE,
        ]
        return [f"{name} is {value:g}" for (name, value), held in zip(self._asdict().items(), holds) if not held]


class Reference:
    """LIBSVM's model of one problem. Both `libsvm` and `kiln` run a command, such as "train", and give its output."""

    def __init__(self, libsvm, folder, options, train, test):
        self.libsvm, self.folder, self.options, self.train, self.test = libsvm, folder, options, train, test
        self.objectives = figures("obj", libsvm("train", *options, train, folder / "libsvm.model"))
        self.predictions = self.predict(libsvm, "libsvm.model")

    @classmethod
    def of_samples(cls, libsvm, folder, kind, kernel, samples, train_rows, test_rows, more_options=""):
        """From two random parts of the samples, which are scaled to [0, 1]."""
        samples = Samples(to_unit(samples.x), to_unit(samples.y) if is_regression(kind) else samples.y)
        order = np.random.default_rng(1).permutation(len(samples.y))
        train = samples.take(order[:train_rows])
        test = samples.take(order[-test_rows:])
        if kind == "one_class":
            test = without_copies(test, train)
        for name, part in {"train": train, "test": test}.items():
            if kernel == "precomputed":
                write_kernel_values(folder / name, part, train)
            else:
                write_text(folder / name, part)
        options = f"-s {TYPES.index(kind)} -t {KERNELS.index(kernel)} {TYPE_OPTIONS[kind]}"
        if kind == "nu_svc":
            options += f" -n {nu_with_a_margin(train.y)}"
        options += f" {KERNEL_OPTIONS.get(kernel, '')} {more_options}"
        return cls(libsvm, folder, options.split(), folder / "train", folder / "test")

    def predict(self, program, model):
        program("predict", self.test, self.folder / model, self.folder / "predictions")
        return np.loadtxt(self.folder / "predictions")

    def compare(self, kiln):
        """Kiln's model goes to svm-predict, and LIBSVM's to Kiln."""
        objectives = figures("obj", kiln("train", *self.options, self.train, self.folder / "kiln.model"))
        assert objectives.shape == self.objectives.shape
        with open(self.folder / "libsvm.model") as file:
            kind, kernel = (file.readline().split()[1] for _ in range(2))
        objective = 0 if kernel == "sigmoid" else np.max(np.abs(objectives / self.objectives - 1))
        crossed = [self.predict(self.libsvm, "kiln.model"), self.predict(kiln, "libsvm.model")]
        if is_regression(kind):
            return Difference(objective, 1, *(np.max(np.abs(values - self.predictions)) for values in crossed))
        return Difference(objective, min(np.mean(labels == self.predictions) for labels in crossed), 0, 0)


def in_variant(run, family, precision):
    """`run` takes the arguments of `kiln svm`, and variables as keywords."""
    return lambda command, *arguments: run(command, "--precision", precision, *arguments, KILN_KERNELS=family)
