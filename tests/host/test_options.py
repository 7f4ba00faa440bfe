"""The build options that host code accepts."""

import os
import subprocess

import pytest


@pytest.mark.parametrize(
    ("options", "is_valid"),
    [
        ("-cl-std=CL1.1", True),
        ("-cl-std=CL3.0 -DNAME=-cl-std=x", True),
        ("-cl-std=", False),
        ("-cl-std=CL1.3", False),
        ("-cl-std=CL1.2 -cl-std=CL1.20", False),
    ],
)
def test_the_version_of_the_language_must_exist(tmp_path, options, is_valid):
    (tmp_path / "a.cl").write_text("kernel void a() {}\n")
    host = ["--host", "a.o", "--host-level", "baseline", "--host-options", options]
    command = [os.environ["KILN_EMBED"], "a.cl", "-o", "a.c", *host]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == (0 if is_valid else 1), done.stderr
    assert is_valid or f"have {options.split()[-1]}; the version must be" in done.stderr
