"""Two pocld servers on loopback. KILN_POCL_REMOTE names the folder that PoCL-Remote is installed in."""

import os
import re
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from svm_data import Samples, blobs, write_text

GRID = ["svm", "grid", "-log2c", "-1,3,2", "-log2g", "1,-5,-2", "classes"]
PORTS = [11000, 11010]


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
        own["POCLD_ALLOW_CLIENT_RECONNECT"] = "1"  # Otherwise a server may hang as a client leaves.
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
    command = [os.environ["KILN_PROGRAM"], *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, stdin=stdin, env=dict(os.environ, **variables), **pipes)


def test_a_grid_over_two_servers_is_that_of_one_device(servers, alone):
    output, messages = start(*GRID, "--device", "all", KILN_LOG="info").communicate(timeout=300)
    assert messages.count("kiln info: opened") == 2, messages
    assert "going on without" not in messages
    assert output == alone


def test_data_on_standard_input_does_not_reach_the_driver(servers, alone):
    with Path("classes").open() as data:
        output, messages = start(*GRID[:-1], "-", "--device", "0", stdin=data).communicate(timeout=300)
    assert output == alone, messages


def test_in_process_the_driver_is_rejected_if_it_could_read_standard_input(servers):
    program = start(*GRID, KILN_ISOLATION="off")
    assert "PoCL-Remote 7.1 would read standard input" in program.communicate(timeout=300)[1]
    assert program.returncode == 1


def search_and_kill(servers, **variables):
    """Kills the servers once two devices are at work. It gives the exit status, the output and the later messages."""
    with start(*GRID, "--device", "0,1", KILN_LOG="info", KILN_ANSWER_SECONDS="10", **variables) as program:
        watchdog = threading.Timer(300, program.kill)
        watchdog.start()
        at_work = (line for line in program.stderr if "loaded svm/" in line or "compiled svm/" in line)
        if next(at_work, None) and next(at_work, None):
            for server in servers:
                server.kill()
        messages, output = program.stderr.read(), program.stdout.read()
        watchdog.cancel()
    return program.returncode, output, messages


@pytest.mark.parametrize("killed", [0, 1])
def test_a_search_ends_when_one_server_is_killed(servers, alone, killed):
    """The driver's process of the other device often stalls too, and then the host takes over."""
    status, output, messages = search_and_kill([servers[killed]], KILN_HOST="")
    assert (status, output) == (0, alone), messages
    assert messages.count("going on without") == 1


def test_a_search_ends_on_the_host_when_both_servers_are_killed(servers, alone):
    status, output, messages = search_and_kill(servers, KILN_HOST="")
    assert (status, output) == (0, alone), messages
    assert re.search("were lost, so .* takes over", messages)


def test_without_the_host_it_then_fails_with_nothing_written(servers):
    status, output, messages = search_and_kill(servers)
    assert (status, output) == (1, ""), messages
    assert "were lost, and no device is left to take over" in messages
    assert not Path("classes.out").exists()
