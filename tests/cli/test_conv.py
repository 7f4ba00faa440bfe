"""The error bound of kiln run conv2d, on inputs that Winograd does not keep it for."""

import re

import numpy as np
import pytest

CHANNELS, SIDE = 64, 32
both_families = pytest.mark.parametrize("family", ["cpu", "gpu"])


@pytest.fixture(autouse=True)
def layer(kiln):
    """Both families' heuristics favour Winograd for this input, which has a NaN, a huge pixel and a patch of zeros."""
    random = np.random.default_rng(1)
    x = random.random((1, CHANNELS, SIDE, SIDE), np.float32)
    x[0, 3, 5, 5], x[0, 7, 17, 17], x[0, :, 24:30, 2:8] = np.nan, 1e8, 0
    np.save("x.npy", x)
    np.save("w.npy", random.random((CHANNELS, CHANNELS, 3, 3), np.float32))


def convolve(kiln, family, *options):
    """Gives the algorithm, and whether every output is within the direct method's bound."""
    command = ["run", "conv2d", "x.npy", "w.npy", "--repeat", 2, "-o", "y.npy", *options]
    algo = re.search(r"kiln: (\S+), with", kiln(*command, KILN_KERNELS=family).stderr)[1]
    windows = np.lib.stride_tricks.sliding_window_view(np.load("x.npy").astype(np.float64), (3, 3), (2, 3))
    exact = np.einsum("nchwyx,kcyx->nkhw", windows, np.load("w.npy"))
    # No product is negative, so the sum of their magnitudes is the result.
    return algo, np.allclose(np.load("y.npy"), exact, rtol=(9 * CHANNELS + 2) * 2**-24, atol=0, equal_nan=True)


@both_families
@pytest.mark.parametrize("algo", ["auto", "direct", "implicit-gemm", "im2col"])
def test_the_default_and_every_algorithm_that_it_may_take_keep_the_bound(kiln, family, algo):
    assert convolve(kiln, family, "--algo", algo)[1]


@both_families
@pytest.mark.parametrize("asking", ["--relaxed", "--algo=winograd"])
def test_winograd_runs_when_it_is_asked_for(kiln, family, asking):
    assert convolve(kiln, family, asking) == ("winograd", False)
