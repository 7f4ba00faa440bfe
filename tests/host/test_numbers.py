"""The host's built-in functions of numbers, against long double and Python's integers."""

import ctypes.util
import itertools
import math
import re
from fractions import Fraction
from typing import Callable, NamedTuple

import numpy as np
import pytest
from host_code import LEVELS, HostCode

LONG = np.longdouble
PI = 4 * np.arctan(LONG(1))
INTEGERS = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", long="i8", ulong="u8")
REALS = dict(float="f4", double="f8")
TYPES = {name: np.dtype(code) for name, code in {**INTEGERS, **REALS}.items()}
MODES = {"_rte": np.rint, "_rtz": np.trunc, "_rtp": np.ceil, "_rtn": np.floor}
# The errors that OpenCL allows, in units in the last place, for the functions that come from the C library.
BOUNDS = dict(acos=4, acosh=4, asin=4, asinh=4, atan=5, atanh=5, cos=4, cosh=4, erf=16, erfc=16, exp=3, exp2=3, expm1=3)
BOUNDS |= dict(log=3, log10=3, log1p=2, log2=3, sin=4, sinh=4, tan=5, tanh=5, tgamma=16)
COUNT = 48 * 100  # Every width divides this.

pytestmark = pytest.mark.skipif(np.finfo(LONG).nmant < 63, reason="long double is too short")


class Case(NamedTuple):
    """The expression has x, y and z of these types, and # for the width. `is_defined` picks the inputs that count."""

    expression: str
    inputs: list
    result: str
    reference: Callable
    ulps: float = 0
    is_defined: Callable = lambda *inputs: True


def special_values(kind):
    if kind.kind != "f":
        limits = np.iinfo(kind)
        return np.array([0, 1, 2, 3, 7, limits.min, limits.min + 1, limits.max, limits.max - 1], kind).tolist() + (
            [-1, -2, -3] if limits.min else []
        )
    limits = np.finfo(kind)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.5 - limits.epsneg / 2, 0.5, 1, 1.5, 2, 3, limits.max, np.inf]
    return [np.nan, *sizes, *(-np.array(sizes))]


def random_values(random, kind):
    """Mixes any bits with numbers that lie at or beside a tie or a limit of some type."""
    bits = np.frombuffer(random.bytes(COUNT * kind.itemsize), kind)
    if kind.kind != "f":
        return bits >> random.integers(0, 8 * kind.itemsize, COUNT).astype(kind) * (random.random(COUNT) < 0.6)
    powers = 2.0 ** random.choice([-25, -24, -14, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64, 128], COUNT)
    ties = np.where(random.random(COUNT) < 0.5, random.integers(0, 520, COUNT) / 2, powers)
    ties = (ties * (1 + random.integers(-4, 4, COUNT) * 2.0 ** random.choice([-99, -24, -12], COUNT))).astype(kind)
    beside = np.nextafter(ties, ties * random.integers(0, 3, COUNT).astype(kind)) * random.choice([-1, 1], COUNT)
    mixed = np.choose(random.integers(0, 4, COUNT), [bits, beside, *(random.normal(0, s, COUNT) for s in [1, 50])])
    return np.where(np.isnan(mixed), np.nan, mixed).astype(kind)


