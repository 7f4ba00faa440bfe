"""A binding that has only the shared library gets every default and every inline helper of the headers."""

import ctypes
import os
import re
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "released"))
import interface

HEADERS = interface.without_comments(interface.header_text())


@pytest.fixture(scope="module")
def library():
    if b"libasan.so" in Path(os.environ["KILN_LIBRARY"]).read_bytes():
        pytest.skip("Python cannot load a library that was built with AddressSanitizer")
    return ctypes.CDLL(os.environ["KILN_LIBRARY"])


def twin_of(library, struct):
    twin = getattr(library, f"{struct}_init")
    twin.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
    twin.restype = ctypes.c_size_t
    return twin


def test_every_inline_helper_is_exported(library):
    helpers = re.findall(r"^(?:KILN_INLINE|static inline) [^(]*?(\w+[a-z0-9])\(", HEADERS, re.MULTILINE)
    assert "kiln_arg_f32" in helpers
    assert [name for name in helpers if not hasattr(library, name)] == []

    class Region(ctypes.Structure):
        _fields_ = [("values", ctypes.c_uint64 * 6)]

    library.kiln_region_2d.argtypes = [ctypes.c_uint64] * 4
    library.kiln_region_2d.restype = Region
    assert list(library.kiln_region_2d(2, 3, 4, 5).values) == [2, 3, 0, 4, 5, 1]


def test_every_twin_gives_the_defaults_of_its_macro(library):
    facts = "\n".join(interface.header_facts())
    structs = [name.lower() for name in re.findall(r"^#define (KILN_\w+)_INIT\b", HEADERS, re.MULTILINE)]
    assert "kiln_svm_params" in structs
    for struct in structs:
        twin = twin_of(library, struct)
        size = twin(None, 0)
        filled = ctypes.create_string_buffer(b"\xaa" * size, size)
        twin(filled, size)
        assert ctypes.c_size_t.from_buffer(filled).value == size
        defaults = re.findall(rf"^default {struct}\.(\w+) ([0-9a-f]+)$", facts, re.MULTILINE)
        assert defaults
        for field, expected in defaults:
            offset = int(re.search(rf"^field {struct}\.{field} at (\d+)", facts, re.MULTILINE)[1])
            assert filled.raw[offset:].hex().startswith(expected), f"{struct}.{field}"


@pytest.mark.parametrize("extra", [-16, 16])
def test_a_twin_serves_a_struct_of_an_older_or_a_later_release(library, extra):
    twin = twin_of(library, "kiln_svm_params")
    own = twin(None, 0)
    filled = ctypes.create_string_buffer(b"\xaa" * (own + 32), own + 32)
    assert twin(filled, own + extra) == own
    used = min(own, own + extra)
    assert ctypes.c_size_t.from_buffer(filled).value == used
    assert set(filled.raw[used:]) == {0xAA}
