"""Fixtures for testing the kiln program, which KILN_PROGRAM names, as its users run it."""

import contextlib
import ctypes
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

POCL = "libpocl.so.2"
SHARED_DATA = Path(__file__).resolve().parents[3] / "shared/data"
ON_HOST = os.environ.get("KILN_DEVICE") == "host"
ISOLATED = sys.platform == "linux" and os.environ.get("KILN_ISOLATION") != "off"
# The exit status of an application whose driver crashes, and which has no other device.
CRASHED = 1 if ISOLATED else -signal.SIGSEGV
# A signal is left to the test, which may have asked for it.
SANITIZER_REPORT = re.compile(r"ERROR: AddressSanitizer: (?!\w+ on unknown)|WARNING: ThreadSanitizer|: runtime error: ")

PR_SET_CHILD_SUBREAPER = 36
# The helpers that outlive a program then become this process's children.
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def pytest_configure(config):
    config.addinivalue_line("markers", "driver: it needs an OpenCL driver, and is left out of a run on the host device")
    config.addinivalue_line("markers", "probing: it is slow, and only about a driver's test, whatever the isolation")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A case needs a driver if it sets one up, or asks for the gpu family."""
    for item in items:
        family = item.callspec.params.get("family") if hasattr(item, "callspec") else None
        if "pocl" in item.fixturenames or family == "gpu":
            item.add_marker(pytest.mark.driver)


def wait_for_helpers():
    """Waits for the helpers that are still filling a cache."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if re.match(rf"\d+ \(kiln-helper\) . {os.getpid()} ", stat.read_text()):
                os.waitpid(int(stat.parent.name), 0)


def run_program(*command, status=0, stdin=subprocess.DEVNULL, **variables):
    """Runs a program, and checks its exit status."""
    env = dict(os.environ, **{name: str(value) for name, value in variables.items()})
    words = list(map(str, command))
    done = subprocess.run(words, stdin=stdin, capture_output=True, text=True, errors="replace", env=env, check=False)
    if env.get("KILN_CACHE_DIR") != "off":
        wait_for_helpers()
    assert done.returncode == status, done.stdout + done.stderr
    assert not SANITIZER_REPORT.search(done.stderr), done.stderr
    return done


def run_part(part, *arguments, **settings):
    """Runs the program that the variable `part` names."""
    return run_program(os.environ[part], *arguments, **settings)


@pytest.fixture
def kiln(tmp_path, monkeypatch):
    """Runs the program in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return functools.partial(run_part, "KILN_PROGRAM")


@pytest.fixture
def svm(kiln):
    """Runs `kiln svm`, and gives what it printed."""
    return lambda *arguments, **settings: kiln("svm", *arguments, **settings).stdout


@pytest.fixture(scope="session")
def libsvm():
    """Runs one of LIBSVM's programs, and gives what it printed."""
    if not shutil.which("svm-train"):
        pytest.skip("LIBSVM's svm-train is not installed")
    return lambda command, *arguments: run_program(f"svm-{command}", *arguments).stdout


@pytest.fixture
def svm_grid(kiln):
    """Runs LIBSVM's grid.py, with kiln-svm-train as its trainer."""
    script = shutil.which("svm-grid")
    if not script:
        pytest.skip("LIBSVM's svm-grid is not installed")
    trainer = Path(os.environ["KILN_PROGRAM"]).with_name("kiln-svm-train")
    return functools.partial(run_program, sys.executable, script, "-gnuplot", "null", "-svmtrain", trainer)


@pytest.fixture
def peak_megabytes(kiln):
    """Runs the program, and gives the most memory that it held."""

    def run(*arguments):
        measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True);"
        measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        units = int(run_program(sys.executable, "-c", measure, os.environ["KILN_PROGRAM"], *arguments).stdout)
        return units / (2**20 if sys.platform == "darwin" else 2**10)

    return run


@pytest.fixture
def embed(kiln):
    return functools.partial(run_part, "KILN_EMBED")


@pytest.fixture
def run_file(kiln):
    return functools.partial(run_part, "KILN_RUN_FILE", KILN_CACHE_DIR="off", KILN_LOG="info")


@pytest.fixture
def every_op(kiln):
    return functools.partial(run_part, "KILN_EVERY_OP", KILN_CACHE_DIR="off")


@pytest.fixture
def pocl(tmp_path, monkeypatch):
    """Leaves PoCL as the only driver, and gives the folder that says so."""
    try:
        ctypes.CDLL(POCL)
    except OSError:
        pytest.skip("this needs PoCL")
    vendors = tmp_path / "vendors"
    vendors.mkdir()
    (vendors / "pocl.icd").write_text(POCL)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(vendors))
    return vendors


@pytest.fixture
def fake_driver(pocl, tmp_path, monkeypatch):
    """Installs the fake driver. Its device is listed first, and PoCL's second. Kiln's cache and state start empty."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(os.environ["KILN_FAKE_DRIVER"], "fake.so")
    (pocl / "fake.icd").write_text(f"{tmp_path}/fake.so\n")
    for name, folder in {"KILN_STATE_DIR": "state", "KILN_CACHE_DIR": "cache"}.items():
        monkeypatch.setenv(name, str(tmp_path / folder))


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


@pytest.fixture(scope="session")
def data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
