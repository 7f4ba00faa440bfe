"""Drivers that crash, hang or compute wrongly, installed beside a good one."""

import contextlib
import ctypes
import json
import os
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from applications import age_the_verdicts, application, start
from conftest import CRASHED, ISOLATED, run_program

BREAKER = "BREAKS_THE_COMPILER"
SHARED = ["cc", "-shared", "-fPIC"]


@pytest.fixture(autouse=True)
def drivers(fake_driver, monkeypatch):
    monkeypatch.setenv("KILN_LOG", "info")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash-listing", "crashed while listing its devices"),
        ("crash-opening", "crashed while running a test"),
        ("wrong", "wrong results"),
        ("layered", "emulated"),
    ],
)
def test_a_bad_driver_is_left_out_with_the_reason_and_the_other_works(kiln, fault, reason):
    listing = json.loads(kiln("devices", "--json", FAKE_FAULTS=fault).stdout)
    assert [device["platform"] for device in listing["devices"]] == ["Portable Computing Language"]
    assert [reason in entry["reason"] for entry in listing["rejected"]] == [True]
    output = application(fault)
    assert "Portable Computing Language says 42" in output
    assert "in the helper" not in output


def test_a_verdict_holds_until_the_driver_changes_or_it_is_damaged():
    assert "Portable Computing Language says" in application("crash-listing")
    assert "Portable Computing Language says" in application("")
    os.utime("fake.so", (1, 1))
    assert "Fake says 42" in application("")
    assert "in the helper" not in application("")
    for path in Path("state").glob("*.verdict"):
        path.write_text(path.read_text()[:-9])
    assert "in the helper" in application("")


@pytest.mark.probing
def test_a_hang_times_out_and_is_retried_later(kiln):
    assert "Portable Computing Language says" in application("", KILN_DEVICE="portable", KILN_STATE_DIR="off")
    assert "Portable Computing Language says 42" in application("hang-listing", "run", "", 4)
    assert "timed out" in kiln("devices").stdout
    age_the_verdicts()
    assert "Fake says 42" in application("")


@pytest.mark.probing
def test_a_device_that_is_full_or_hangs_in_the_test_is_passed_over_for_now():
    assert "Portable Computing Language says 42" in application("full")
    age_the_verdicts()
    assert "Portable Computing Language says 42" in application("hang-opening", "run", "", 2)
    age_the_verdicts()
    assert "Fake says 42" in application("")


@pytest.mark.parametrize(
    ("needs", "cause", "advice"),
    [
        ("OTHER_2", "version `OTHER_2' not found", "is installed but does not load"),
        ("GLIBCXX_9", "version `GLIBCXX_9' not found", "libstdc++ in LD_PRELOAD"),
    ],
)
def test_a_driver_that_does_not_load_in_this_process_is_rejected_with_the_cause(kiln, pocl, needs, cause, advice):
    """The application has loaded an older version of a library that the driver needs, and the helper has not. So
    the driver works only if it is isolated."""
    Path("part.c").write_text("void part(void) {}")
    Path("driver.c").write_text("void part(void); void driver(void) { part(); }")
    for folder, version in {"old": "OLD_1", "new": needs}.items():
        Path(folder).mkdir()
        Path("versions").write_text(version + " { part; };")
        run_program(*SHARED, "part.c", "-Wl,--version-script=versions,-soname=libpart.so", "-o", f"{folder}/libpart.so")
    rest = ["-Wl,--no-as-needed", f"{Path.cwd()}/fake.so", "-Lnew", "-lpart", f"-Wl,-rpath,{Path.cwd()}/new"]
    run_program(*SHARED, "driver.c", *rest, "-o", "driver.so")
    (pocl / "fake.icd").write_text(f"{Path.cwd()}/driver.so\n")
    assert "Fake says 42" in application("")

    Path("older.c").write_text("""#include <dlfcn.h>
        extern char *program_invocation_short_name;
        __attribute__((constructor)) static void load(void) {
            if (*program_invocation_short_name == 'a') dlopen("old/libpart.so", RTLD_NOW); }""")
    run_program(*SHARED, "older.c", "-ldl", "-o", "older.so")
    older = {"LD_PRELOAD": f"{Path.cwd()}/older.so", "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    assert "Fake says 42" in application("", KILN_ISOLATION="on", **older)
    older["KILN_ISOLATION"] = "off"
    output = application("", **older)
    assert "Portable Computing Language says 42" in output
    assert f"not using {Path.cwd()}/driver.so: its library cannot be loaded in this process" in output
    (pocl / "pocl.icd").unlink()
    message = application("", status=1, KILN_LOG="", **older)
    assert cause in message
    assert advice in message
    assert "install or update" not in message


def test_a_loader_with_a_folder_of_its_own_has_its_drivers_told_apart_and_stamped(pocl, monkeypatch):
    ctypes.CDLL("libOpenCL.so.1")
    loader = Path(re.search(r"/\S*/libOpenCL\.so\S*", Path("/proc/self/maps").read_text())[0]).read_bytes()
    if b"/etc/OpenCL/vendors" not in loader:
        pytest.skip("this machine's loader has a folder of its own")
    Path("libOpenCL.so.1").write_bytes(loader.replace(b"/etc/OpenCL/vendors", b"./my/OpenCL/vendors"))
    shutil.copytree(pocl, "my/OpenCL/vendors")
    monkeypatch.delenv("OCL_ICD_VENDORS")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()))
    assert "fake.so: it crashed while listing" in application("crash-listing")
    os.utime("fake.so", (1, 1))
    assert "Fake says 42" in application("")


