"""SPIR-V and sub-groups. `tools/check offline` installs their tools, and a driver that has both."""

import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from svm_data import Samples, write_text

TAKES_A_STRUCT = """
#if __OPENCL_VERSION__ >= 120
typedef struct { char tag; float4 colour; } brush;
#endif
kernel void answer(global int *out, brush b) { *out = ANSWER + b.tag; }
"""
ASKS_THE_DEVICE = "kernel void answer(global int *out) { *out = __OPENCL_VERSION__; }"


@pytest.fixture
def spirv_driver():
    if "KILN_SPIRV_DRIVER" not in os.environ:
        pytest.skip("KILN_SPIRV_DRIVER does not name a driver that takes SPIR-V")
    return {"OCL_ICD_VENDORS": os.environ["KILN_SPIRV_DRIVER"]}


@pytest.fixture
def spirv_only(kiln):
    Path("a.cl").write_text(TAKES_A_STRUCT)
    kiln("compile", "a.cl", "-DANSWER=9", "--spirv", "--device", "none", "-o", "b.kiln")
    assert [item["kind"] for item in json.loads(kiln("bundle", "list", "b.kiln", "--json").stdout)] == ["spirv"]
    return {"KILN_BUNDLE": "b.kiln"}


def test_spirv_runs_with_its_signatures_and_is_then_cached(spirv_only, spirv_driver, run_file):
    assert run_file("a.cl", "-DANSWER=9", 32, **spirv_only, **spirv_driver, KILN_CACHE_DIR="c").stdout == "9 spirv\n"
    assert run_file("a.cl", "-DANSWER=9", 32, **spirv_only, **spirv_driver, KILN_CACHE_DIR="c").stdout == "9 loaded\n"
    assert (
        "(brush b) takes 32 bytes" in run_file("a.cl", "-DANSWER=9", 20, status=1, **spirv_only, **spirv_driver).stdout
    )
    assert run_file("a.cl", "-DANSWER=8", 32, **spirv_only, **spirv_driver).stdout == "8 compiled\n"


