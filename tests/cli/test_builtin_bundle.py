"""With a bundle of the built-in programs, no compiler runs: neither at the first start, nor for a new shape."""

import tempfile
from pathlib import Path

import pytest

POCL_COMPILES = "Built a specialized WG function"


def first_start(run, *arguments, **variables):
    """The helper's messages go nowhere, so its compiles are seen by the sources that they leave."""
    cache = Path(tempfile.mkdtemp(dir="."), "pocl").resolve()
    done = run(
        *arguments,
        POCL_CACHE_DIR=cache,
        KILN_STATE_DIR=cache.with_name("state"),
        POCL_DEBUG="general",
        POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES=1,
        **variables,
    )
    return done, POCL_COMPILES in done.stderr, [*cache.rglob("*.cl"), *cache.rglob("parallel.bc")]


def test_no_op_compiles(pocl, kiln, every_op):
    kiln("compile", "--builtin", "-o", "b.kiln")
    for seed in [1, 38]:
        done, compiled_at_launch, sources = first_start(every_op, seed, KILN_BUNDLE="b.kiln")
        assert done.stdout.startswith("compiled 0 spirv 0 ")
        assert (compiled_at_launch, sources) == (False, [])


@pytest.mark.parametrize("group", [[], ["--group", "1"]])
def test_an_own_kernel_pays_for_its_launch_unless_its_group_is_known(pocl, kiln, run_file, group):
    Path("a.cl").write_text("kernel void answer(global int *out) { *out = 5; }")
    kiln("compile", "a.cl", *group, "-o", "b.kiln", POCL_CACHE_DIR=Path("cold").resolve())
    done, compiled_at_launch, sources = first_start(run_file, "a.cl", KILN_BUNDLE="b.kiln")
    assert done.stdout == "5 loaded\n"
    assert compiled_at_launch == bool(sources) == (not group)
