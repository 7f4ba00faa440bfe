"""Each fragment under cl/ compiles alone, after only what it says that it expects. cl/common/base.h has the rules."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

import pytest

CL = Path(__file__).resolve().parents[2] / "cl"
FILES = sorted(path.relative_to(CL).as_posix() for path in CL.rglob("*") if path.suffix in (".h", ".cl"))
FRAGMENTS = sorted({name for file in FILES for name in re.findall(r'#include "(.*)"', (CL / file).read_text())})
PROGRAMS = [file for file in FILES if file not in FRAGMENTS]

FAMILIES = {"cpu": "-DVEC=8", "gpu": "-DGROUP=64"}
KEYS = ["-DKEY_BYTES=4 -DFLOAT_KEYS", "-DKEY_BYTES=8"]
TILES = ["-DITEM_ROWS=8 -DITEM_COLUMNS=4", "-DITEM_ROWS=4 -DITEM_COLUMNS=4 -DNO_LOCAL_MEMORY"]

# The host's other defines for the programs of a folder: enough sets of them to reach every fragment.
HOST_DEFINES = {
    "elementwise": ["-DTYPE_F16"],
    "histogram": KEYS,
    "matmul": TILES,
    "reduce": ["-DSUM -DTYPE_F32", "-DINDEXED -DTYPE_I16"],
    "softmax": ["-DTYPE_F32 -DGRADIENT=0"],
    "stats": KEYS,
    "svm": [TILES[0], f"{TILES[1]} -DWIDE_DOUBLE"],
}

pytestmark = pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")


def clang(source, options):
    command = ["clang", "-x", "cl", "-cl-std=CL1.2", "-Werror=undef", "-I.", *options.split(), "-"]
    return subprocess.run(command, input=source, cwd=CL, capture_output=True, text=True, check=False)


def folder_of(file):
    return file.split("/")[0]


@functools.cache
def builds():
    """Lists each build of each program as its folder, its family, the host's defines and the files that it reads."""
    found = []
    for program in PROGRAMS:
        for family in [name for name in FAMILIES if name in program] or FAMILIES:
            for others in HOST_DEFINES.get(folder_of(program), [""]):
                defines = f"{FAMILIES[family]} {others}"
                listed = clang(f'#include "{program}"\n', f"-MM {defines}")
                assert listed.returncode == 0, listed.stderr
                files = {Path(word).as_posix() for word in listed.stdout.split()}
                found.append((folder_of(program), family, defines, files))
    return found


def defines_for(fragment):
    """The builds of the fragment's own folder decide. A fragment of common/ takes one build of each family."""
    users = [(folder, family, defines) for folder, family, defines, files in builds() if fragment in files]
    own = {defines for folder, _, defines in users if folder == folder_of(fragment)}
    return sorted(own or {family: defines for _, family, defines in users}.values())


def expectations(fragment):
    """Gives the OpenCL C that the fragment's opening comment lists. A layout header also gets its integer types."""
    comment = (CL / fragment).read_text().split("*/")[0]
    if other := re.search(r"Expects the same as (\S+)\.", comment):
        return expectations(other[1])
    integer_types = '#include "common/base.h"\n' if "layout" in fragment else ""
    return integer_types + "".join(re.findall(r"^ \*   (.*\n)", comment.partition("Expects:\n")[2], re.MULTILINE))


def test_every_header_is_a_fragment():
    """The exception is what kiln-embed puts before an application's source."""
    assert [program for program in PROGRAMS if not program.endswith(".cl")] == ["host/prologue.h"]


@pytest.mark.parametrize("fragment", FRAGMENTS)
def test_a_fragment_compiles_alone(fragment):
    assert re.search(r"^#pragma once$|^#ifndef (\w+)\n#define \1$", (CL / fragment).read_text(), re.MULTILINE)
    all_defines = defines_for(fragment)
    assert all_defines, "no program reads it with the defines in HOST_DEFINES"
    for defines in all_defines:
        done = clang(f'{expectations(fragment)}#include "{fragment}"\n', f"-fsyntax-only {defines}")
        assert done.returncode == 0, f"{defines}\n{done.stderr}"


def test_a_template_does_not_compile_without_what_it_expects():
    assert clang('#include "common/transpose.h"\n', "-fsyntax-only -DVEC=8").returncode != 0


def test_kernels_stand_in_cl_files():
    kernel = re.compile(r"^(GROUP_KERNEL|(__)?kernel) ", re.MULTILINE)
    assert [file for file in FILES if file.endswith(".h") and kernel.search((CL / file).read_text())] == []


def test_a_program_that_reads_the_base_allows_spirv_itself():
    """A fragment cannot do it for the program, since the definition does not count inside an include guard."""
    for program in set(PROGRAMS) - {"host/builtins.cl"}:
        text = (CL / program).read_text()
        assert "#include" not in text or "\n#define KILN_ALLOW_SPIRV\n" in text, program