def test_a_launch_that_fails_in_the_driver_fails_the_read(spirv_driver, run_file, tmp_path):
    """With SIGCHLD ignored, PoCL 7 cannot wait for its linker. It then fails the launch's event, and nothing else."""
    Path("a.cl").write_text("kernel void answer(global int *out) { *out = 42; }")
    environment = {**os.environ, **spirv_driver, "KILN_CACHE_DIR": "off", "POCL_CACHE_DIR": str(tmp_path / "cold")}
    done = subprocess.run(
        [os.environ["KILN_RUN_FILE"], "a.cl"],
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout == "42 compiled\n" or (done.returncode == 1 and "queued work failed: answer" in done.stdout)


def test_spirv_falls_back_to_source_on_a_driver_without_it(spirv_only, fake_driver, run_file):
    done = run_file("a.cl", "-DANSWER=9", 32, **spirv_only)
    assert done.stdout == "9 compiled\n"
    assert "which takes no SPIR-V" in done.stderr


def plant_entry(kiln, driver):
    """Puts a.cl in the cache under its own key, as release 1.0 did whether it came from source or from SPIR-V."""
    kiln("compile", "a.cl", "-o", "binary.kiln", **driver)
    entry = b"KILNPROG" + Path("binary.kiln").read_bytes().split(b"KILNPROG")[1]
    signatures, binary = struct.unpack_from("<IQ", entry, 12)
    Path("c").mkdir(mode=0o700)
    Path(f"c/{entry[24:40].hex()}.program").write_bytes(entry[: 40 + binary + signatures + 16])


def test_spirv_is_not_used_where_the_devices_macros_decide(kiln, spirv_driver, run_file):
    Path("a.cl").write_text(ASKS_THE_DEVICE)
    said = kiln("compile", "a.cl", "--spirv", "--device", "none", "-o", "b.kiln").stderr
    done = run_file("a.cl", KILN_BUNDLE="b.kiln", **spirv_driver)
    assert done.stdout == "300 compiled\n"
    assert "passed over: the source depends on __OPENCL_VERSION__" in done.stderr
    assert "will not be used: the source depends on __OPENCL_VERSION__" in said


def test_spirv_is_not_used_where_a_variable_changes_the_build(spirv_only, spirv_driver, run_file):
    done = run_file("a.cl", "-DANSWER=9", 32, **spirv_only, **spirv_driver, POCL_EXTRA_BUILD_FLAGS="-DOTHER")
    assert done.stdout == "9 compiled\n"


def test_an_entry_that_spirv_may_have_spoilt_is_replaced_but_a_bundled_binary_stays(kiln, spirv_driver, run_file):
    Path("a.cl").write_text(ASKS_THE_DEVICE)
    plant_entry(kiln, spirv_driver)
    for how in ["compiled", "loaded"]:
        assert run_file("a.cl", KILN_CACHE_DIR="c", **spirv_driver).stdout == f"300 {how}\n"
    kiln("cache", "verify", KILN_CACHE_DIR="c")
    assert run_file("a.cl", KILN_BUNDLE="binary.kiln", **spirv_driver).stdout == "300 loaded\n"


def test_other_entries_keep_their_keys_on_a_driver_with_spirv(kiln, spirv_driver, run_file):
    Path("a.cl").write_text(ASKS_THE_DEVICE.replace("__OPENCL_VERSION__", "7"))
    plant_entry(kiln, spirv_driver)
    assert run_file("a.cl", KILN_CACHE_DIR="c", **spirv_driver).stdout == "7 loaded\n"


def test_clang_reads_no_header_of_the_current_folder(kiln):
    Path("opencl-c-base.h").write_text("#error read from the current folder\n")
    Path("a.cl").write_text("kernel void k(global uint *out) { out[get_global_id(0)] = UINT_MAX; }")
    kiln("compile", "a.cl", "--spirv", "--device", "none", "-o", "b.kiln")


@pytest.fixture
def both_ways(kiln, spirv_driver):
    """Runs a command of the gpu family on PoCL 7 with sub-groups, and without. The output's name is added to it."""

    def run(*arguments, output):
        entries = {}
        for setting in ["on", "off"]:
            cache = Path(f"cache-{arguments[1]}-{setting}")
            settings = {"KILN_SUB_GROUPS": setting, "KILN_KERNELS": "gpu", **spirv_driver}
            kiln(*arguments, f"{setting}.{output}", KILN_CACHE_DIR=cache, **settings)
            entries[setting] = {path.name for path in cache.rglob("*")}
        assert entries["off"] - entries["on"], "the first run built the plain program"
        return Path(f"on.{output}"), Path(f"off.{output}")

    return run


@pytest.mark.parametrize("shape", [(70, 24), (5, 3000)])
def test_sub_groups_give_the_right_rows(both_ways, shape):
    x = np.random.default_rng(1).normal(size=shape).astype(np.float32)
    np.save("x.npy", x)
    for path in both_ways("run", "argmax", "x.npy", "--axis", 1, "-o", output="npy"):
        np.testing.assert_array_equal(np.load(path), x.argmax(axis=1))
    terms = np.exp(x.astype(float))
    for path in both_ways("run", "softmax", "x.npy", "-o", output="npy"):
        np.testing.assert_allclose(np.load(path), terms / terms.sum(axis=1, keepdims=True), rtol=2e-6)


def test_sub_groups_change_no_bit_of_a_model(both_ways):
    x = np.random.default_rng(2).normal(size=(700, 5))
    write_text("train", Samples(x, np.sign(x[:, 0] * x[:, 1])))
    with_them, without = both_ways("svm", "train", "train", output="model")
    assert with_them.read_bytes() == without.read_bytes()


def test_spirv_gives_its_warnings_and_takes_the_standard_headers(kiln):
    Path("a.cl").write_text("#include <stdint.h>\n#warning mind the gap\nkernel void k(global int8_t *x) { *x = 1; }\n")
    (build,) = json.loads(kiln("compile", "a.cl", "--spirv", "--device", "none", "-o", "b.kiln", "--json").stdout)
    assert [line.startswith("a.cl:2:2: warning: mind the gap") for line in build["warnings"]] == [True], build
