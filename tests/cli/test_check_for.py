"""`kiln compile --check-for` on files, with each compiler. `tools/check gpu-compilers` runs this."""

import json
from pathlib import Path

import pytest
from gpu_compilers import TARGETS, check, spilling

# The order of the kernels is neither that of their names nor that of their sizes.
KERNELS = """
#include <stdint.h>
#warning mind the gap
kernel void light(global float *x)
{
    local float pair[2];
    pair[get_local_id(0)] = *x;
    barrier(CLK_LOCAL_MEM_FENCE);
    *x = pair[1];
}
#define EACH(statement) _Pragma("unroll") for (int i = 0; i < KEPT; i++) statement
kernel void heavy(global float16 *x, int n)
{
    float16 kept[KEPT];
    EACH(kept[i] = x[i * n + get_global_id(0)]);
    for (int step = 0; step < n; step++)
        EACH(kept[i] = kept[i] * kept[(i + 7) % KEPT] + 1.0f);
    EACH(x[i * n + get_global_id(0)] = kept[i]);
}
kernel void indexed(global int8_t *x, int n)
{
    int table[1000];
    for (int i = 0; i < n; i++)
        table[x[i + get_global_id(0)] * 7] = i;
    *x = table[n];
}
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void sampled(read_only image2d_t in, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x < get_image_width(out))
        write_imagef(out, at, read_imagef(in, nearest, at) + read_imagef(in, nearest, convert_float2(at) / 2));
}
"""
# A current ocloc's binary, which has the spills, as far as Kiln reads it.
OCLOC = """#!/bin/sh
while [ $# -gt 1 ] && [ "$1" != -out_dir ]; do shift; done
[ $# -eq 1 ] || printf '\\0kernels:\\n  - name: heavy\\n    execution_env:\\n      grf_count: 128
      simd_size: 16\\n      spill_size: 23040\\n' >"$2/output.bin"
"""
# Each start of Mali's compiler takes seconds, and its front end is radeonsi's.
FRONT_ENDS = [target for target in TARGETS if not target.name.startswith("mali")]


@pytest.mark.parametrize("target", TARGETS, ids=str)
@pytest.mark.usefixtures("kiln")
def test_each_kernel_has_its_own_figures_and_those_that_spill_fail_the_check(target):
    Path("a.cl").write_text(KERNELS)
    is_mali = target.name.startswith("mali")
    (build,) = check(target, "a.cl", f"-DKEPT={5 if is_mali else 17}")
    kernels = {kernel["name"]: kernel for kernel in build["kernels"]}
    assert kernels["heavy"]["spills"] > 0 == kernels["light"]["spills"] == kernels["sampled"]["spills"]
    assert kernels["heavy"]["registers"] >= (60 if is_mali else 128)
    assert kernels["indexed"]["scratch"] >= 4000
    assert kernels["light"]["local"] > 0
    assert kernels["sampled"]["registers"] >= 4
    assert sorted(line.split()[3] for line in spilling([build])) == ["heavy", "indexed"]
    warnings = [line for line in build["warnings"] if "a.cl" in line]
    expected = [] if target.compiler == "rusticl" else [True]
    assert [line.startswith("a.cl:3:2: warning: mind the gap") for line in warnings] == expected


@pytest.mark.parametrize("target", FRONT_ENDS, ids=str)
@pytest.mark.usefixtures("kiln")
def test_an_error_names_its_line(target):
    Path("double.cl").write_text("\nkernel void twice(global double *x) { *x *= 2; }")
    Path("wrong.cl").write_text("\n\nkernel void k(global int *x) { *x = y; }")
    double, wrong = check(target, "double.cl", "wrong.cl", status=1)
    assert double["error"] is None if target.has_double else "double.cl:2:" in double["error"]
    assert "wrong.cl:3:" in wrong["error"]


@pytest.mark.parametrize("target", [target for target in FRONT_ENDS if target.compiler != "ocloc"], ids=str)
@pytest.mark.usefixtures("kiln")
def test_a_function_that_nothing_defines_gives_no_figures(target):
    Path("a.cl").write_text("int absent(int);\nkernel void k(global int *x) { *x = absent(*x); }")
    (build,) = check(target, "a.cl", status=1)
    assert "absent" in build["error"]


def test_the_spills_of_a_current_ocloc_are_read_from_its_binary(kiln):
    Path("a.cl").write_text("")
    Path("ocloc").write_text(OCLOC)
    Path("ocloc").chmod(0o700)
    (build,) = json.loads(kiln("compile", "a.cl", "--check-for", "intel", "--json", KILN_OCLOC="./ocloc").stdout)
    assert [(kernel["name"], kernel["spills"]) for kernel in build["kernels"]] == [("heavy", 23040)]


def test_each_target_is_checked_once_in_the_order_of_the_vendors(kiln):
    Path("a.cl").write_text("")
    builds = json.loads(kiln("compile", "a.cl", "--check-for", "nvidia,amd:gfx1030,amd,amd:gfx906", "--json").stdout)
    assert [(build["chip"], build["kernels"]) for build in builds] == [("gfx1030", []), ("gfx906", []), ("sm_90", [])]


def test_a_chip_that_the_compiler_does_not_know_is_named(kiln):
    Path("a.cl").write_text("")
    assert "does not know the chip gfx1" in kiln("compile", "a.cl", "--check-for", "amd:gfx1", status=1).stderr
