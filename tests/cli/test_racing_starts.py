"""Starts that come at once, and tests of a driver that are held up through no fault of its own."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from applications import application, finish, offer, read_until, start, wait_for
from conftest import run_part


@pytest.fixture
def card(fake_driver, pocl, monkeypatch):
    """The fake driver is the only one."""
    (pocl / "pocl.icd").unlink()
    monkeypatch.setenv("KILN_LOG", "info")


@pytest.fixture
def gate(card):
    """Making a context takes until this file is removed."""
    path = Path("gate")
    path.touch()
    offer("name=Card;wait=gate")
    yield path
    path.unlink(missing_ok=True)


@pytest.mark.parametrize("letters", ["oo", "ss", "ll", "aa", "osla"])
def test_threads_that_make_the_first_start_together_all_succeed(letters):
    for _ in range(5):
        run_part("KILN_STARTS", "race", letters)


def test_threads_share_one_test(card):
    log = run_part("KILN_STARTS", "race", "oosl").stderr
    assert log.count("in the helper") == 2, "one lists the devices, and one runs the kernel"


def test_processes_share_one_test(gate):
    first = start("")
    read_until(first, "testing Card")
    others = [start("", POCL_CACHE_DIR=f"{Path.cwd()}/pocl-{number}") for number in range(2)]
    for other in others:
        assert "waiting for another start's test of Card" in other.stdout.readline()
    gate.unlink()
    rest = "".join(finish(process) for process in [first, *others])
    assert rest.count("in the helper") == rest.count("measuring Card in the helper") == 1
    assert {path.suffix for path in Path("state").iterdir()} == {".verdict"}


def test_a_start_that_waits_can_be_cancelled(gate):
    assert "waiting for another start's test of Card" in run_part("KILN_STARTS", "cancel").stdout


def test_a_start_that_waits_takes_over_from_one_that_dies(gate):
    first = start("")
    read_until(first, "testing Card")
    second = start("")
    read_until(second, "Card")
    first.kill()
    finish(first, -signal.SIGKILL)
    gate.unlink()
    assert "Fake says 42" in finish(second)


@pytest.mark.probing
def test_a_stopped_start_holds_up_no_other_and_does_not_time_out(gate):
    first = start("", "run", "", 9)
    read_until(first, "testing Card")
    wait_for(Path(f"/proc/{first.pid}/task/{first.pid}/children").read_text)
    first.send_signal(signal.SIGSTOP)
    try:
        second = start("")
        read_until(second, "testing Card")
        gate.unlink()
        assert "Fake says 42" in finish(second)
    finally:
        first.send_signal(signal.SIGCONT)
    assert "Fake says 42" in finish(first)


@pytest.mark.probing
def test_a_test_that_is_starved_is_not_hung(card):
    application("", KILN_STATE_DIR="off")  # fills PoCL's cache
    offer("name=Card;compute=1")
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    busy = [subprocess.Popen([*one_core, "sh", "-c", "while :; do :; done"]) for _ in range(7)]
    try:
        starved = start("", "run", "", 6, prefix=one_core)
        wait_for(lambda: len(list(Path("state").glob("*.verdict"))) == 2 or starved.poll() is not None)
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert "Fake says 42" in finish(starved)


@pytest.mark.parametrize("hang", ["wait=.", "compute=1000"])
@pytest.mark.probing
def test_a_test_that_sleeps_or_spins_for_ever_times_out(card, hang):
    offer(f"name=Card;{hang}")
    assert "Card: it timed out while running a test" in application("", "run", "", 2, status=1)