def test_a_driver_that_does_not_describe_arguments_still_runs_and_caches():
    assert "compiled answer.cl" in application("no-arg-info")
    assert "loaded answer.cl" in application("no-arg-info")


def test_only_the_versioned_loader_is_needed(tmp_path):
    (tmp_path / "libOpenCL.so").write_text("not a library")
    assert "Fake says 42" in application("", LD_LIBRARY_PATH=str(tmp_path))


def test_a_driver_of_the_second_icd_interface_is_called_by_name():
    # This loader cannot call it, and crashes.
    assert "Fake says 42" in application("icd2")


@pytest.mark.parametrize("helper", ["off", "/no/such/helper", shutil.which("true")])
def test_without_a_working_helper_kiln_still_works_and_still_catches_wrong_results(helper):
    assert "Fake says 42" in application("", "background", "", KILN_HELPER=helper)
    os.utime("fake.so", (1, 1))
    assert "Portable Computing Language says 42" in application("wrong", KILN_HELPER=helper)


def test_a_driver_that_starts_crashing_does_so_only_once():
    assert "Fake says 42" in application("")
    assert ("SIGSEGV" in application("crash-opening", status=CRASHED)) == ISOLATED
    assert "Portable Computing Language says 42" in application("crash-opening")


def test_a_crash_in_the_compiler_does_not_recur():
    assert ("SIGSEGV" in application("crash-compiler", "run", BREAKER, status=CRASHED)) == ISOLATED
    for _ in range(2):
        assert "crashed while compiling" in application("crash-compiler", "run", BREAKER, status=1)
    assert "Fake says 42" in application("crash-compiler")


def test_an_op_that_tries_smaller_groups_does_not_crash_on_each(kiln):
    np.save("a.npy", np.ones(3, np.float32))
    driver = {"FAKE_FAULTS": "crash-compiler", "FAKE_BREAKER": "softmax", "KILN_DEVICE": "Fake", "KILN_KERNELS": "gpu"}
    first = kiln("run", "softmax", "a.npy", "-o", "b.npy", status=0 if ISOLATED else CRASHED, **driver).stderr
    assert first.count("error: Fake device was lost") == ISOLATED
    assert "crashed while compiling" in kiln("run", "softmax", "a.npy", "-o", "b.npy", status=1, **driver).stderr


def test_a_marker_counts_only_once_its_owner_is_dead_and_never_bans(monkeypatch):
    monkeypatch.setenv("KILN_ISOLATION", "off")
    application("")
    stuck = start("hang-compiler", "run", BREAKER)
    try:
        while "compiling" not in stuck.stdout.readline():
            assert stuck.poll() is None
        (marker,) = Path("state").glob("*.marker-*")
        assert "Fake says 42" in application("", "run", BREAKER, KILN_CACHE_DIR="off")
        assert marker.exists()
    finally:
        stuck.kill()
        stuck.communicate()
    assert "Fake says 42" in application("", "run", BREAKER)
    assert not list(Path("state").glob("*.marker-*"))


def test_a_background_build_survives_its_compiler_and_ends_with_the_context():
    assert "crashed while compiling" in application("crash-compiler", "background", BREAKER, status=1)
    assert "not ready" in application("hang-compiler", "close-early", BREAKER + "1", status=1)
    assert "timed out" in application("hang-compiler", "background", BREAKER + "2", 1, status=1)
    age_the_verdicts()
    assert "Fake says 42" in application("", "background", BREAKER + "2")


def test_exiting_with_a_context_open_ends_its_helper_too(tmp_path):
    def helpers():
        def is_ours(process):
            with contextlib.suppress(OSError):
                return str(tmp_path).encode() in (process / "environ").read_bytes()

        return list(filter(is_ours, Path("/proc").glob("[0-9]*")))

    assert "not ready" in application("hang-compiler", "never-close", BREAKER, status=1)
    deadline = time.monotonic() + 60
    while helpers():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_read_only_folders_fail_no_call_and_a_miss_is_explained():
    # Not even the administrator can create a file there.
    output = application("", KILN_CACHE_DIR="/proc", KILN_STATE_DIR="/proc", KILN_LOG="debug")
    assert "Fake says 42" in output
    assert "cache miss for answer.cl: no entry" in output
    assert "answer.cl is not cached: cannot write" in output


def test_small_limits_get_small_groups_or_a_clear_refusal(kiln, refused):
    x = np.random.default_rng(1).standard_normal((50, 700)).astype(np.float32)
    np.save("x.npy", x)
    np.save("big.npy", np.zeros(2**18 + 1, np.float32))
    kiln("run", "softmax", "x.npy", "-o", "y.npy", FAKE_DEVICE="small", KILN_KERNELS="gpu")
    np.testing.assert_allclose(np.load("y.npy"), np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)
    refused("over the limit of 1048576", "run", "softmax", "big.npy", "-o", "y.npy", FAKE_DEVICE="small")


def test_no_home_folder_is_no_obstacle(monkeypatch):
    for name in ["HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "KILN_CACHE_DIR", "KILN_STATE_DIR"]:
        monkeypatch.delenv(name, raising=False)
    assert "Fake says 42" in application("")
    assert "offers no device, as happens when it cannot write its cache" in application(
        "", status=1, POCL_CACHE_DIR="/dev/null/cache"
    )
