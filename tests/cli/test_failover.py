"""The program finishes its job on the next device after a loss, and says so."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import POCL, run_part
from svm_data import Samples, blobs, write_text

FAKE = "Fake device"
GRID = "svm grid -log2c -1,3,2 -log2g 1,-5,-2 classes"
SOFTMAX = "run softmax x.npy -o out"
CONV = "run conv2d images.npy filters.npy -o out"
JOBS = [
    SOFTMAX,
    f"{CONV} --bias bias.npy",
    "run histogram x.npy --bins 7 --range -1,1 --edges edges -o out",
    "stats x.npy",
    "svm train -b 1 classes out",
    "svm train -v 3 classes",
    f"{GRID} --svg picture -out out",
    "svm auto classes out",
]


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    """Gives folders of drivers, and a state with their verdicts from when they were sound."""
    root = tmp_path_factory.mktemp("drivers")
    fake = os.environ["KILN_FAKE_DRIVER"]
    for name, drivers in {"fake": [fake], "both": [fake, POCL]}.items():
        (root / name).mkdir()
        for i, driver in enumerate(drivers):
            (root / name / f"{i}.icd").write_text(driver)
        listing = run_part("KILN_PROGRAM", "devices", OCL_ICD_VENDORS=root / name, KILN_STATE_DIR=root / "state")
        assert FAKE in listing.stdout
    return root


@pytest.fixture(autouse=True)
def machine(pocl, probed, kiln, tmp_path, monkeypatch):
    """The fake device is named, and the only other one is the host device."""
    shutil.copytree(probed / "state", "state")
    monkeypatch.setenv("KILN_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(probed / "fake"))
    monkeypatch.setenv("KILN_DEVICE", "fake")
    monkeypatch.delenv("KILN_HOST", raising=False)
    random = np.random.default_rng(1)
    for name, shape in {"x": (5, 33), "images": (1, 3, 7, 9), "filters": (2, 3, 3, 3), "bias": (2,)}.items():
        np.save(name, random.normal(size=shape).astype(np.float32))
    classes = blobs(120)
    write_text("classes", Samples(classes.x / 16, classes.y))


def outcome(kiln, job, *options, **variables):
    """Gives what the job printed and wrote, its other messages, and the lines that tell of a takeover."""
    done = kiln(*job.split(), *options, **variables)
    files = {}
    for path in filter(Path.exists, map(Path, ["out", "edges", "picture"])):
        files[path.name] = path.read_bytes()
        path.unlink()
    lines = done.stderr.splitlines()
    takeovers = [line for line in lines if " takes over: " in line]
    return (done.stdout, files, [line for line in lines if line not in takeovers]), takeovers


def on_host(kiln, job):
    result, takeovers = outcome(kiln, job, "--device", "host")
    assert takeovers == []
    return result


def name_of(kiln, device, **variables):
    listed = json.loads(kiln("devices", "--json", **variables).stdout)["devices"]
    return next(entry["name"] for entry in listed if device in (entry["id"], entry["platform"]))


def traced_launches():
    """The context that is closed last writes the trace."""
    return sum(event["cat"] == "launch" for event in json.loads(Path("trace.json").read_text()))


def launches_of(kiln, job, *options):
    outcome(kiln, job, *options, KILN_TRACE="trace.json")
    return traced_launches()


@pytest.mark.parametrize("job", JOBS)
def test_the_host_finishes_the_job(kiln, job):
    result, (takeover,) = outcome(kiln, job, FAKE_LAST_LAUNCH=0)
    assert result == on_host(kiln, job)
    host = re.escape(name_of(kiln, "host"))
    assert re.fullmatch(rf"kiln: warning: {FAKE} was lost, so {host} takes over: .*{FAKE} (is|was) lost.*", takeover)


@pytest.mark.parametrize(
    ("fault", "cause"), [("crash-launching", "SIGSEGV"), ("hang-launching", "did not answer for 1 s")]
)
@pytest.mark.parametrize("job", [SOFTMAX, GRID])
def test_the_host_finishes_the_job_of_a_driver_that_crashes_or_hangs(kiln, job, fault, cause):
    limit = {"KILN_ANSWER_SECONDS": 1} if fault == "hang-launching" else {}
    result, (takeover,) = outcome(kiln, job, KILN_ISOLATION="on", FAKE_FAULTS=fault, FAKE_LAST_LAUNCH=0, **limit)
    assert result == on_host(kiln, job)
    assert f"{FAKE} was lost, so " in takeover
    assert cause in takeover


def drivers_of(program):
    """Gives the ids of the program's children that hold a driver."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            is_child = re.match(rf"\d+ \(kiln-helper\) . {program.pid} ", stat.read_text())
            if is_child and b"--drive" in stat.with_name("cmdline").read_bytes():
                found.append(int(stat.parent.name))
    return found