def inputs_for(case, random):
    kinds = [TYPES[name] for name in case.inputs]
    inputs = [random_values(random, kind) for kind in kinds]
    specials = list(itertools.product(*map(special_values, kinds)))
    picked = [specials[i] for i in random.permutation(len(specials))[: COUNT // 4]]
    for values, column in zip(inputs, zip(*picked)):
        values[: len(column)] = np.array(column, values.dtype)
    if case.expression.startswith("fma"):
        inputs[2][COUNT // 2 :: 2] = -(inputs[0] * inputs[1])[COUNT // 2 :: 2]
    return inputs


def last_place(x, kind):
    limits = np.finfo(kind)
    return np.ldexp(
        LONG(1), np.maximum(np.where(x == 0, limits.minexp, np.frexp(x)[1] - 1), limits.minexp) - limits.nmant
    )


def rounded(x, kind, mode="_rte"):
    result = MODES[mode](x / last_place(x, kind)) * last_place(x, kind)
    goes_to_zero = {"_rte": False, "_rtz": True, "_rtp": x < 0, "_rtn": x > 0}[mode]
    highest = np.finfo(kind).max
    return np.where(goes_to_zero & np.isfinite(x), np.clip(result, -highest, highest), result).astype(kind)


def conversion(source, to, mode, saturation):
    expression = f"convert_{to}#{saturation}{mode}(x)"
    if to in REALS:
        return Case(expression, [source], to, lambda x: rounded(x, TYPES[to], mode or "_rte"))
    low, high = LONG(np.iinfo(TYPES[to]).min), LONG(np.iinfo(TYPES[to]).max)
    whole = MODES[mode or "_rtz"]
    if saturation:
        return Case(expression, [source], to, lambda x: np.clip(whole(np.nan_to_num(x)), low, high))
    return Case(expression, [source], to, whole, 0, lambda x: (whole(x) >= low) & (whole(x) <= high))


def conversions():
    for source, to in itertools.product(TYPES, TYPES):
        if to in REALS and TYPES[source].itemsize >= 4:
            yield from (conversion(source, to, mode, "") for mode in ["_rtz", "_rtp", "_rtn"])
        elif to in INTEGERS:
            yield conversion(source, to, "", "_sat")
    for source, mode in itertools.product(REALS, MODES):
        yield conversion(source, "int", mode, "")
        yield conversion(source, "uchar", mode, "_sat")


def halves():
    yield Case("vload_half#(0, (half *)&x)", ["ushort"], "float", lambda x: x.astype("u2").view("f2"))
    for source, mode in itertools.product(REALS, MODES):
        expression = f"({{ ushort# h; vstore_half#{mode}(x, 0, (half *)&h); vload_half#(0, (half *)&h); }})"
        yield Case(expression, [source], "float", lambda x, mode=mode: rounded(x, np.float16, mode))


def integer_functions(name):
    limits = np.iinfo(TYPES[name])
    bits, mask = limits.bits, 2**limits.bits - 1

    def saturate(x):
        return min(max(x, limits.min), limits.max)

    functions = {
        "abs_diff(x, y)": lambda x, y: abs(x - y),
        "add_sat(x, y)": lambda x, y: saturate(x + y),
        "sub_sat(x, y)": lambda x, y: saturate(x - y),
        "mad_sat(x, y, z)": lambda x, y, z: saturate(x * y + z),
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> bits) + z,
        "hadd(x, y)": lambda x, y: x + y >> 1,
        "rhadd(x, y)": lambda x, y: x + y + 1 >> 1,
        "rotate(x, y)": lambda x, y: (x & mask) << y % bits | (x & mask) >> -y % bits,
        "clz(x)": lambda x: bits - (x & mask).bit_length(),
        "popcount(x)": lambda x: bin(x & mask).count("1"),
    }
    result = "u" + name.removeprefix("u")
    for call, function in functions.items():

        def reference(*inputs, function=function):
            return np.array([function(*map(int, row)) & mask for row in zip(*inputs)], "u8")

        yield Case(f"convert_{result}#({call})", [name] * (call.count(",") + 1), result, reference)


def exact_fma(x, y, z):
    """Gives 62 bits, of which the last says whether any were lost."""
    if not np.isfinite([x, y, z]).all():
        return x * y + z
    exact = Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z))
    excess = max(exact.numerator.bit_length() - 62, 0)
    digits = exact.numerator >> excess | (exact.numerator % 2**excess != 0)
    return np.ldexp(LONG(digits), excess + 1 - exact.denominator.bit_length()) if exact else x * y + z


def sinpi(x):
    rest = x - np.rint(x)
    return np.where(rest == 0, np.copysign(0, x), np.sin(PI * rest) * np.where(np.fmod(np.rint(x), 2) == 0, 1, -1))


def cospi(x):
    return sinpi(0.5 - abs(np.fmod(x, 2))) + 0


def powr(x, y):
    return np.where(np.isnan(y * np.log(x)), np.nan, abs(x) ** y)


def rootn(x, n):
    root = abs(x) ** (1 / n)
    return np.where((n == 0) | (x < 0) & (n % 2 == 0), np.nan, np.where(n % 2 == 0, root, np.copysign(root, x)))


