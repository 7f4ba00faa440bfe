"""SPIR-V, and the GPU vendors' compilers. `tools/check offline` installs them."""

import json
import os
from pathlib import Path

import pytest

VENDORS = ["intel", "amd", "nvidia"]
TAKES_A_STRUCT = """
#if __OPENCL_VERSION__ >= 120
typedef struct { char tag; float4 colour; } brush;
#endif
kernel void answer(global int *out, brush b) { *out = ANSWER + b.tag; }
"""
SPILLS = """
kernel void light(global float *x)
{
    local float pair[2];
    pair[get_local_id(0)] = *x;
    barrier(CLK_LOCAL_MEM_FENCE);
    *x = pair[1];
}
#define EACH(statement) _Pragma("unroll") for (int i = 0; i < 20; i++) statement
kernel void heavy(global float16 *x, int n)
{
    float16 kept[20];
    EACH(kept[i] = x[i * n + get_global_id(0)]);
    for (int turn = 0; turn < n; turn++)
        EACH(kept[i] = kept[i] * kept[(i + 7) % 20] + 1.0f);
    EACH(x[i * n + get_global_id(0)] = kept[i]);
}
"""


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


def test_spirv_falls_back_to_source_on_a_driver_without_it(spirv_only, fake_driver, run_file):
    done = run_file("a.cl", "-DANSWER=9", 32, **spirv_only)
    assert done.stdout == "9 compiled\n"
    assert "which takes no SPIR-V" in done.stderr


def check(kiln, *arguments, status=0):
    return json.loads(kiln("compile", *arguments, "--check-for", ",".join(VENDORS), "--json", status=status).stdout)


def test_each_vendor_reports_errors_and_spills(kiln):
    Path("spills.cl").write_text(SPILLS)
    Path("double.cl").write_text("\nkernel void twice(global double *x) { *x *= 2; }")
    results = {
        (result["vendor"], result["program"]): result for result in check(kiln, "spills.cl", "double.cl", status=1)
    }
    assert "double.cl:2:" in results["intel", "double.cl"]["error"]
    for vendor in VENDORS:
        kernels = {kernel["name"]: kernel for kernel in results[vendor, "spills.cl"]["kernels"]}
        assert kernels["heavy"]["spills"] > 0 == kernels["light"]["spills"]
        assert kernels["heavy"]["registers"] >= 128
        assert kernels["light"]["local"] > 0
        assert (results[vendor, "double.cl"]["error"] is None) == (vendor != "intel")


def test_a_function_that_nothing_defines_gives_no_figures(kiln):
    Path("a.cl").write_text("int absent(int);\nkernel void k(global int *x) { *x = absent(*x); }")
    for result in check(kiln, "a.cl", status=1):
        assert result["vendor"] == "intel" or "absent" in result["error"]


def test_every_gpu_program_builds_for_every_vendor_with_no_spill(kiln):
    results = check(kiln, "--builtin")
    assert {result["vendor"] for result in results} == set(VENDORS)
    assert all(result["kernels"] for result in results)
    spilling = [
        (result["vendor"], result["options"], kernel)
        for result in results
        for kernel in result["kernels"]
        if kernel["spills"]
    ]
    assert not spilling