def test_the_host_finishes_the_job_of_a_driver_that_is_killed(kiln):
    """The driver never ends its fourth launch, so the job cannot be over before the signal."""
    stuck = {"KILN_ISOLATION": "on", "KILN_LOG": "info", "FAKE_FAULTS": "hang-launching", "FAKE_LAST_LAUNCH": "3"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([os.environ["KILN_PROGRAM"], *GRID.split()], env=os.environ | stuck, **pipes) as program:
        assert next(line for line in program.stderr if "svm/" in line)
        (driver,) = drivers_of(program)
        os.kill(driver, signal.SIGKILL)
        messages, printed = program.stderr.read(), program.stdout.read()
    assert program.returncode == 0, messages
    assert re.search(rf"{FAKE} was lost, so .* takes over: .*SIGKILL", messages)
    assert printed == on_host(kiln, GRID)[0]


def test_a_prediction_from_a_pipe_to_a_pipe_is_read_and_written_once(kiln):
    kiln("svm", "train", "--device", "host", "classes", "model")
    with subprocess.Popen(["cat", "classes"], stdout=subprocess.PIPE) as source:
        result, takeovers = outcome(kiln, "svm predict - model /dev/stdout", stdin=source.stdout, FAKE_LAST_LAUNCH=0)
    assert len(takeovers) == 1
    assert result == on_host(kiln, "svm predict classes model /dev/stdout")


def test_an_array_from_a_pipe_is_read_once(kiln):
    with subprocess.Popen(["cat", "x.npy"], stdout=subprocess.PIPE) as source:
        result, takeovers = outcome(kiln, "run softmax /dev/stdin -o out", stdin=source.stdout, FAKE_LAST_LAUNCH=0)
    assert len(takeovers) == 1
    assert result == on_host(kiln, SOFTMAX)


def test_repeated_runs_are_reported_once(kiln):
    (_, files, messages), takeovers = outcome(kiln, CONV, "--repeat", 9, FAKE_LAST_LAUNCH=4)
    assert files == on_host(kiln, CONV)[1]
    assert len(takeovers) == 1
    assert [("of workspace" in line, "fastest of 9" in line) for line in messages] == [(True, False), (False, True)]


def test_another_driver_comes_before_the_host(kiln, probed):
    both = {"OCL_ICD_VENDORS": probed / "both"}
    result, (takeover,) = outcome(kiln, SOFTMAX, "--device", "fake", FAKE_LAST_LAUNCH=0, **both)
    assert f"so {name_of(kiln, 'Portable Computing Language', **both)} takes over" in takeover
    assert result == outcome(kiln, SOFTMAX, "--device", "portable", **both)[0]


@pytest.mark.parametrize("job", [SOFTMAX, "stats x.npy", "svm train classes out", GRID])
def test_with_no_device_left_it_fails_with_the_cause_and_writes_nothing(refused, job):
    words = f"kiln: {FAKE} was lost, and no device is left to take over: "
    refused(words, *job.split(), FAKE_LAST_LAUNCH=0, KILN_HOST="off")


def test_a_failure_that_is_no_loss_stays_on_its_device(kiln):
    done = kiln(*CONV.split(), "--algo", "clblast", KILN_CLBLAST_PATH="missing", status=1)
    assert "clblast does not apply" in done.stderr
    assert "takes over" not in done.stderr


def test_the_gpu_family_does_not_keep_the_job_from_the_host(kiln):
    assert outcome(kiln, SOFTMAX, FAKE_LAST_LAUNCH=0, KILN_KERNELS="gpu")[0] == on_host(kiln, SOFTMAX)


def test_an_algorithm_that_the_next_device_lacks_is_replaced(kiln):
    if "is not loaded" in kiln(*CONV.split(), "--clblast").stderr:
        pytest.skip("CLBlast is not installed")
    (_, files, messages), takeovers = outcome(kiln, CONV, "--algo", "clblast", FAKE_LAST_LAUNCH=0)
    assert len(takeovers) == 1
    assert "going on without --algo" in messages[-1]
    assert files == on_host(kiln, CONV)[1]


def test_a_search_keeps_the_gammas_that_were_finished(kiln):
    everything = launches_of(kiln, GRID, "--device", "host")
    late = launches_of(kiln, GRID) - 2
    result, takeovers = outcome(kiln, GRID, FAKE_LAST_LAUNCH=late, KILN_TRACE="trace.json")
    assert 0 < traced_launches() < everything / 2
    assert len(takeovers) == 1
    assert result == on_host(kiln, GRID)


def test_auto_keeps_its_model_if_the_device_is_lost_in_the_last_prediction(kiln):
    job = "svm auto classes out"
    result, takeovers = outcome(kiln, job, FAKE_LAST_LAUNCH=launches_of(kiln, job) - 1)
    assert len(takeovers) == 1
    assert result == outcome(kiln, job)[0]


def test_a_log_gets_a_second_run(kiln):
    job = "svm train classes out --log-dir"
    result, takeovers = outcome(kiln, job, "log", FAKE_LAST_LAUNCH=launches_of(kiln, job, "counted") - 1)
    assert len(takeovers) == 1
    assert result == on_host(kiln, f"{job} plain")
    runs, plain = (json.loads(kiln("log", "show", name, "--json").stdout) for name in ["log", "plain"])
    assert len({record["run_id"] for record in runs}) == 2
    last = [record for record in runs if record["run_id"] == runs[-1]["run_id"]]
    assert [record["score"] for record in last] == [record["score"] for record in plain]


def test_the_host_takes_over_when_every_device_of_a_set_is_lost(kiln):
    Path("drivers").mkdir()
    for name in ["One", "Two"]:
        shutil.copy(os.environ["KILN_FAKE_DRIVER"], f"{name}.so")
        Path(f"{name}.so.cards").write_text(f"platform={name};name=Card {name};\n")
        Path(f"drivers/{name}.icd").write_text(str(Path(f"{name}.so").resolve()))
    cards = {"OCL_ICD_VENDORS": Path("drivers").resolve(), "KILN_KERNELS": "cpu"}
    kiln("devices", **cards)
    result, (takeover,) = outcome(kiln, GRID, "--device", "two,one", FAKE_LAST_LAUNCH=1, **cards)
    assert "Card Two and Card One were lost, so " in takeover
    assert result[:2] == on_host(kiln, GRID)[:2]


def test_a_device_that_computes_wrongly_leaves_its_share_to_the_others(kiln):
    job = "svm train classes out"
    (*result, messages), takeovers = outcome(kiln, job, "--device", "fake,host", FAKE_FAULTS="blank-maps")
    assert tuple(result) == on_host(kiln, job)[:2]
    assert takeovers == []
    # The host may have overtaken the faulty device before that had a result.
    assert [line for line in messages if not re.search(f"going on without {FAKE}.*computes wrongly", line)] == []


@pytest.mark.parametrize("job", ["find conv2d images.npy filters.npy", "bench softmax --repeat 1"])
def test_a_command_about_one_device_reports_its_loss(kiln, job):
    done = kiln(*job.split(), FAKE_LAST_LAUNCH=0, status=1)
    assert re.search(f"{FAKE} (is|was) lost", done.stdout + done.stderr)
    assert "take" not in done.stderr
