"""kiln run, against NumPy."""

from pathlib import Path

import numpy as np
import pytest


def normal(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape).astype(np.float32)


def softmax(x, axis):
    terms = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


@pytest.mark.parametrize("shapes", [((5, 1, 7), (3, 7)), ((), (4,)), ((), ()), ((0, 3), (3,))])
def test_max_broadcasts(kiln, shapes):
    a, b = normal(*shapes[0]), -normal(*shapes[1])
    np.save("a.npy", a)
    np.save("b.npy", b)
    assert kiln("run", "max", "a.npy", "b.npy", "-o", "out.npy").stdout == ""
    np.testing.assert_array_equal(np.load("out.npy"), np.maximum(a, b), strict=True)


@pytest.mark.parametrize("name", ["max", "min", "fmax", "fmin", "add", "sub", "mul", "div"])
def test_each_elementwise_op_is_numpys(kiln, name):
    a = np.array([[1.5], [np.nan], [-np.inf], [0]], np.float32)
    b = np.array([2, -0.25, np.nan, np.inf], np.float32)
    np.save("a.npy", a)
    np.save("b.npy", b)
    kiln("run", name, "a.npy", "b.npy", "-o", "out.npy")
    long_names = {"max": "maximum", "min": "minimum", "sub": "subtract", "mul": "multiply", "div": "divide"}
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(np.load("out.npy"), getattr(np, long_names.get(name, name))(a, b), strict=True)


@pytest.mark.parametrize("name", ["reduce-max", "reduce-min", "reduce-sum", "argmax", "argmin"])
@pytest.mark.parametrize("axis", [None, -2])
def test_each_reduction_is_numpys_in_fortran_order_too(kiln, name, axis):
    x = np.asfortranarray((normal(3, 40, 5) * 2).astype(">i4"))
    np.save("x.npy", x)
    kiln("run", name, "x.npy", *(["--axis", axis] if axis else []), "-o", "out.npy")
    expected = getattr(np, name.removeprefix("reduce-"))(x.astype("<i4"), axis)
    np.testing.assert_array_equal(np.load("out.npy"), np.asarray(expected), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, lambda x: x.astype(">f4")])
def test_softmax_reads_every_form_that_numpy_writes(kiln, version, form):
    x = normal(4, 5, 6)
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, form(x), version)
    kiln("run", "softmax", "x.npy", "--axis", -2, "--repeat", 2, "-o", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), softmax(x, 1), rtol=1e-5)


@pytest.mark.parametrize("family", ["cpu", "gpu"])
def test_histogram_equals_numpys(kiln, family):
    x = np.round(normal(100000), 2)
    np.save("x.npy", x)
    command = ["run", "histogram", "x.npy", "--bins", 70, "-o", "counts.npy", "--edges", "edges.npy"]
    assert f"{np.sum(x < np.float32(-0.3))} below" in kiln(*command, "--range", "-0.3,1.1", KILN_KERNELS=family).stderr
    counts, edges = np.histogram(x, 70, (-0.3, 1.1))
    np.testing.assert_array_equal(np.load("counts.npy"), counts, strict=True)
    np.testing.assert_array_equal(np.load("edges.npy"), edges, strict=True)

    kiln(*command, KILN_KERNELS=family)
    assert list(np.load("edges.npy")[[0, -1]]) == [x.min(), x.max()]
    np.testing.assert_array_equal(np.load("counts.npy"), np.histogram(x, np.load("edges.npy"))[0])


def test_matmul_takes_a_transposed_matrix(kiln):
    a = normal(30, 20)
    np.save("a.npy", a)
    np.save("b.npy", a.T)
    kiln("run", "matmul", "a.npy", "b.npy", "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), a.astype(np.float64) @ a.T, atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_conv2d_takes_every_option(kiln, dtype):
    x, w, b = (np.round(2 * normal(*shape)).astype(dtype) for shape in [(2, 9, 11, 4), (6, 2, 2, 3), (6,)])
    for name, array in {"x": x, "w": np.asfortranarray(w), "b": b}.items():
        np.save(f"{name}.npy", array)
    options = "--layout nhwc --bias b.npy --stride 2,1 --dilation 1,3 --pad 0,1,2,3 --groups 2 --relu --workspace 0"
    done = kiln("run", "conv2d", "x.npy", "w.npy", *options.split(), "--repeat", 2, "-o", "out.npy")
    assert "with 0 bytes of workspace" in done.stderr
    padded = np.pad(x.astype(float), [(0, 0), (0, 2), (1, 3), (0, 0)]).reshape(2, 11, 15, 2, 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2, 7), (1, 2))[:, ::2, ..., ::3]
    expected = np.einsum("nyxgchw,gkchw->nyxgk", windows, w.reshape(2, 3, 2, 2, 3)).reshape(2, 5, 9, 6) + b
    np.testing.assert_array_equal(np.load("out.npy"), np.maximum(expected, 0).astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("softmax gone.npy", 1, "cannot read gone.npy: No such file"),
        ("softmax text.npy", 1, "text.npy is not a .npy file"),
        ("softmax cut.npy", 1, "cut.npy is truncated"),
        ("add x.npy double.npy", 1, "a is f32 and b is f64"),
        ("softmax boastful.npy", 1, "boastful.npy is truncated"),
        ("argmax x.npy --axis 0,1", 2, "takes one whole number"),
        ("reduce-sum x.npy --axis 1,-1", 1, "axis 1 of shape [2, 3] is named twice"),
        ("max x.npy x.npy --axis 1", 2, "max takes no --axis"),
        ("softmax x.npy --axis 2", 1, "axis 2 is out of range for shape [2, 3]"),
        ("softmax x.npy -o gone/out.npy", 1, "cannot write gone/out.npy"),
        ("max x.npy other.npy", 1, "shapes [2, 3] and [4] do not broadcast"),
        ("matmul x.npy x.npy", 1, "are not [m, k] and [k, n]"),
        ("histogram x.npy --bins 4 --range 2,1 --edges edges.npy", 1, "is reversed"),
        ("histogram x.npy --bins 4 --edges gone/edges.npy", 1, "cannot write gone/edges.npy"),
        ("histogram x.npy --bins 4 -o new.npy --edges ./new.npy", 1, "would replace new.npy"),
        ("softmax x.npy -o x.npy", 1, "would replace x.npy"),
        ("histogram x.npy --bins 0", 2, "--bins takes a whole number from 1"),
        ("histogram x.npy", 2, "needs --bins"),
        ("conv2d image.npy image.npy --stride 0", 1, "stride"),
        ("conv2d image.npy image.npy --bias gone.npy", 1, "cannot read gone.npy"),
        ("conv2d image.npy image.npy --bias other.npy -o other.npy", 1, "would replace other.npy"),
        ("conv2d image.npy image.npy --pad 1,2", 2, "four as T,L,B,R"),
        ("conv2d image.npy image.npy --algo fft", 2, 'no algorithm "fft"'),
        ("softmax x.npy --groups 1", 2, "are for conv2d"),
        ("max x.npy", 2, "takes two inputs"),
    ],
)
def test_bad_input_leaves_an_earlier_output_whole(refused, arguments, status, words):
    np.save("x.npy", normal(2, 3))
    np.save("other.npy", normal(4))
    np.save("image.npy", normal(1, 1, 2, 2))
    np.save("double.npy", np.ones(3))
    Path("text.npy").write_text("1 2 3\n")
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
    with open("boastful.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (2**40,)})
    Path("out.npy").write_text("earlier")
    refused(words, "run", "-o", "out.npy", *arguments.split(), status=status)
