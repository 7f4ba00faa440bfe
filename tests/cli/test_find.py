"""kiln find conv2d, and what later processes make of its choice."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

LAYER = ["conv2d", "x.npy", "w.npy", "--pad", 1]
OWN = {"direct", "implicit-gemm", "im2col", "winograd"}


@pytest.fixture(autouse=True)
def layer(kiln, tmp_path, monkeypatch):
    """Saves a problem for which the heuristic picks an algorithm that needs workspace. No choice is stored yet."""
    np.save("x.npy", np.ones((2, 20, 14, 14), np.float32))
    np.save("w.npy", np.ones((24, 20, 3, 3), np.float32))
    monkeypatch.setenv("KILN_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("KILN_HELPER", "off")
    monkeypatch.setenv("KILN_KERNELS", "cpu")


def find(kiln, *options, **variables):
    return {row["algo"]: row for row in json.loads(kiln("find", *LAYER, "--json", *options, **variables).stdout)}


def run(kiln, *options):
    """Gives the algorithm that ran, the kernels that were launched, and the messages."""
    messages = kiln("run", *LAYER, "--repeat", 2, "-o", "y.npy", *options, KILN_TRACE="trace.json").stderr
    np.testing.assert_allclose(np.load("y.npy")[..., 5, 5], 180, rtol=1e-5)
    return (
        re.search(r"kiln: (\S+), with", messages)[1],
        re.findall(r'"(conv_\w+)"', Path("trace.json").read_text()),
        messages,
    )


def test_every_algorithm_has_a_row_with_the_fastest_first(kiln):
    rows = find(kiln, "--deterministic", "--relaxed")
    *good, last = rows.values()
    assert {row["algo"] for row in good} == OWN
    assert [row["time_ms"] for row in good] == sorted(row["time_ms"] for row in good)
    for row in good:
        math = "relaxed" if row["algo"] == "winograd" else "full"
        assert (row["status"], row["deterministic"], row["math"]) == ("ok", True, math)
        assert 0 < row["error"] < 1e-4
    assert (last["algo"], last["time_ms"]) == ("clblast", None)
    assert "CLBlast" in last["status"]
    assert [row["algo"] for row in good if row["chosen"]] == [run(kiln, "--relaxed")[0]]
    assert run(kiln)[0] != "winograd"


def test_winograd_is_tried_only_with_relaxed_maths(kiln):
    rows = find(kiln)
    assert (rows["winograd"]["outcome"], rows["winograd"]["default"]) == ("against the requirements", False)
    assert [name for name, row in rows.items() if row["chosen"]] == [run(kiln)[0]]


def test_the_table_says_why_an_algorithm_was_left_out(kiln):
    table = kiln("find", *LAYER, "--stride", 2, "--seconds", 0, "--clblast", KILN_CLBLAST_PATH="gone.so").stdout
    assert table.startswith("conv2d f32 nchw [2, 20, 14, 14] filters [24, 20, 3, 3] stride 2,2")
    assert "ok, chosen (the default)" in table.splitlines()[2]
    assert re.search(r"im2col .* out of time", table)
    assert re.search(r"clblast .* unavailable.*gone\.so", table)
    assert find(kiln, "--stride", 2, "--relaxed")["winograd"]["status"].startswith("does not apply")


def test_a_later_process_uses_the_choice_without_searching_unless_it_is_damaged(kiln):
    guessed, _, _ = run(kiln)
    assert guessed != "implicit-gemm"
    assert not list(Path("state").glob("*.choice"))

    rows = find(kiln, "--workspace", 0)
    assert [name for name, row in rows.items() if row["status"] == "ok"] == ["implicit-gemm"]
    assert f"it needs {rows[guessed]['memory']} bytes" in rows[guessed]["status"]
    algo, launches, _ = run(kiln, "--relu")
    kernels = [name.removesuffix("_planes") for name in launches if name != "conv_pack"]
    assert (algo, kernels) == ("implicit-gemm", ["conv_implicit"] * 2)
    assert run(kiln, "--pad", "1,1,1,2")[0] == guessed

    (stored,) = Path("state").glob("*.choice")
    stored.write_bytes(stored.read_bytes().replace(b"implicit-gemm", b"implicit-gemn"))
    algo, _, messages = run(kiln)
    assert algo == guessed
    assert "is passed over" in messages


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("conv2d x.npy w.npy --layout nhwc", 1, "the channels do not match"),
        ("conv2d x.npy w.npy --bias x.npy", 1, "bias has shape"),
        ("conv2d x.npy w.npy --seconds -1", 2, "must not be negative"),
        ("conv2d x.npy", 2, "an argument is missing"),
        ("softmax x.npy w.npy", 2, 'not "softmax"'),
    ],
)
def test_bad_input_is_refused_before_a_device_is_opened(refused, arguments, status, words):
    refused(words, "find", *arguments.split(), status=status, KILN_DEVICE="none")
