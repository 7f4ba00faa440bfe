"""Usage, devices, the cache and the benchmark."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

SOFTMAX = ["run", "softmax", "x.npy", "-o", "y.npy"]


@pytest.fixture(autouse=True)
def small_input(kiln):
    np.save("x.npy", np.ones((2, 3), np.float32))


@pytest.mark.parametrize(
    "command",
    ["", "devices", "cache", "run", "find", "tune", "bench", "stats", "log", "log show", "log export"]
    + ["selftest", "svm", "svm train", "svm predict", "svm scale", "svm grid", "svm auto", "svm export"],
)
def test_help_has_an_example_and_an_unknown_option_is_bad_usage(kiln, refused, command):
    assert "example: kiln" in kiln(*command.split(), "--help", KILN_DEVICE="none").stdout
    refused("--frobnicate", *command.split(), "--frobnicate", status=2)


@pytest.mark.parametrize("command", ["train", "predict", "scale"])
def test_an_svm_command_is_also_a_program_whatever_it_is_called(kiln, monkeypatch, command):
    expected = kiln("svm", command, "--help").stdout
    Path("renamed").symlink_to(Path(os.environ["KILN_PROGRAM"]).with_name(f"kiln-svm-{command}"))
    monkeypatch.setenv("KILN_PROGRAM", "./renamed")
    assert kiln("--help").stdout == kiln("-h").stdout == expected
    assert kiln(status=2).stderr == expected  # LIBSVM's users get the options so


def test_devices_are_listed_and_can_be_chosen(kiln, refused):
    first = json.loads(kiln("devices", "--json").stdout)["devices"][0]
    assert kiln("devices").stdout.startswith(f"0: {first['name']}\n")
    refused(f"there is 0: {first['name']}", *SOFTMAX, "--device", "no such card")
    refused("switched off", *SOFTMAX, KILN_DEVICE="none")
    assert first["name"] in kiln(*SOFTMAX, "--device=0", KILN_LOG="info").stderr


@pytest.mark.parametrize("command", [["devices"], SOFTMAX])
def test_without_a_driver_or_a_loader_it_says_what_to_install(refused, tmp_path, command):
    (tmp_path / "empty").mkdir()
    refused("pocl-opencl-icd", *command, OCL_ICD_VENDORS=tmp_path / "empty")
    for name in ["libOpenCL.so", "libOpenCL.so.1"]:
        (tmp_path / "empty" / name).write_text("not a library")
    refused("ocl-icd-libopencl1", *command, LD_LIBRARY_PATH=tmp_path / "empty")


def test_the_cache_fills_heals_and_clears(kiln):
    cache = {"KILN_CACHE_DIR": "my cache", "KILN_LOG": "info"}
    assert "compiling" in kiln(*SOFTMAX, **cache).stderr
    assert "compiling" not in kiln(*SOFTMAX, **cache).stderr
    assert json.loads(kiln("cache", "info", "--json", **cache).stdout)["entries"] == 1

    (entry,) = Path("my cache").glob("*.program")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert "1 damaged" in kiln("cache", "verify", status=1, **cache).stdout
    assert "damaged" in kiln(*SOFTMAX, **cache).stderr
    np.testing.assert_allclose(np.load("y.npy"), 1 / 3, rtol=1e-5)
    assert "0 damaged" in kiln("cache", "verify", **cache).stdout
    assert "removed 1 entry" in kiln("cache", "clear", **cache).stdout
    assert not entry.exists()


def test_bench_gives_each_workloads_share_of_its_limit(kiln, refused):
    copy, largest = json.loads(kiln("bench", "max", "copy", "--json", "--repeat", 1).stdout)
    assert largest["rate"] == pytest.approx(3 * 4 * 2**24 / largest["time_ms"] / 1e6)
    assert largest["limit"] == "copy"
    assert copy["share"] == pytest.approx(1)
    refused('no workload "maxx"', "bench", "maxx", status=2)


def test_bench_trains_and_predicts_with_an_svm(kiln):
    text = kiln("bench", "svm-tall", "--repeat", 1, "-o", "times.json", "--save", ".", KILN_CACHE_DIR="off").stdout
    (entry,) = json.loads(Path("times.json").read_text())
    assert entry["accuracy"] > 0.99
    assert f"{entry['time_ms']:.1f} ms to train" in text
    assert np.load("svm-tall.values.npy").shape == (43500, entry["features"])
    assert list(np.unique(np.load("svm-tall.labels.npy"))) == list(range(7))


def test_bench_profiles_one_run_of_each_workload(kiln):
    entries = json.loads(kiln("bench", "copy", "read", "--json", "--repeat", 2, "--profile").stdout)
    launches = [[(kernel["kernel"], kernel["launches"]) for kernel in entry["kernels"]] for entry in entries]
    assert launches == [[("bench_copy", 1)], [("bench_read", 1)]]


@pytest.mark.parametrize("isolation", ["on", "off"])
def test_bench_checks_the_launches_behind_a_large_write(kiln, isolation):
    (entry,) = json.loads(kiln("bench", "write-async", "--json", "--repeat", 1, KILN_ISOLATION=isolation).stdout)
    assert entry["is_isolated"] == (isolation == "on")
    assert entry["call_ms"] <= entry["time_ms"]


def test_bench_fails_if_those_launches_read_wrongly(kiln, fake_driver):
    kiln("devices")
    done = kiln("bench", "write-async", "--device", "fake", FAKE_FAULTS="garbled", status=1)
    assert "FAILED: a launch read" in done.stdout


def test_bench_names_what_it_had_no_time_for(kiln):
    names = [line.split()[0] for line in kiln("bench", "--list").stdout.splitlines()]
    assert [entry["name"] for entry in json.loads(kiln("bench", "--list", "--json").stdout)] == names
    device = json.loads(kiln("bench", "copy", "--json", "--repeat", 1).stdout)[0]["device"]
    for kind in ["ops", "svm"]:
        expected = [name for name in names if name.startswith("svm-") == (kind == "svm")]
        entries = json.loads(kiln("bench", kind, "--seconds", 1e-9, "--json").stdout)
        assert entries == [{"name": name, "device": device, "skipped": "the time ran out"} for name in expected]


def test_bench_runs_the_large_workloads_only_if_asked(kiln):
    def listed(*names):
        return {entry["name"]: entry["group"] for entry in json.loads(kiln("bench", "--list", "--json", *names).stdout)}

    assert set(listed().values()) == {"ops", "svm"}
    assert listed("all") == listed() | listed("large", "layouts")
    assert listed("svm-mnist", "matmul-square") == {"matmul-square": "large", "svm-mnist": "large"}
    pairs = list(listed("layouts"))
    assert [name.replace("-under", "-over") for name in pairs[::2]] == pairs[1::2]


def test_bench_counts_the_bytes_of_a_thin_product(kiln):
    (entry,) = json.loads(kiln("bench", "matmul-vector", "--json", "--repeat", 1).stdout)
    assert entry["rate"] == pytest.approx(4 * 4097 * 4096 / entry["time_ms"] / 1e6)


def test_bench_names_a_wrong_file_of_fashion_mnist(kiln):
    Path("train-images-idx3-ubyte.gz").write_text("short")
    assert "holds 5 bytes" in kiln("bench", "svm-fashion60k", KILN_FASHION_DIR=".", status=1).stdout


def test_bench_goes_on_after_a_failure(kiln, fake_driver):
    kiln("devices")
    done = kiln("bench", "copy", "read", "--device", "fake", FAKE_FAULTS="full", status=1)
    assert done.stdout.count("FAILED") == 2
