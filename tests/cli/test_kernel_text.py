"""What the project's own kernels may not say, although the compilers at hand accept it."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILT_IN = sorted([*ROOT.glob("cl/**/*.cl"), *ROOT.glob("cl/**/*.h"), *ROOT.glob("tools/**/*.cl")])

# The words that OpenCL C reserves, less those that a compiler of OpenCL C 1.2 already refuses as names.
SCALAR = "u?char|u?short|u?int|u?long|half|float|double"
RESERVED = re.compile(
    rf"""quad\d* | bool\d+ | complex | imaginary | (float|double)\d+x\d+ | ({SCALAR})(?!(2|3|4|8|16)$)\d+
    | (__)?generic | uniform | pipe | queue_t | ndrange_t | clk_event_t | reserve_id_t
    | image2d_\w*(depth|msaa)_t""",
    re.VERBOSE,
)

# These choose a spelling or a pragma, and never a result.
HARMLESS = {
    "cl/common/base.h": {"__clang__", "__OPTIMIZE__", "__x86_64__", "__aarch64__"},
    "cl/common/sub_groups.h": {"cl_khr_subgroups", "__OPENCL_C_VERSION__"},
    "cl/matmul/accumulator_gpu.h": {"__AMDGCN__", "__has_builtin", "__builtin_amdgcn_sched_barrier"},
    "cl/matmul/staged_gpu.h": {"__AMDGCN__", "cl_intel_subgroups"},
    "cl/stats/gpu.cl": {"cl_intel_subgroup_2d_block_io"},
}


def code_of(path):
    return re.sub(r'/\*.*?\*/|//[^\n]*|"[^"\n]*"|\\\n', " ", path.read_text(), flags=re.DOTALL)


def words_in(text):
    return set(re.findall(r"\b[A-Za-z_]\w*", text))


def test_no_name_is_a_reserved_word():
    examples = [
        *ROOT.glob("examples/**/*.cl"),
        *ROOT.glob("examples/**/kernels/*.h"),
        *ROOT.glob("examples/segment/segment.h"),
    ]
    assert BUILT_IN and examples
    for path in BUILT_IN + examples:
        code = code_of(path)
        assert [word for word in words_in(code) if RESERVED.fullmatch(word)] == [], path
        assert not re.search(r"\bu?long\s+(long|double)\d*\b", code), path


def test_only_the_hosts_defines_decide_a_result():
    """SPIR-V is built without a device's macros, and a compiler's may disagree with the device's extensions."""
    for path in set(BUILT_IN) - set(ROOT.glob("cl/host/*")):
        conditions = " ".join(re.findall(r"^\s*#\s*(?:if|elif|ifdef|ifndef)\b(.*)", code_of(path), re.MULTILINE))
        tested = {word for word in words_in(conditions) if re.match("__|cl_|cles_|CL_|FP_FAST", word)}
        assert tested == HARMLESS.get(path.relative_to(ROOT).as_posix(), set()), path
