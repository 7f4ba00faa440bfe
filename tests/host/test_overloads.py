"""The host has every built-in function that clang declares for OpenCL C 1.2, under the same mangled name."""

import re
from pathlib import Path

import pytest
from host_code import CL, run

SIZES = ["global_int32", "local_int32", "int64"]
ATOMICS = [f"{size}_{level}_atomics" for size in SIZES for level in ["base", "extended"]]
EXTENSIONS = ",".join(f"+cl_khr_{name}" for name in ["fp64", "3d_image_writes", *ATOMICS])
TO_IR = "-O2 -Xclang -disable-llvm-passes -S -emit-llvm -o -"


def clang(source, header, options):
    path = Path(run("clang", "-print-resource-dir").strip()) / "include" / header
    language = f"-x cl -cl-std=CL1.2 -cl-no-stdinc -Xclang -cl-ext=-all,{EXTENSIONS} -w"
    return run("clang", *f"{language} {options}".split(), "-include", path, "-I", CL, "-", input=source)


def types_of(parameters):
    """Only some of the header's parameters have a name."""
    is_unnamed = re.compile(r"(unsigned |\w+_only )?\w+|.*\*").fullmatch
    listed = [text.strip() for text in parameters.split(",") if text != "void"]
    return [text if is_unnamed(text) else re.sub(r"\w+$", "", text) for text in listed]


@pytest.fixture(scope="module")
def overloads():
    header = re.sub(r"__attribute__\(\(\w+\)\)", "", clang("", "opencl-c.h", "-E -P"))
    found = re.findall(r"^ *\w[\w ]* (\w+) *\(([^()]*)\);", header, re.MULTILINE)
    assert len(found) > 9600
    return [(name, types_of(parameters)) for name, parameters in found]


def caller(index, name, types):
    arguments = [f"x{i}" for i in range(len(types))]
    parameters = ", ".join(map(" ".join, zip(types, arguments)))
    return f"void call{index}({parameters}) {{ {name}({', '.join(arguments)}); }}\n"


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "x86_64-w64-mingw32 -march=x86-64-v4", "aarch64-linux-gnu"])
def test_every_overload_is_defined(overloads, target):
    """The calls are compiled as kiln-embed compiles them, with clang's own table in place of the header."""
    calls = '#include "host/prologue.h"\n#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n'
    calls += "".join(caller(index, *overload) for index, overload in enumerate(overloads))
    program = clang(calls, "opencl-c-base.h", f"--target={target} {TO_IR} -Xclang -fdeclare-opencl-builtins")
    uses = "".join(f"#define USES_{name} 1\n" for name in dict(overloads))
    builtins = clang(uses + '#include "host/builtins.cl"\n', "opencl-c-base.h", f"--target={target} {TO_IR}")
    called = set(re.findall(r"^declare .*?@(_Z\w+)", program, re.MULTILINE))
    assert len(called) == len(overloads)
    assert called - set(re.findall(r"^define (?!internal).*?@(\w+)", builtins, re.MULTILINE)) == set()
