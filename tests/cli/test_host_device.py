"""The program and an application on a machine that has no OpenCL driver."""

import json
from pathlib import Path

import numpy as np
import pytest
from applications import application
from conftest import run_part

SOFTMAX = ["run", "softmax", "x.npy", "-o", "y.npy"]


@pytest.fixture(autouse=True)
def no_driver(kiln, tmp_path, monkeypatch):
    np.save("x.npy", np.ones((2, 4), np.float32))
    Path("vendors").mkdir()
    monkeypatch.delenv("KILN_DEVICE", raising=False)
    for name, folder in {"OCL_ICD_VENDORS": "vendors", "KILN_STATE_DIR": "state", "KILN_CACHE_DIR": "cache"}.items():
        monkeypatch.setenv(name, str(tmp_path / folder))


def test_the_host_is_listed_with_what_to_install(kiln):
    listing = json.loads(kiln("devices", "--json").stdout)
    (host,) = listing["devices"]
    assert (host["id"], host["kind"], host["has_compiler"]) == ("host", "CPU", False)
    assert "pocl-opencl-icd" in listing["advice"]
    assert f"only the host device is usable, because {listing['advice']}\n" in kiln("devices").stdout


def test_without_a_loader_the_advice_names_it(kiln):
    for name in ["libOpenCL.so", "libOpenCL.so.1"]:
        Path("vendors", name).write_text("not a library")
    assert "ocl-icd-libopencl1" in kiln("devices", LD_LIBRARY_PATH="vendors").stdout
    assert "ocl-icd-libopencl1" in application("", status=1, LD_LIBRARY_PATH="vendors")


@pytest.mark.parametrize("device", [[], *(["--device", name] for name in ["host", "HOST", "cpu", "0"])])
def test_an_op_runs_with_nothing_said(kiln, device):
    assert kiln(*SOFTMAX, *device).stderr == ""
    np.testing.assert_allclose(np.load("y.npy"), 0.25, rtol=1e-6)


def test_naming_the_host_needs_no_helper_and_no_folder(kiln):
    assert kiln(*SOFTMAX, KILN_DEVICE="host", KILN_HELPER="/no/such/helper").stderr == ""
    assert kiln("selftest", "max", "--types", "u8", "--device", "host", KILN_HELPER="/no/such/helper").stderr == ""
    assert {path.name for path in Path().iterdir()} == {"vendors", "x.npy", "y.npy"}


def test_the_defaults_open_it_and_a_program_without_host_code_says_what_to_install():
    run_part("KILN_STARTS", "race", "oss")
    output = application("", status=1)
    assert output.startswith("no device: ")
    assert "answer.cl" in output
    assert "pocl-opencl-icd" in output


@pytest.mark.parametrize("device", [[], ["--device", "all"]])
def test_compiling_needs_a_driver(refused, device):
    Path("a.cl").write_text("kernel void k(global int *x) { *x = 1; }")
    refused("pocl-opencl-icd", "compile", "a.cl", "-o", "a.kiln", *device)
    refused("the host device has no compiler", "compile", "a.cl", "-o", "a.kiln", "--device", "host")


def test_what_rules_the_host_out_gets_no_device(refused):
    refused("pocl-opencl-icd", *SOFTMAX, "--device", "gpu")
    refused('no device matches "1"; there is 0: ', *SOFTMAX, "--device", "1")
    refused('no device matches "t"', *SOFTMAX, "--device", "t")
    refused("switched off", *SOFTMAX, "--device", "host", KILN_DEVICE="none")
    refused("pocl-opencl-icd", *SOFTMAX, KILN_HOST="off")
    refused('KILN_HOST is "off"', *SOFTMAX, "--device", "host", KILN_HOST="off")


def test_all_devices_are_the_host_alone(kiln):
    report = json.loads(kiln("selftest", "max", "--types", "u8", "--device", "all", "--json").stdout)
    assert [device["id"] for device in report["devices"]] == ["host"]


def test_the_benchmark_has_host_code_for_its_own_kernels(kiln):
    entries = json.loads(kiln("bench", "copy", "read", "--repeat", 1, "--json").stdout)
    assert [entry["name"] for entry in entries if "time_ms" in entry] == ["copy", "read"]


def test_a_trace_has_the_launches(kiln):
    kiln(*SOFTMAX, KILN_TRACE="trace.json", KILN_DEBUG=1)
    assert "softmax" in json.dumps(json.loads(Path("trace.json").read_text()))
    np.testing.assert_allclose(np.load("y.npy"), 0.25, rtol=1e-6)
