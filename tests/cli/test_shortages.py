"""A shortage is never held against a driver or a program, and the message names it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from applications import after, age_the_verdicts, application, offer, with_own_mounts
from conftest import CRASHED, ISOLATED, run_program

LIMITS = [
    ("-f 8", "limited to 8192 bytes a file"),
    ("-n 8", "limited to 8 open files"),
    ("-n 9", "limited to 9 open files"),
    ("-v 350000", "limited to 341 MiB of address space"),
]


@pytest.fixture(autouse=True)
def one_driver(fake_driver, pocl):
    (pocl / "pocl.icd").unlink()


@pytest.fixture
def cold(tmp_path, monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "pocl"))


def ulimit(option):
    if option.startswith("-v") and b"san.so" in Path(os.environ["KILN_APPLICATION"]).read_bytes():
        pytest.skip("a sanitizer needs terabytes of address space")
    # Each of PoCL's threads takes address space, and there is one for each core.
    return after(f"ulimit {option}; export POCL_MAX_PTHREAD_COUNT=2")


def full_disk(free_kib):
    Path("small").mkdir()
    return with_own_mounts(f"mount -t tmpfs -o size={free_kib + 4}k none small; head -c 4096 /dev/zero >small/filler")


def assert_only_this_start_fails(cause, *arguments, **settings):
    output = application("", *arguments, status=1, **settings)
    assert cause in output
    assert "install" not in output
    assert "at fault" not in output


@pytest.mark.parametrize(("option", "cause"), LIMITS)
@pytest.mark.probing
def test_a_limit_is_not_held_against_a_driver(cold, option, cause):
    assert_only_this_start_fails(cause, prefix=ulimit(option))
    assert "Fake says 42" in application("")


@pytest.mark.probing
def test_a_limit_on_cpu_time_is_not_held_against_a_driver():
    offer("compute=3")
    assert_only_this_start_fails("limited to 2 s of CPU time", prefix=ulimit("-t 2"))
    offer("name=Fake device")
    assert "Fake says 42" in application("")


@pytest.mark.parametrize(
    ("option", "cause", "mode"), [(*LIMITS[0], "run"), (*LIMITS[0], "background"), (*LIMITS[3], "run")]
)
def test_a_limit_is_not_held_against_a_program(cold, option, cause, mode):
    application("", "run", "another")
    assert_only_this_start_fails(cause, mode, "*/ constant int own = 1; /*", prefix=ulimit(option))
    assert "Fake says 42" in application("", mode, "*/ constant int own = 1; /*")


def test_a_start_that_needs_no_compiler_works_under_a_limit():
    application("")
    # Starting the driver's process takes three pairs of sockets.
    assert "Fake says 42" in application("", prefix=ulimit("-n 14" if ISOLATED else "-n 8"))


@pytest.mark.parametrize("what", ["driver", "program"])
def test_a_full_disk_is_not_held_against_a_driver_or_a_program(what):
    if what == "program":
        application("", "run", "another")
    small = {"prefix": full_disk(100), "POCL_CACHE_DIR": f"{Path.cwd()}/small/pocl"}
    assert_only_this_start_fails("small/pocl has only", "background", "", **small)
    assert "Fake says 42" in application("", "background", "")


@pytest.mark.parametrize("variable", ["KILN_STATE_DIR", "KILN_CACHE_DIR", "TMPDIR"])
def test_a_full_disk_that_the_driver_does_not_need_fails_no_call(variable):
    assert "Fake says 42" in application("", prefix=full_disk(0), **{variable: f"{Path.cwd()}/small"})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("killed", "runs out of memory"),
        ("abort=IO failure on output stream: No space left on device", "a disk is full"),
        ("abort=pthread_create: Resource temporarily unavailable", "no more threads"),
    ],
)
@pytest.mark.probing
def test_a_shortage_that_is_over_by_the_time_kiln_looks_is_not_held_against_a_driver(fault, cause):
    offer(f"name=Card;{fault}")
    assert_only_this_start_fails(cause)
    offer("name=Card")
    assert "Fake says 42" in application("")


def test_a_device_that_another_program_has_filled_is_used_once_it_has_room():
    assert "install" not in application("full", status=1)
    assert "Fake says 42" in application("")


def test_a_crash_under_an_ample_limit_is_remembered_only_under_that_limit():
    limited = {"prefix": ulimit("-f 1000000"), "status": 1}
    assert "crashed" in application("crash-opening", **limited)
    assert "under this process's limits" in application("", **limited)
    assert "Fake says 42" in application("")


@pytest.mark.probing
def test_a_real_crash_is_quoted_and_tried_again_at_growing_intervals():
    offer("name=Card;abort=assertion failed")
    for minutes in [16, 64, 256]:
        assert 'crashed while running a test ("assertion failed")' in application("", status=1)
        age_the_verdicts(60 * (minutes - 8))
        assert "in the helper" not in application("", status=1, KILN_LOG="info")
        age_the_verdicts(60 * 8)
    offer("name=Card")
    assert "Fake says 42" in application("")


def test_a_program_that_crashed_is_tried_again_in_the_helper_also_after_release_1_0():
    breaker = ["run", "BREAKS_THE_COMPILER"]
    application("crash-compiler", *breaker, status=CRASHED)
    application("crash-compiler", *breaker, status=1)
    for path in Path("state").glob("*.verdict"):
        path.write_text(path.read_text().replace("attempts 1", "attempts 0"))
    age_the_verdicts()
    assert "crashed while compiling" in application("crash-compiler", *breaker, status=1)
    age_the_verdicts()
    assert "Fake says 42" in application("", *breaker)


def test_a_cache_entry_over_the_limit_on_files_is_a_warning():
    # Each of PoCL's own files holds the table once, and the binary holds it for each kernel.
    kernels = [f"kernel void {name}(global int *out) {{ *out = table[get_global_id(0)]; }}" for name in ["answer", "b"]]
    Path("large.cl").write_text("\n".join(["constant int table[1 << 19] = {42};", *kernels]))
    done = run_program(*ulimit("-f 3000"), os.environ["KILN_RUN_FILE"], "large.cl", "", KILN_LOG="warn")
    assert done.stdout == "42 compiled\n"
    assert "is not cached: cannot write" in done.stderr
    assert "File too large" in done.stderr
    assert not list(Path("cache").iterdir())


@pytest.mark.parametrize("log", ["", "2>log"])
def test_a_verdict_a_trace_and_a_log_over_the_limit_on_files_end_no_application(log):
    command = [*after(f"ulimit -f 0; exec {log}"), os.environ["KILN_STARTS"], "race", "o"]
    offer("name=Card")
    done = run_program(*command, status=1, KILN_LOG="info", KILN_TRACE="trace.json")
    assert "limited to 0 bytes a file" in done.stdout
    application("")
    done = run_program(*command, KILN_LOG="info", KILN_TRACE="trace.json")
    assert log or "cannot write trace.json: File too large" in done.stderr
    assert not list(Path().glob("trace*")) + list(Path("state").glob("*.tmp"))


@pytest.mark.parametrize("output", ["file", "standard output"])
def test_the_program_reports_an_output_over_the_limit_on_files(kiln, output):
    np.savetxt("rows", np.arange(2000), "1 1:%d")
    options = ["-s", "ranges"] if output == "file" else []
    command = [*ulimit("-f 0"), os.environ["KILN_PROGRAM"], "svm", "scale", *options, "rows"]
    with open("scaled", "w") as scaled:
        done = subprocess.run(command, stdout=scaled, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert not list(Path().glob("ranges*"))
