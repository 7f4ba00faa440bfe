"""LIBSVM's text to and from arrays, and the small sets that the SVM's tests train on."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Samples(NamedTuple):
    x: np.ndarray
    y: np.ndarray

    def take(self, rows):
        return Samples(self.x[rows], self.y[rows])


def text_of(samples):
    rows = (" ".join(f"{i + 1}:{value:.8g}" for i, value in enumerate(row) if value) for row in samples.x.tolist())
    return "".join(f"{label:.8g} {row}\n" for label, row in zip(samples.y, rows))


def write_text(path, samples):
    Path(path).write_text(text_of(samples))


def write_kernel_values(path, samples, train):
    """For -t 4, with a kernel that is none of the other four: exp(-|u - v|)."""
    values = np.exp([-np.linalg.norm(row - train.x, axis=1) for row in samples.x])
    fields = " ".join(f"{i + 1}:%.8g" for i in range(len(train.y)))
    np.savetxt(path, np.column_stack([samples.y, np.arange(len(values)) + 1, values]), "%.8g 0:%d " + fields)


def read_text(path):
    lines = [line.split() for line in Path(path).read_text().splitlines()]
    rows = [[field.split(":") for field in line[1:]] for line in lines]
    x = np.zeros((len(rows), max(int(row[-1][0]) for row in rows if row)))
    for values, row in zip(x, rows):
        values[[int(index) - 1 for index, _ in row]] = [float(value) for _, value in row]
    return Samples(x, np.array([line[0] for line in lines], float))


def to_unit(values):
    return (values - values.min(0)) / np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), 1)


def blobs(rows, seed=0):
    """Four classes that overlap, with whole numbers as features."""
    random = np.random.default_rng([rows, seed])
    y = random.integers(0, 4, rows)
    return Samples(np.round(random.normal(y[:, None] * [1, -1, 0.5, 0, 2], 1.5) * 4), y * 3 - 2)


def waves(rows):
    """For regression."""
    random = np.random.default_rng(rows)
    x = np.round(random.random((rows, 4)), 3)
    return Samples(x, np.sin(5 * x[:, 0]) + x[:, 1] * x[:, 2] + random.normal(0, 0.2, rows))


def figures(name, output):
    """Every value that the result lines give for a name such as obj."""
    return np.array(re.findall(rf"(?:^|, ){name} = ([-+.e\d]+)", output, re.MULTILINE), float)
