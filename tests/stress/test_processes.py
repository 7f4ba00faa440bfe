"""Many processes on one cache, and a real driver that cuts loops short."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


def run(*command, status=0, **variables):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=dict(os.environ, **variables))
    assert done.returncode == status, done.stderr
    return done


def test_sixteen_processes_share_a_cold_cache_while_some_are_killed(tmp_path):
    cache = tmp_path / "cache"
    command = [os.environ["KILN_APPLICATION"], "run", "shared", "600"]
    killer = ["env", f"LD_PRELOAD={os.environ['KILN_KILL_WRITER']}"]
    # A verdict on the driver holds for one LD_PRELOAD. Without it, a writer would come too late to miss the cache.
    for prefix in [[], killer]:
        run(*prefix, *command, KILN_CACHE_DIR="off")

    def start(number, prefix):
        env = dict(os.environ, KILN_CACHE_DIR=str(cache), POCL_CACHE_DIR=str(tmp_path / f"pocl-{number}"))
        return subprocess.Popen(prefix + command, stdout=subprocess.PIPE, text=True, env=env)

    # The first four die halfway through writing their entry, and two more at a seeded moment.
    processes = [start(number, killer if number < 4 else []) for number in range(16)]
    moments = random.Random(1)
    for process in processes[4:6]:
        time.sleep(moments.uniform(0.1, 2))
        process.kill()
    outputs = [process.communicate(timeout=600)[0] for process in processes]

    assert all(output.endswith("says 42\n") for output in outputs[6:])
    assert list(cache.glob("*.tmp")), "no writer was killed"
    report = json.loads(run(os.environ["KILN_PROGRAM"], "cache", "verify", "--json", KILN_CACHE_DIR=str(cache)).stdout)
    assert (report["entries"], report["damaged"]) == (1, 0)
    assert "says 42" in run(*command, KILN_CACHE_DIR=str(cache)).stdout


def test_a_full_disk_fails_no_call_and_leaves_no_file(tmp_path):
    full = {"LD_PRELOAD": os.environ["KILN_KILL_WRITER"], "WRITER_DISK_FULL": "1", "KILN_CACHE_DIR": str(tmp_path)}
    done = run(os.environ["KILN_APPLICATION"], "run", "", KILN_LOG="warn", **full)
    assert "says 42" in done.stdout
    assert "No space left" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/etc/OpenCL/vendors/rusticl.icd").exists(), reason="rusticl is not installed")
def test_on_rusticl_an_op_is_right_or_unsupported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    monkeypatch.setenv("OCL_ICD_VENDORS", "rusticl.icd")
    kiln = os.environ["KILN_PROGRAM"]
    (device,) = json.loads(run(kiln, "devices", "--json").stdout)["devices"]
    if not device["loop_cap"]:
        pytest.skip("this rusticl has no loop cap")
    assert 60000 < device["loop_cap"] < 70000
    assert "used only if it is named" in run(os.environ["KILN_APPLICATION"], "run", "", status=1).stdout
    monkeypatch.setenv("KILN_DEVICE", "llvmpipe")

    x = np.random.default_rng(1).standard_normal((3, 700000)).astype(np.float32)
    np.save("x.npy", x)
    np.save("t.npy", x.T)
    run(kiln, "run", "histogram", "x.npy", "--bins", 10, "--range", "-2,2", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), np.histogram(x, 10, (-2, 2))[0])
    stats = json.loads(run(kiln, "stats", "x.npy", "--json").stdout)
    assert (stats["min"], stats["max"], stats["histogram"]) == (
        x.min(),
        x.max(),
        list(np.histogram(x, stats["edges"])[0]),
    )
    assert (stats["edges"][0], stats["stdev"]) == (x.min(), pytest.approx(x.std(dtype=np.float64), rel=1e-5))
    run(kiln, "run", "softmax", "x.npy", "-o", "out.npy")
    terms = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(np.load("out.npy"), terms / terms.sum(1, keepdims=True), rtol=1e-5)
    run(kiln, "run", "reduce-sum", "t.npy", "--axis", 0, "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), x.sum(1, dtype=np.float64), atol=1e-3)
    run(kiln, "run", "argmax", "x.npy", "-o", "out.npy")
    assert np.load("out.npy") == x.argmax()
    np.save("row.npy", x[0])
    run(kiln, "run", "sub", "x.npy", "row.npy", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), x - x[0])
    for rows in (x, x.reshape(30, -1)):
        np.save("a.npy", rows)
        np.save("b.npy", rows.T)
        run(kiln, "run", "matmul", "a.npy", "b.npy", "-o", "out.npy")
        np.testing.assert_allclose(np.load("out.npy"), rows.astype(np.float64) @ rows.T, rtol=1e-5, atol=1e-2)
    Path("samples").write_text("1 1:1\n-1 1:2\n")
    assert "longer loops" in run(kiln, "svm", "train", "samples", status=1, KILN_KERNELS="cpu").stderr
    assert "longer loops" in run(kiln, "run", "softmax", "x.npy", "-o", "out.npy", status=1, KILN_KERNELS="cpu").stderr
