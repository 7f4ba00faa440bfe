"""printf on the host, where each instruction set passes vectors in its own way."""

import itertools

import numpy as np
import pytest
from host_code import LEVELS, HostCode

SCALARS = [
    (r'"%d %+5i|%-4u|%#x %#o %X %%", -7, 8, 9u, 255, 8, 0xabc', "-7    +8|9   |0xff 010 ABC %"),
    (r'"%hhd %hhu %hd", (char)-2, (uchar)254, (short)-3', "-2 254 -3"),
    (r'"%ld %lu %lx", LONG_MIN, ULONG_MAX, 1L << 40', f"{-(2**63)} {2**64 - 1} 10000000000"),
    (r'"%f %.2e %G %08.3f %.1a", 1.5f, 12345.678, 1e-10, -3.14159f, 1.5', "1.500000 1.23e+04 1E-10 -003.142 0x1.8p+0"),
    (r'"%c%s|%6s|%.2s|%f %F", 65, "bc", "de", "fgh", INFINITY, NAN', "Abc|    de|fg|inf NAN"),
    (r'"%600d|%5000s|", 1, "long"', f"{1:600}|{'long':>5000}|"),
]
CONVERSIONS = {"char": "hhd", "short": "hd", "int": "hld", "long": "ld", "float": "hlg", "double": "lg"}


def vectors():
    for (kind, conversion), width in itertools.product(CONVERSIONS.items(), [2, 3, 4, 8, 16]):
        lanes = ",".join(str(lane - 2) for lane in range(width))
        vector = f"({kind}{width})({lanes})"
        yield (
            f'"%v{width}{conversion} %d %v{width}{conversion} %g", {vector}, 7, {vector}, 0.5',
            f"{lanes} 7 {lanes} 0.5",
        )


CALLS = [*SCALARS, *vectors()]
SOURCE = "kernel void formats(void) {\n" + "".join(f'printf({call}); printf("\\n");\n' for call, _ in CALLS) + "}"
SOURCE += r"""
kernel void results(global int *out)
{
    constant char *invalid = "before %v5d after";
    out[0] = printf("%d\n", 1);
    out[1] = printf(invalid, 1);
}"""


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return HostCode(tmp_path_factory.mktemp("printf"), SOURCE)


@pytest.mark.parametrize("level", LEVELS)
def test_scalars_and_vectors_are_printed(code, level):
    assert code.launch(level, "formats", 1).splitlines() == [text for _, text in CALLS]


def test_a_conversion_that_is_not_valid_ends_the_text_and_fails(code):
    results = np.ones(2, "i4")
    assert code.launch(LEVELS[-1], "results", 1, results) == "1\nbefore "
    assert results.tolist() == [0, -1]
