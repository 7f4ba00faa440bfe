"""First starts that race, at full size."""

import os
import subprocess


def test_fifty_racing_first_opens_succeed():
    for letters in ["oo", "os", "ol", "ss", "osla"] * 10:
        subprocess.run([os.environ["KILN_STARTS"], "race", letters], check=True)


def test_24_first_starts_beside_8_busy_processes_share_one_test_and_succeed(tmp_path):
    folders = {"KILN_STATE_DIR": "state", "KILN_CACHE_DIR": "cache", "POCL_CACHE_DIR": "pocl"}
    env = dict(os.environ, KILN_LOG="info", **{name: str(tmp_path / folder) for name, folder in folders.items()})
    two_cores = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    command = [*two_cores, os.environ["KILN_STARTS"], "race", "o"]
    busy = [subprocess.Popen([*two_cores, "sh", "-c", "while :; do :; done"]) for _ in range(8)]
    try:
        starts = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) for _ in range(24)]
        logs = "".join(process.communicate(timeout=600)[1] for process in starts)
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert [process.returncode for process in starts] == [0] * 24, logs
    tests = [line for line in logs.splitlines() if "in the helper" in line]
    assert len(tests) == len(set(tests)), logs