def quotient(x, y):
    if not np.isfinite([x, y]).all() or y == 0:
        return 0
    whole = round(Fraction(float(x)) / Fraction(float(y)))
    return (abs(whole) & 127) * (1 if whole > 0 else -1)


def remainder(x, y):
    return math.remainder(x, y) if np.isfinite(x) and y != 0 else np.nan


def from_libm(name):
    function = getattr(ctypes.CDLL(ctypes.util.find_library("m")), name + "l")
    function.argtypes, function.restype = [ctypes.c_longdouble], ctypes.c_longdouble
    return each(function)


def each(function):
    return lambda *inputs: np.array([function(*row) for row in zip(*inputs)], LONG)


def maths(T):
    kind = TYPES[T]

    def fract(x):
        part = np.minimum(x - np.floor(x), 1 - np.finfo(kind).epsneg)
        return np.where(np.isinf(x) | (x == 0), np.copysign(0, x), rounded(part, kind))

    def ilogb(x):
        return np.where(x == 0, -(2**31), np.where(np.isfinite(x), np.frexp(x)[1] - 1, 2**31 - 1))

    def is_far_from_a_zero(x):
        return (x > 0) & (abs(x - 1.5) > 0.7) | (x < -12) & (abs(x - np.rint(x)) > 1e-3) | (x == np.rint(x))

    of_x = {
        "floor(x)": (np.floor, 0),
        "ceil(x)": (np.ceil, 0),
        "trunc(x)": (np.trunc, 0),
        "rint(x)": (np.rint, 0),
        "round(x)": (lambda x: np.copysign(np.floor(abs(x) + 0.5), x), 0),
        "sqrt(x)": (np.sqrt, 0.501),
        "cbrt(x)": (np.cbrt, 2),
        "exp10(x)": (lambda x: 10**x, 3),
        "acospi(x)": (lambda x: np.arccos(x) / PI, 5),
        "sinpi(x)": (sinpi, 4),
        "cospi(x)": (cospi, 4),
        "tanpi(x)": (lambda x: sinpi(x) / cospi(x), 6),
        "logb(x)": (lambda x: np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(abs(x))), 0),
        f"({{ {T}# whole; fract(x, &whole); }})": (fract, 0),
        f"({{ {T}# whole; modf(x, &whole); }})": (lambda x: np.modf(x)[0], 0),
        f"({{ {T}# cosine; sincos(x, &cosine); cosine; }})": (np.cos, 4),
        "({ int# exponent; frexp(x, &exponent); })": (lambda x: np.frexp(x)[0], 0),
    }
    yield from (Case(expression, [T], T, *rest) for expression, rest in of_x.items())
    for name, ulps in BOUNDS.items():
        yield Case(f"{name}(x)", [T], T, getattr(np, re.sub("^a", "arc", name), None) or from_libm(name), ulps)
    yield Case("atan2(x, y)", [T, T], T, np.arctan2, 6)
    yield Case("fmod(x, y)", [T, T], T, np.fmod)
    yield Case("hypot(x, y)", [T, T], T, np.hypot, 4)
    yield Case("pow(x, y)", [T, T], T, np.power, 16)
    yield Case("nextafter(x, y)", [T, T], T, lambda x, y: np.nextafter(x.astype(kind), y.astype(kind)))
    yield Case("ilogb(x)", [T], "int", ilogb)
    yield Case("lgamma(x)", [T], T, from_libm("lgamma"), 32, is_far_from_a_zero)
    yield Case("fma(x, y, z)", [T, T, T], T, lambda *inputs: rounded(each(exact_fma)(*inputs), kind))
    yield Case("atan2pi(x, y)", [T, T], T, lambda x, y: np.arctan2(x, y) / PI, 6)
    yield Case("powr(x, y)", [T, T], T, powr, 16)
    yield Case("pown(x, y)", [T, "int"], T, np.power, 16)
    yield Case("rootn(x, y)", [T, "int"], T, rootn, 16)
    yield Case("ldexp(x, y)", [T, "int"], T, lambda x, n: rounded(np.ldexp(x, n.clip(-3000, 3000).astype(int)), kind))
    yield Case("({ int# q; remquo(x, y, &q); })", [T, T], T, each(remainder))
    yield Case("({ int# q; remquo(x, y, &q); q; })", [T, T], "int", each(quotient))
    pair = f"({T}2)((({T} *)&x)[i], (({T} *)&y)[i])"
    by_lane = f"({{ {T}# r; for (int i = 0; i < vec_step(r); i++) (({T} *)&r)[i] = %s; r; }})"
    yield Case(by_lane % f"length({pair})", [T, T], T, lambda x, y: np.sqrt(x * x + y * y), 2)
    yield Case(by_lane % f"normalize({pair}).x", [T, T], T, normalize, 3)


