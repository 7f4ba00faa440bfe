"""ONNX's own cases for these ops, from Debian's libonnx-testdata."""

import ctypes.util
import re
from pathlib import Path

import numpy as np
import pytest

onnx = pytest.importorskip("onnx")
numpy_helper = pytest.importorskip("onnx.numpy_helper")
helper = pytest.importorskip("onnx.helper")

NODES = Path("/usr/share/libonnx-testdata/data/node")
NAMES = sorted(
    path.name
    for path in NODES.glob("test_*")
    if re.match(r"test_(max|min|add|softmax|logsoftmax|reduce_max|argmax)(_|$)", path.name)
    and "expanded" not in path.name
)
CONV_CASES = sorted(
    [*NODES.glob("test_basic_conv_*"), *NODES.glob("test_conv_*"), *NODES.parent.glob("pytorch-converted/test_Conv2d*")]
)
COMMANDS = {"LogSoftmax": "log-softmax", "ReduceMax": "reduce-max"}

pytestmark = pytest.mark.skipif(not NODES.is_dir(), reason="libonnx-testdata is not installed")


def arrays(case, kind):
    return [
        numpy_helper.to_array(onnx.load_tensor(str(path))) for path in sorted(case.glob(f"test_data_set_0/{kind}_*.pb"))
    ]


def options_of(node):
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    axes = given.get("axes", [given["axis"]] if "axis" in given else [0] if node.op_type == "ArgMax" else [])
    options = ["--axis", ",".join(map(str, axes))] if axes else []
    if node.op_type in ("ReduceMax", "ArgMax") and given.get("keepdims", 1):
        options.append("--keep-axes")
    return options + ["--last-tie"] * given.get("select_last_index", 0)


def test_all_the_cases_are_there():
    assert len(NAMES) >= 69
    assert len(CONV_CASES) >= 6 + 11


@pytest.mark.parametrize("family", ["cpu", "gpu"])
@pytest.mark.parametrize("name", NAMES)
def test_node(kiln, name, family):
    (node,) = onnx.load(str(NODES / name / "model.onnx")).graph.node
    command = COMMANDS.get(node.op_type, node.op_type.lower())

    def run(*inputs):
        for index, array in enumerate(inputs):
            np.save(f"{index}.npy", array)
        kiln(
            "run",
            command,
            *(f"{i}.npy" for i in range(len(inputs))),
            *options_of(node),
            "-o",
            "out.npy",
            KILN_KERNELS=family,
        )
        return np.load("out.npy")

    got, *others = arrays(NODES / name, "input")
    if node.op_type in ("Max", "Min", "Add"):
        for other in others or [got]:
            got = run(got, other)
    else:
        got = run(got)
    (expected,) = arrays(NODES / name, "output")
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if "Softmax" in node.op_type:
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-7)
    else:
        np.testing.assert_array_equal(got, expected)


def conv_case(case):
    """Gives a case's options, its arrays by the names x, w and b, and the algorithms that apply."""
    graph = onnx.load(str(case / "model.onnx")).graph
    (node,) = graph.node
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    values |= zip([entry.name for entry in graph.input if entry.name not in values], arrays(case, "input"))
    inputs = dict(zip("xwb", (values[name] for name in node.input)))
    size, strides, dilations = inputs["w"].shape[2:], given.get("strides", [1, 1]), given.get("dilations", [1, 1])
    pads = given.get("pads", [0] * 4)
    if "auto_pad" in given:
        assert given["auto_pad"] == b"SAME_LOWER"
        extent = np.array(inputs["x"].shape[2:])
        total = (-(-extent // strides) - 1) * strides + (np.array(size) - 1) * dilations + 1 - extent
        pads = [*(total - total // 2), *(total // 2)]
    options = {"stride": strides, "dilation": dilations, "pad": pads, "groups": [given.get("group", 1)]}
    words = [f"--{name}={','.join(map(str, numbers))}" for name, numbers in options.items()]
    algos = ["direct", "implicit-gemm", "im2col"]
    algos += ["winograd"] * ([*size, *strides, *dilations] == [3, 3, 1, 1, 1, 1])
    algos += ["clblast"] * (options["groups"] == [1] and pads[:2] == pads[2:])
    return words + ["--bias", "b.npy"] * ("b" in inputs), inputs, algos


def check_conv(kiln, case, wanted, **variables):
    """Runs the wanted algorithms that apply, and gives their count."""
    options, inputs, algos = conv_case(case)
    for name, array in inputs.items():
        np.save(f"{name}.npy", array)
    (expected,) = arrays(case, "output")
    for algo in filter(wanted, algos):
        kiln("run", "conv2d", "x.npy", "w.npy", *options, "--algo", algo, "-o", "out.npy", **variables)
        got = np.load("out.npy")
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
        # The tolerance of ONNX's own runner.
        np.testing.assert_allclose(got, expected, rtol=1e-3, atol=1e-7, err_msg=f"{case.name} by {algo}")
    return sum(map(wanted, algos))


@pytest.mark.parametrize("family", ["cpu", "gpu"])
@pytest.mark.parametrize("case", CONV_CASES, ids=lambda case: case.name)
def test_conv_with_every_algorithm_that_applies(kiln, case, family):
    assert check_conv(kiln, case, lambda algo: algo != "clblast", KILN_KERNELS=family) >= 3


@pytest.mark.skipif(not ctypes.util.find_library("clblast"), reason="CLBlast is not installed")
def test_conv_with_clblast_where_it_applies(kiln):
    assert sum(check_conv(kiln, case, lambda algo: algo == "clblast") for case in CONV_CASES) >= 11
