"""ONNX's own cases for these ops, from Debian's libonnx-testdata."""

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