def normalize(x, y):
    is_infinite = np.isinf(x * x + y * y)
    x, y = (np.where(is_infinite, np.copysign(np.isinf(v), v), v) for v in (x, y))
    return np.where((x == 0) & (y == 0), x, x / np.sqrt(x * x + y * y))


def natives():
    def is_not_tiny(function):
        return lambda *inputs: ~((function(*inputs) > 2.0**-200) & (function(*inputs) < 2.0**-126))

    for name, function in {"exp": np.exp, "exp2": np.exp2, "exp10": lambda x: 10**x}.items():
        yield Case(f"native_{name}(x)", ["float"], "float", function, 16, is_not_tiny(function))
    for name in ["log", "log2", "log10"]:
        yield Case(f"native_{name}(x)", ["float"], "float", getattr(np, name), 4)
    yield Case("half_powr(x, y)", ["float", "float"], "float", powr, 512, is_not_tiny(powr))


CASES = [*conversions(), *halves(), *natives(), *maths("float"), *maths("double")]
CASES += [case for name in ["char", "ushort", "int", "uint", "long", "ulong"] for case in integer_functions(name)]


def widths_of(index):
    """One macro makes all the vectors' overloads, so each case takes one width of them."""
    return [1, [2, 3, 4, 8, 16][index % 5]]


def kernel_for(index, case):
    parameters = "".join(f", global {kind} *{name}s" for kind, name in zip(case.inputs, "xyz"))
    text = f"kernel void case{index}(global {case.result} *out{parameters}) {{\nsize_t at = get_global_id(0);\n"
    for part, width in enumerate(widths_of(index)):
        load = "{0}s[at]" if width == 1 else "vload#(at, {0}s)"
        store = "out[at] = {0};" if width == 1 else "vstore#({0}, at, out + {1});"
        steps = [f"{kind}# {name} = {load.format(name)};" for kind, name in zip(case.inputs, "xyz")]
        steps = " ".join([*steps, store.format(case.expression, part * COUNT)])
        text += f"if (at < {COUNT // width}) {{ {steps} }}\n".replace("#", str(width) if width > 1 else "")
    return text + "}\n"


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return HostCode(tmp_path_factory.mktemp("numbers"), "".join(itertools.starmap(kernel_for, enumerate(CASES))))


def agrees(got, expected, ulps):
    if got.dtype.kind != "f":
        return got == expected
    nearest = expected.astype(got.dtype)
    same = (got == nearest) & (np.signbit(got) == np.signbit(nearest)) | np.isnan(got) & np.isnan(nearest)
    return same | (expected != 0) & (abs(got - expected) < ulps * last_place(expected, got.dtype))


@pytest.mark.parametrize("index", range(len(CASES)), ids=[f"{c.inputs[0]}:{c.expression}" for c in CASES])
@np.errstate(all="ignore")
def test_a_function_gives_the_right_values(code, index):
    case = CASES[index]
    inputs = inputs_for(case, np.random.default_rng(index))
    exact = [values.astype(LONG) for values in inputs]
    expected = case.reference(*exact).astype(LONG)
    for level in LEVELS:
        got = np.zeros((len(widths_of(index)), COUNT), TYPES[case.result])
        code.launch(level, f"case{index}", COUNT, got, *inputs)
        wrong = np.argwhere(~agrees(got, expected, case.ulps) & case.is_defined(*exact))
        found = [([values[i] for values in inputs], got[part, i], expected[i]) for part, i in wrong[:4]]
        assert not found, f"{level}: {len(wrong)} wrong, as (inputs, result, expected): {found}"
