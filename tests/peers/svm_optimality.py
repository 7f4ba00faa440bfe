"""How good a C-SVC or epsilon-SVR with the RBF kernel is, recomputed in double from its model file and its data."""

import io
import itertools
from collections import defaultdict

import numpy as np
import scipy.sparse
from sklearn.datasets import load_svmlight_file

BLOCK_ROWS = 512
MOST_DENSE_COLUMNS = 1000


def read_model(path, columns):
    """The header's fields, the coefficients, and the support vectors."""
    head, _, body = path.read_bytes().partition(b"\nSV\n")
    header = {key: values for key, *values in map(str.split, head.decode().splitlines())}
    width = int(header["nr_class"][0]) - 1
    lines = [line.split(None, width) for line in body.splitlines()]
    features = io.BytesIO(b"".join(b"0 %s\n" % b"".join(line[width:]) for line in lines))
    vectors, _ = load_svmlight_file(features, n_features=columns, zero_based=False)
    return header, np.array([line[:width] for line in lines], float), vectors


class Rows:
    """The training data, and which of its rows a model's support vectors are."""

    def __init__(self, x, y):
        self.y = np.asarray(y, float)
        self.sparse = scipy.sparse.csr_matrix(x, dtype=float)
        self.sparse.eliminate_zeros()
        self.x = self.sparse.toarray() if x.shape[1] <= MOST_DENSE_COLUMNS else self.sparse
        self.levels = np.unique(self.sparse.data)
        self.keys = self.keys_of(self.sparse)

    def keys_of(self, rows):
        """A model file may round a value, so each is known by the nearest that the data has."""
        rows.eliminate_zeros()
        codes = np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, rows.data)
        if not np.allclose(self.levels[codes], rows.data, rtol=2e-7, atol=0):
            raise SystemExit("a support vector has a value that the data lacks")
        pairs = np.column_stack([rows.indices, codes]).astype(np.int32)
        return [hash(pairs[start:end].tobytes()) for start, end in zip(rows.indptr, rows.indptr[1:])]

    def spread(self, coefficients, vectors, class_of_vector, class_of_row, is_regression):
        """The coefficients of each row. Copies of a row in one class can stand in for each other, so any order will do.
        In a regression they differ in their labels, and the higher label has the higher coefficient."""
        copies, given = defaultdict(list), defaultdict(list)
        for row, key in enumerate(zip(class_of_row, self.keys)):
            copies[key].append(row)
        for vector, key in enumerate(zip(class_of_vector, self.keys_of(vectors))):
            given[key].append(vector)
        betas = np.zeros((len(self.y), coefficients.shape[1]))
        for key, members in given.items():
            rows = copies[key]
            if len(members) > len(rows):
                raise SystemExit("a support vector is not a row of its class")
            betas[rows[: len(members)]] = coefficients[members]
            if is_regression:
                betas[sorted(rows, key=self.y.__getitem__)] = np.sort(betas[rows], axis=0)
        return betas


def rbf_products(x, rows, others, weights, gamma):
    """K(x[rows], x[others]) @ weights, a block of rows at a time."""

    def norms(part):
        return np.asarray((part.multiply(part) if scipy.sparse.issparse(part) else part * part).sum(1)).ravel()

    right = x[others].T.tocsr() if scipy.sparse.issparse(x) else x[others].T
    right_norms = norms(right.T)
    products = []
    for start in range(0, len(rows), BLOCK_ROWS):
        left = x[rows[start : start + BLOCK_ROWS]]
        kernel = (2 * gamma * left) @ right
        kernel = kernel.toarray() if scipy.sparse.issparse(kernel) else kernel
        kernel -= gamma * norms(left)[:, None]
        kernel -= gamma * right_norms
        products.append(np.exp(kernel, out=kernel) @ weights)
    return np.concatenate(products)


