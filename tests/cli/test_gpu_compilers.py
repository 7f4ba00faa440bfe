"""What the compilers of real GPUs make of the gpu family. `tools/check gpu-compilers` runs this."""

import pytest
from gpu_compilers import BRIEF, TARGETS, check, spilling, words_of

F32 = "!TYPE_I !TYPE_U !TYPE_F16 !TYPE_F64 !DOUBLE !KEY_BYTES=8"
PRODUCT = "matmul ITEM_COLUMNS=8 !UNROLLED"
MAXIMUM = "reduce TYPE_I32 !INDEXED !SUB_GROUPS"  # It also serves f32.
# The words of each --only in a brief run. Radeonsi is the first to put a variable in scratch memory.
PARTS = {
    "radeonsi:navi33": [f"{F32} !SUB_GROUPS !ITEM_COLUMNS=4 !KEY_BYTES", "FLOAT_KEYS KEY_BYTES=4", MAXIMUM],
    "mali:g610": ["matmul NO_LOCAL_MEMORY GROUP=256"],
    "amd:gfx1100": [PRODUCT, "softmax GRADIENT=0 TYPE_F32"],
    "amd:gfx906": [PRODUCT],
    "intel:tgllp": ["matmul GROUP=256 ITEM_COLUMNS=4 ITEM_ROWS=8", "SUB_GROUPS TYPE_F32"],
    "nvidia:sm_90": [f"{F32} !ITEM_COLUMNS=4 !elementwise !KEY_BYTES", "stats FLOAT_KEYS KEY_BYTES=4"],
}


@pytest.fixture(scope="module", params=TARGETS, ids=str)
def builds(request):
    only = [word for words in PARTS[request.param.name] for word in ["--only", words]] if BRIEF else []
    return check(request.param, "--builtin", *only)


def test_every_program_has_kernels_and_sub_groups_are_tried_where_the_compiler_has_them(builds):
    assert all(build["kernels"] for build in builds)
    if not BRIEF and (builds[0]["vendor"] == "radeonsi" or builds[0]["compiler"] in ["ocloc", "comgr"]):
        assert any("SUB_GROUPS" in build["options"] for build in builds)


def test_no_kernel_spills_or_has_scratch_but_those_that_are_listed(builds):
    found = spilling(builds)
    assert not found, "\n".join(found)


def offenders(builds, offends):
    return [(words_of(build, each), each) for build in builds for each in build["kernels"] if offends(each, build)]


def test_three_groups_fit_in_64_kib_of_local_memory(builds):
    assert not offenders(builds, lambda kernel, _: 3 * kernel["local"] > 64 * 1024)


def test_two_groups_fit_in_a_units_registers_unless_the_type_has_64_bits(builds):
    """A unit of RDNA or Battlemage has twice the registers."""

    def is_heavy(kernel, build):
        is_wide = any(define in build["options"] for define in ["TYPE_F64", "KEY_BYTES=8"])
        return kernel["registers"] > (256 if build["chip"] in ["navi33", "gfx1100", "bmg-g21"] else 128) and not is_wide

    assert not offenders(builds, is_heavy)
