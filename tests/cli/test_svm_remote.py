"""Two pocld servers on loopback. KILN_POCL_REMOTE names the folder that PoCL-Remote is installed in."""

import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
from svm_data import Samples, blobs, write_text

GRID = ["svm", "grid", "-log2c", "-1,3,2", "-log2g", "1,-5,-2", "classes"]
PORTS = [11000, 11010]
# No thread of the program then interrupts another, which PoCL-Remote 7.1 does not always survive: see docs/devices.md.
UNINTERRUPTED = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "chrt", "-f", "1"]


def await_server(port):
    listening = f"0100007F:{port:04X} 00000000:0000 0A"
    for _ in range(600):
        if listening in Path("/proc/net/tcp").read_text():
            return
        time.sleep(0.05)
    pytest.fail(f"pocld does not listen on port {port}")


@pytest.fixture
def prefix():
    if "KILN_POCL_REMOTE" not in os.environ:
        pytest.skip("this needs PoCL-Remote; run tools/check remote")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("pocld opens a port on every interface, so this needs a network namespace of its own")
    if subprocess.run([*UNINTERRUPTED, "true"], check=False).returncode != 0:
        pytest.skip("this needs the right to run at a real-time priority")
    return Path(os.environ["KILN_POCL_REMOTE"])


@pytest.fixture
def alone(prefix, kiln, pocl):
    """What a local device makes of the grid."""
    classes = blobs(200)
    write_text("classes", Samples(classes.x / 16, classes.y))
    return kiln(*GRID, "-out", "null").stdout


@pytest.fixture
def servers(prefix, alone, pocl, tmp_path, monkeypatch):
    # By its name alone, pocld would find the PoCL beside it, which has no device of its own.
    loaded = Path("/proc/self/maps").read_text().split()
    (pocl / "pocl.icd").write_text(next(word for word in loaded if "/libpocl.so" in word))
    started = []
    for i, port in enumerate(PORTS):
        own = dict(os.environ, POCL_CACHE_DIR=f"{os.environ.get('POCL_CACHE_DIR', tmp_path)}/server-{i}")
        started.append(subprocess.Popen([prefix / "bin/pocld", "-a", "127.0.0.1", "-p", str(port)], env=own))
    for i, port in enumerate(PORTS):
        await_server(port)
        monkeypatch.setenv(f"POCL_REMOTE{i}_PARAMETERS", f"127.0.0.1:{port}/0")
    monkeypatch.setenv("POCL_DEVICES", "remote remote")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(prefix / "etc/OpenCL/vendors"))
    monkeypatch.setenv("KILN_STATE_DIR", str(tmp_path / "state"))
    yield started
    for server in started:
        server.kill()
        server.wait()


def start(*arguments, stdin=subprocess.DEVNULL, **variables):
    command = [*UNINTERRUPTED, os.environ["KILN_PROGRAM"], *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, stdin=stdin, env=dict(os.environ, **variables), **pipes)


def test_a_grid_over_two_servers_is_that_of_one_device(servers, alone):
    output, messages = start(*GRID, "--device", "all", KILN_LOG="info").communicate(timeout=300)
    assert messages.count("kiln info: opened") == 2, messages
    assert "going on without" not in messages
    assert output == alone


def test_data_on_standard_input_is_kept_from_the_driver(servers):
    with Path("classes").open() as data:
        program = start("svm", "train", "-", "model", stdin=data)
        assert "PoCL-Remote 7.1 would read standard input" in program.communicate(timeout=300)[1]
    assert program.returncode == 1


def test_a_killed_server_leaves_the_program_waiting_with_nothing_written(servers):
    """If a later PoCL-Remote reports the loss, this fails, and docs/devices.md can drop its warning."""
    program = start(*GRID, "--device", "all", KILN_LOG="info")
    try:
        at_work = (line for line in program.stderr if "loaded svm/" in line or "compiled svm/" in line)
        assert next(at_work)
        assert next(at_work)
        servers[1].kill()
        for thread in Path(f"/proc/{program.pid}/task").iterdir():
            os.sched_setscheduler(int(thread.name), os.SCHED_OTHER, os.sched_param(0))
        with pytest.raises(subprocess.TimeoutExpired):
            program.wait(10)
    finally:
        program.terminate()
    assert program.communicate(timeout=60)[0] == ""
    assert not Path("classes.out").exists()
