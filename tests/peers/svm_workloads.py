"""The SVM's workloads: a data set, in each form that a side reads, and LIBSVM's options for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Optional

import numpy as np
import scipy.sparse
from common import fashion, peer_program, run
from sklearn.datasets import load_svmlight_file


class Missing(Exception):
    """What a comparison needs is not on this machine."""


@dataclass(frozen=True)
class Workload:
    name: str
    data: str
    options: str
    test_data: Optional[str] = None
    onedal_forms: tuple = ("dense",)  # of which the quicker counts
    is_long: bool = False  # LIBSVM takes minutes, and so does the gpu family on a CPU

    def option(self, letter, default):
        words = self.options.split()
        return type(default)(dict(zip(words[::2], words[1::2])).get(f"-{letter}", default))


SEVEN = [
    Workload("letter", "letter", "-c 16 -g 4", "letter.t"),
    Workload("shuttle", "shuttle", "-c 2048 -g 8"),
    Workload("a9a", "a9a", "-c 32 -g 0.0078125", onedal_forms=("csr",)),
    Workload("w8a", "w8a", "-c 16 -g 0.03125", onedal_forms=("csr",)),
    Workload("housing", "housing", "-s 3 -c 4 -g 1 -p 0.125"),
    Workload("fashion10k", "fashion:10000", "-c 10 -g 0.02", "fashion.t:10000"),
    Workload("fashion60k", "fashion:60000", "-c 10 -g 0.02", "fashion.t:10000", is_long=True),
]
WIDE = Workload("wide", "wide:20000", "-c 4 -g 1", onedal_forms=(), is_long=True)
TINY = [
    Workload("heart", "heart_scale", "-c 1"),
    Workload("svmguide3", "svmguide3.scaled", "-c 128 -g 0.125"),
]
SMALL = [
    Workload("svmguide1", "svmguide1.scaled", "-c 2 -g 2"),
    Workload("svmguide1-raw", "svmguide1", "-c 1"),
    Workload("pendigits", "pendigits.scaled", "-c 8 -g 0.5"),
    Workload("abalone", "abalone", "-s 3 -c 16 -g 1 -p 0.5"),
    Workload("letter3k", "letter:3000", "-c 16 -g 4"),
    Workload("a9a3k", "a9a:3000", "-c 32 -g 0.0078125", onedal_forms=("dense", "csr")),
    Workload("fashion2k", "fashion:2000", "-c 10 -g 0.02"),
    Workload("linear", "a9a:5000", "-t 0 -c 1", onedal_forms=("dense", "csr")),
    Workload("polynomial", "pendigits.scaled", "-t 1 -d 3 -g 0.25 -r 1"),
    Workload("sigmoid", "a9a:5000", "-t 3 -g 0.01", onedal_forms=("dense", "csr")),
    Workload("nu-svc", "svmguide1.scaled", "-s 1 -n 0.2 -g 2"),
    Workload("one-class", "pendigits.scaled", "-s 2 -n 0.1 -g 0.25", onedal_forms=()),
    Workload("nu-svr", "abalone", "-s 4 -c 16 -n 0.5 -g 1"),
]
ALL = [*SEVEN, WIDE, *TINY, *SMALL]


def wide_rows(rows, columns=1_000_000, per_row=100):
    """Like documents: words of Zipf's frequencies, rows of length 1, and labels from a noisy linear rule."""
    random = np.random.default_rng(1)
    column_of_rank = random.permutation(columns)
    indices = np.empty((rows, per_row), np.int32)
    for row in indices:
        ranks = (columns ** random.random(3 * per_row)).astype(int) - 1
        row[:] = np.sort(column_of_rank[list(dict.fromkeys(ranks))[:per_row]])
    values = random.uniform(0.2, 1, indices.shape)
    values = np.round(values / np.linalg.norm(values, axis=1, keepdims=True), 6)
    x = scipy.sparse.csr_matrix((values.ravel(), indices.ravel(), np.arange(rows + 1) * per_row), (rows, columns))
    scores = x @ random.standard_normal(columns) + random.normal(0, 0.1, rows)
    return x, np.where(scores > np.median(scores), 1.0, -1.0)


def write_text(path, x, y):
    x = scipy.sparse.csr_matrix(x)
    levels, codes = np.unique(x.data, return_inverse=True)
    words = [str(level) for level in levels]
    with open(path, "w") as file:
        for label, start, end in zip(y, x.indptr, x.indptr[1:]):
            pairs = zip(x.indices[start:end].tolist(), codes[start:end].tolist())
            print(f"{label:g}", *(f"{index + 1}:{words[code]}" for index, code in pairs), file=file)


class DataSet:
    """Named as FILE, FILE.scaled, or either with :ROWS. Each form is made when it is first wanted."""

    def __init__(self, name, arguments, folder):
        self.source, _, rows = name.partition(":")
        self.rows = int(rows) if rows else None
        self.is_fashion = self.source.startswith("fashion")
        self.is_generated = self.source == "wide"
        self.stem = folder / name.replace(":", "-")
        self.origin = arguments.fashion if self.is_fashion else arguments.data / self.source.removesuffix(".scaled")
        if not self.is_generated and not self.origin.exists():
            raise Missing(f"there is no {self.origin}; see --data and --fashion")

    @cached_property
    def arrays(self):
        """The rows, as CSR or for Fashion dense, and the labels."""
        if self.is_fashion:
            return fashion(self.origin, "t10k" if self.source.endswith(".t") else "train", self.rows)
        return wide_rows(self.rows) if self.is_generated else load_svmlight_file(str(self.text), zero_based=False)

    @cached_property
    def text(self):
        if self.is_fashion or self.is_generated:
            write_text(self.stem, *self.arrays)
        else:
            scaled = self.source.endswith(".scaled")
            lines = run(peer_program("svm-scale"), self.origin).stdout if scaled else self.origin.read_text()
            self.stem.write_text("".join(lines.splitlines(keepends=True)[: self.rows]))
        return self.stem

    @cached_property
    def kiln_operands(self):
        """Fashion is an array, as it is for oneDAL. The others are the text that LIBSVM reads."""
        if not self.is_fashion:
            return [self.text]
        paths = [f"{self.stem}.{part}.npy" for part in "xy"]
        for path, array in zip(paths, self.arrays):
            np.save(path, array)
        return [paths[0], "--labels", paths[1]]

    def floats(self, form):
        x = self.arrays[0].astype(np.float32)
        if form == "csr":
            return scipy.sparse.csr_matrix((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape)
        return x.toarray() if scipy.sparse.issparse(x) else x

    @property
    def size(self):
        """In bytes, as the C API is given it: dense floats, or CSR with doubles; and a double for each label."""
        x, y = self.arrays
        return (x.nbytes if self.is_fashion else 12 * x.nnz + 8 * len(y)) + 8 * len(y)