def objective_and_gap(betas, sums, rising_slopes, falling_slopes, lower, upper):
    """For one problem, in signed coefficients. The slopes are those of its linear term, as a coefficient moves up or
    down; they differ where a regression's coefficient is zero. A model file's last digit may be off a bound."""
    slack = 1e-12 * np.max(upper - lower)
    if np.any(betas < lower - slack) or np.any(betas > upper + slack) or abs(betas.sum()) > 1e-9 * abs(betas).sum():
        raise SystemExit("a model's coefficients are not feasible")
    highest = np.max(rising_slopes - sums, where=betas < upper - slack, initial=-np.inf)
    lowest = np.min(falling_slopes - sums, where=betas > lower + slack, initial=np.inf)
    return betas @ (sums / 2 - rising_slopes), highest - lowest


def judge_regressions(rows, betas, gamma, c, epsilon):
    support = np.flatnonzero(betas.any((1, 2)))
    sums = rbf_products(rows.x, np.arange(len(rows.y)), support, betas[support, 0], gamma)
    for own, own_sums in zip(betas[:, 0].T, sums.T):
        rising = rows.y - np.where(own >= 0, epsilon, -epsilon)
        falling = rows.y - np.where(own > 0, epsilon, -epsilon)
        yield [objective_and_gap(own, own_sums, rising, falling, -c, c)]


def class_sums(rows, betas, class_of_row, own, gamma):
    """For the rows of one class, the sum of each pair that it is in. It has the layout of `betas`."""
    support = np.flatnonzero(betas.any((1, 2)))
    weights = np.zeros_like(betas[support])
    for other in range(betas.shape[1] + 1):
        chosen = class_of_row[support] == other
        if other == own:
            weights[chosen] = betas[support[chosen]]
        else:
            weights[chosen, other - (other > own)] = betas[support[chosen], own - (own > other)]
    members = np.flatnonzero(class_of_row == own)
    sums = rbf_products(rows.x, members, support, weights.reshape(len(support), -1), gamma)
    return sums.reshape(len(members), *betas.shape[1:])


def judge_classifiers(rows, betas, class_of_row, gamma, c):
    classes = range(betas.shape[1] + 1)
    sums = [class_sums(rows, betas, class_of_row, own, gamma) for own in classes]
    betas = [betas[class_of_row == own] for own in classes]

    def judge_pair(model, first, second):
        def joined(parts):
            return np.concatenate([parts[first][:, second - 1, model], parts[second][:, first, model]])

        signs = np.repeat([1.0, -1.0], [len(betas[first]), len(betas[second])])
        bounds = np.minimum(c * signs, 0), np.maximum(c * signs, 0)
        return objective_and_gap(joined(betas), joined(sums), signs, signs, *bounds)

    for model in range(betas[0].shape[2]):
        yield [judge_pair(model, *pair) for pair in itertools.combinations(classes, 2)]


def recompute(x, y, paths, c, epsilon):
    """For each model of one problem, the objectives and the gaps of its pairs. They share the kernel values."""
    rows = Rows(x, y)
    models = [read_model(path, x.shape[1]) for path in paths]
    header = models[0][0]
    if any(other.get(key) != header.get(key) for other, _, _ in models for key in ["svm_type", "label"]):
        raise SystemExit("the models differ in their types or in the order of their labels")
    is_regression = "label" not in header
    place = {float(label): index for index, label in enumerate(header.get("label", []))}
    class_of_row = np.array([0 if is_regression else place[label] for label in rows.y])

    def betas_of(own_header, coefficients, vectors):
        sizes = [int(size) for size in own_header.get("nr_sv", own_header["total_sv"])]
        return rows.spread(coefficients, vectors, np.repeat(range(len(sizes)), sizes), class_of_row, is_regression)

    betas = np.stack([betas_of(*model) for model in models], axis=2)
    gamma = float(header["gamma"][0])
    if is_regression:
        judged = judge_regressions(rows, betas, gamma, c, epsilon)
    else:
        judged = judge_classifiers(rows, betas, class_of_row, gamma, c)
    return [np.array(pairs).T for pairs in judged]
