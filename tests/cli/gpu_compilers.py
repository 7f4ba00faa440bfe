"""The GPU compilers that `tools/check gpu-compilers` provides, and the list of the kernels that may spill on them."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from conftest import run_part

BRIEF = bool(os.environ.get("KILN_TEST_SMALL"))
EXCUSED = Path(__file__).with_name("gpu_spills.txt")


class Target(NamedTuple):
    name: str
    compiler: str
    has_double: bool = False
    variables: tuple = ()

    def __str__(self):
        return f"{self.name}-{self.compiler}"


TARGETS = [
    Target("radeonsi:navi33", "rusticl"),
    Target("mali:g610", "rusticl"),
    Target("amd:gfx1100", "comgr", has_double=True),
    Target("amd:gfx906", "clang", has_double=True, variables=(("KILN_COMGR", ""), ("KILN_LIBCLC", "/usr/lib/clc"))),
    Target("intel:tgllp", "ocloc", variables=(("KILN_OCLOC", "ocloc"),)),
    Target("nvidia:sm_90", "ptxas", has_double=True),
]
if not BRIEF:
    TARGETS += [Target("mali:g52", "rusticl"), Target("intel:bmg-g21", "ocloc", has_double=True)]


def check(target, *arguments, status=0):
    """Gives the builds. The time limit allows for the lowest priority on a busy machine."""
    options = ["--check-for", target.name, "--json", "--timeout", 3600]
    done = run_part("KILN_PROGRAM", "compile", *arguments, *options, status=status, **dict(target.variables))
    builds = json.loads(done.stdout)
    assert {build["compiler"] for build in builds} == {target.compiler}
    return builds


def words_of(build, kernel):
    defines = re.findall(r"-D(\S+)", build["options"])
    return [build["vendor"], build["chip"], build["program"], kernel["name"], *defines]


def is_excused(words):
    lines = [line.split() for line in EXCUSED.read_text().splitlines() if line and not line.startswith("#")]

    def holds(pattern):
        return any(re.fullmatch(pattern.removeprefix("!"), word) for word in words) != pattern.startswith("!")

    return any(all(map(holds, line)) for line in lines)


def spilling(builds):
    """Describes each kernel that has spills or scratch memory, and no excuse. When Intel's compiler spills much, it
    starts again with arrays in memory, and then reports only scratch."""
    return [
        f"{' '.join(words_of(build, kernel))}: {kernel['spills']} spills, {kernel['scratch']} bytes of scratch"
        for build in builds
        for kernel in build["kernels"]
        if (kernel["spills"] or kernel["scratch"]) and not is_excused(words_of(build, kernel))
    ]
