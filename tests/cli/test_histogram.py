"""kiln run histogram, held against numpy.histogram."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
both_families = pytest.mark.parametrize("family", ["cpu", "gpu"])


def histogram(kiln, family, x, *options):
    """Gives the counts, and what was said about the values outside."""
    np.save("x.npy", x)
    done = kiln("run", "histogram", "x.npy", "-o", "counts.npy", *options, KILN_KERNELS=family)
    return np.load("counts.npy"), done.stderr


@both_families
@pytest.mark.parametrize("dtype", TYPES)
def test_counts_and_edges_equal_numpys(kiln, family, dtype):
    """The values are crowded around the edges, of which a 64-bit integer passes some only by rounding."""
    random = np.random.default_rng(1)
    is_float = dtype[0] == "f"
    low, high = (-0.3, 1.1) if is_float else (0.7 * np.iinfo(dtype).min - 0.3, 0.9 * np.iinfo(dtype).max)
    edges = np.histogram_bin_edges(np.zeros(1, dtype), 70, (low, high))
    x = random.choice(edges.astype(dtype), 30000)
    bits = x.view(f"u{x.itemsize}")
    bits += (random.integers(-2, 3, x.size) * random.choice([1, 64, 512], x.size)).astype(bits.dtype)

    counts, said = histogram(kiln, family, x, "--bins", 70, "--range", f"{low!r},{high!r}", "--edges", "edges.npy")
    assert_array_equal(np.load("edges.npy"), edges, strict=True)
    assert_array_equal(counts, np.histogram(x[x == x], edges)[0], strict=True)
    below, above = np.sum(x < edges[:1]), np.sum(x > edges[-1:])
    assert f"{below} below the range, {above} above it, {np.sum(x != x)} NaN" in said


@both_families
@pytest.mark.parametrize(
    ("dtype", "values", "bins"),
    [
        ("f4", np.arange(1, 12) / 10, 10),
        ("f4", np.linspace(-7e37, 2e38, 91), 30),
        ("f4", np.linspace(1e-44, 9e-42, 91), 30),
        ("f4", [0.1], 6),
        ("f2", np.linspace(-0.3, 1.1, 141), 70),
        ("f2", np.linspace(0, 1e-4, 141), 70),
        ("f2", [-1, 0.3, 1.001], 2049),
        ("f2", [0.3], 7),
    ],
)
def test_the_range_of_floats_is_spaced_in_their_own_type(kiln, family, dtype, values, bins):
    """NumPy 1 computes the edges in double, so this test spells out NumPy 2's steps."""
    x = np.array(values, dtype)
    widening, divisor = np.array([0.5 * (x.min() == x.max()), bins], dtype)
    low, high = x.min() - widening, x.max() + widening
    edges = np.append(np.arange(bins).astype(dtype) * ((high - low) / divisor) + low, high)
    counts, _ = histogram(kiln, family, x, "--bins", bins, "--edges", "edges.npy")
    assert_array_equal(np.load("edges.npy"), edges, strict=True)
    assert_array_equal(counts, np.histogram(x, edges)[0])
    assert json.loads(kiln("stats", "x.npy", "--bins", bins, "--json", KILN_KERNELS=family).stdout)[
        "histogram"
    ] == list(counts)


def test_tenths_fall_as_in_numpy_2(kiln):
    counts, _ = histogram(kiln, "cpu", (np.arange(1, 12) / 10).astype(np.float32), "--bins", 10)
    assert list(counts) == [1, 1, 1, 1, 1, 2, 0, 2, 0, 2]


@both_families
def test_each_channel_of_an_image_over_the_range_of_all(kiln, family):
    image = np.random.default_rng(2).integers([9, 0, 500], [4000, 700, 60000], (90, 101, 3)).astype(np.uint16)
    counts, _ = histogram(kiln, family, image, "--bins", 300, "--channels", "--edges", "edges.npy")
    edges = np.histogram_bin_edges(image, 300)
    assert_array_equal(np.load("edges.npy"), edges, strict=True)
    assert_array_equal(counts, [np.histogram(image[..., channel], edges)[0] for channel in range(3)])


@both_families
def test_given_edges_with_clamping(kiln, family):
    x = np.round(np.random.default_rng(3).standard_normal(20000), 1).astype(np.float32)
    edges = np.array([-1.1, -0.3, 0, 0, 0.1, 0.7, 2])
    np.save("edges.npy", edges)
    counts, said = histogram(kiln, family, np.append(x, np.float32("nan")), "--given-edges", "edges.npy", "--clamp")
    assert_array_equal(counts, np.histogram(np.clip(x.astype(np.float64), -1.1, 2), edges)[0], strict=True)
    assert f"{np.sum(x > 2)} above it; in no bin: 1 NaN" in said


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--given-edges falling.npy", 1, "edge 2 is 1, after 3"),
        ("--given-edges x.npy", 1, "must have one axis"),
        ("--given-edges falling.npy -o falling.npy", 1, "would replace falling.npy"),
        ("--given-edges falling.npy --bins 2", 2, "takes the place of --bins"),
        ("--bins 2 --channels", 1, "1 to 16 channels"),
        ("--bins 2 --range 0,1e5", 1, "is not finite in f16"),
    ],
)
def test_bad_requests_are_refused(refused, options, status, words):
    np.save("x.npy", np.zeros((2, 17), np.float16))
    np.save("falling.npy", [0, 3, 1])
    refused(words, "run", "histogram", "x.npy", "-o", "counts.npy", *options.split(), status=status)
