"""Fixtures for testing the kiln program, which KILN_PROGRAM names, as its users run it."""

import os
import subprocess
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared/data"


@pytest.fixture
def kiln(tmp_path, monkeypatch):
    """Runs the program in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, **variables):
        command = [os.environ["KILN_PROGRAM"], *map(str, arguments)]
        env = dict(os.environ, **{name: str(value) for name, value in variables.items()})
        done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def refused(kiln, tmp_path):
    """The command must fail with these words, and leave the folder as it was."""

    def contents():
        return {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}

    def run(words, *arguments, status=1, **variables):
        before = contents()
        assert words in kiln(*arguments, status=status, **variables).stderr
        assert contents() == before

    return run


@pytest.fixture
def data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
