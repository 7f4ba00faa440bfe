"""Compiles OpenCL C with kiln-embed, and runs it at each instruction set that this processor has."""

import os
import platform
import subprocess
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
CL = HERE.parents[1] / "cl"
LEVEL_NAMES = ["baseline", "avx2", "avx512"]


def find_levels():
    cpu = Path("/proc/cpuinfo")
    flags = cpu.read_text().split() if cpu.exists() and platform.machine() == "x86_64" else []
    return LEVEL_NAMES[: 1 + ("avx2" in flags) + ("avx512vl" in flags)]


LEVELS = find_levels()


def run(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **settings)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


class HostCode:
    def __init__(self, folder, source):
        self.folder = folder
        (folder / "kernels.cl").write_text(source)
        levels = [word for level in LEVELS for word in ["--host-level", level, "--host-options", ""]]
        run(os.environ["KILN_EMBED"], "kernels.cl", "-o", "kernels.c", "--host", "kernels.o", *levels, cwd=folder)
        run("clang", "-I", CL, HERE / "runner.c", "kernels.o", "-lm", "-o", "runner", cwd=folder)

    def launch(self, level, kernel, items, *arrays):
        """Runs one group, updates the arrays in place, and gives what it printed."""
        files = [self.folder / f"argument{i}" for i in range(len(arrays))]
        for array, file in zip(arrays, files):
            array.tofile(file)
        printed = run(self.folder / "runner", LEVEL_NAMES.index(level), kernel, items, *files)
        for array, file in zip(arrays, files):
            array[...] = np.fromfile(file, array.dtype).reshape(array.shape)
        return printed
