"""When the host device is taken in place of a driver's device, and which drivers are loaded to decide that."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from applications import age_the_verdicts, application, finish, offer, read_until, start, with_own_mounts
from conftest import run_part, run_program

POCL = "Portable Computing Language"
NODES = ["dri", "kfd", "nvidiactl", "nvmap", "dxg", "mali0", "kgsl-3d0", "galcore"]
HAS_CARD = any(Path("/dev", node).exists() for node in NODES) or Path("/proc/driver/nvidia").exists()


@pytest.fixture(autouse=True)
def machine(fake_driver, monkeypatch):
    monkeypatch.delenv("KILN_HOST", raising=False)
    monkeypatch.setenv("KILN_CACHE_DIR", "off")
    np.save("x.npy", np.ones((2, 4), np.float32))


@pytest.fixture
def run(kiln):
    """Runs an op. It gives the platform, whether a helper tested a driver, and whether the loader entered the
    program or its driver's process."""

    def run_op(*options, **variables):
        command = ["run", "softmax", "x.npy", "-o", "y.npy", *options]
        log = kiln(*command, KILN_LOG="info", LD_DEBUG="files", **variables).stderr
        platform = re.search(r"opened .* \((.*), driver ", log)[1]
        return platform, "in the helper" in log, bool(re.search(r"file=libOpenCL.*generating link map", log))

    return run_op


def platforms(entries):
    return [entry["platform"] for entry in entries["devices"]]


def test_the_host_is_listed_last_and_an_application_gets_a_driver(kiln, run):
    listing = json.loads(kiln("devices", "--json").stdout)
    assert platforms(listing) == ["Fake", POCL, "Kiln"]
    assert "advice" not in listing
    assert "Fake says 42" in application("")
    assert [run("--device", name)[0] for name in ["1", "2", "portable"]] == [POCL, "Kiln", POCL]


@pytest.mark.skipif(HAS_CARD, reason="this machine has a graphics card")
def test_well_known_drivers_and_no_card_need_no_helper_and_no_state(run, pocl):
    (pocl / "fake.icd").write_text("libRusticlOpenCL.so.1")
    assert run() == ("Kiln", False, False)
    assert not Path("state").exists()


@pytest.mark.parametrize(
    ("node", "library", "asks"),
    [("dri", "libpocl.so.2", False), ("dri", "libigdrcl.so", True), ("dri", "", True)]
    + [(node, "libpocl.so.2", True) for node in ["nvidiactl", "dxg", "mali0"]],
)
@pytest.mark.skipif(HAS_CARD, reason="this machine has a graphics card")
def test_a_card_that_some_driver_could_offer_is_asked_about(kiln, pocl, node, library, asks):
    (pocl / "fake.icd").unlink()
    (pocl / "pocl.icd").write_text(library)
    devices = "mkdir -p dev; touch dev/null dev/urandom; for n in null urandom; do mount --bind /dev/$n dev/$n; done"
    prefix = with_own_mounts(f'{devices}; touch dev/{node}; mount --rbind dev /dev; set -- "$KILN_PROGRAM" "$@"')
    log = run_program(*prefix, "run", "softmax", "x.npy", "-o", "y.npy", KILN_LOG="info").stderr
    assert ("in the helper" in log) == asks
    assert "(Kiln, driver" in log


def test_an_unknown_driver_is_asked_about_in_the_helper_once_an_hour(run):
    assert run() == ("Kiln", True, False)
    assert run() == ("Kiln", False, False)
    age_the_verdicts(3600)
    assert run() == ("Kiln", True, False)


def test_a_verdict_of_release_1_0_does_not_say_whether_there_is_a_gpu(kiln, run):
    kiln("devices")
    for path in Path("state").glob("*.verdict"):
        path.write_text(re.sub(r"gpu \d\n", "", path.read_text()).replace("kiln-verdict 2", "kiln-verdict 1"))
    assert "in the helper" not in application("", KILN_LOG="info")
    assert run() == ("Kiln", True, False)


def test_a_driver_that_crashes_gets_no_other_loaded(run):
    assert run(FAKE_FAULTS="crash-listing") == ("Kiln", True, False)


def test_without_the_helper_the_drivers_are_asked_in_the_process(run):
    assert run(KILN_HELPER="off") == ("Kiln", False, True)


def test_a_gpu_comes_first_unless_the_host_or_a_cpu_is_asked_for(run):
    offer("name=Card")
    assert run(KILN_DEVICE="host") == run("--device", "cpu") == ("Kiln", False, False)
    assert not Path("state").exists()
    assert run() == ("Fake", True, True)


def test_a_bad_gpu_gives_way_to_the_host_and_the_list_says_why(kiln, run, pocl):
    offer("name=Card;abort=broken")
    assert run()[0] == "Kiln"
    (pocl / "pocl.icd").unlink()
    assert "not used: Card: it crashed" in kiln("devices").stdout
    assert "Card: it crashed" in application("", status=1)


def test_a_device_that_cuts_loops_short_gives_way_to_the_host(run, pocl):
    (pocl / "pocl.icd").unlink()
    offer("name=Capped;loop-cap")
    assert run()[0] == "Kiln"
    assert "Capped is used only if it is named" in application("", status=1)


def test_a_good_card_that_another_process_has_gives_way_to_the_host(run, refused):
    offer("name=Card;exclusive")
    owner = start("hang-compiler", "run", "BREAKS_THE_COMPILER", KILN_LOG="info")
    try:
        read_until(owner, "compiling")
        assert run()[0] == "Kiln"
        refused("may have Card to itself", "run", "softmax", "x.npy", "-o", "y.npy", "--device", "card")
    finally:
        owner.kill()
    finish(owner, -9)


def test_the_gpu_family_clblast_and_compiling_pass_the_host_over(kiln, run):
    assert run(KILN_KERNELS="gpu")[0] == "Fake"
    assert run("--device", "host", KILN_KERNELS="gpu")[0] == "Kiln"
    report = kiln("selftest", "max", "--types", "f32", "--family", "cpu", "--clblast", "--json").stdout
    assert platforms(json.loads(report)) == ["Fake"]
    Path("a.cl").write_text("kernel void k(global int *x) { *x = 1; }")
    kiln("compile", "a.cl", "--device", "all", "-o", "a.kiln")
    assert len({item["device"] for item in json.loads(kiln("bundle", "list", "a.kiln", "--json").stdout)}) == 2
    assert kiln("run", "softmax", "x.npy", "-o", "y.npy", KILN_BUNDLE="a.kiln").stderr == ""


def test_the_host_runs_beside_a_cpu_driver_only_if_it_is_named(kiln, pocl):
    def tested(devices):
        report = kiln("selftest", "max", "--types", "f32", "--seconds", 1e-9, "--device", devices, "--json").stdout
        return platforms(json.loads(report))

    offer("name=Card")
    assert tested("all") == ["Fake", POCL]
    assert tested("host,cpu") == ["Kiln", POCL]
    (pocl / "pocl.icd").unlink()
    assert tested("all") == ["Fake", "Kiln"]


@pytest.mark.parametrize(
    ("isolation", "childs"), [("on", ["Fake", "Fake"]), ("off", ["Kiln", "used after fork"])], ids=["on", "off"]
)
def test_a_forked_child_gets_a_driver_unless_its_parent_has_one_in_process(isolation, childs):
    def platforms(**variables):
        return run_part("KILN_STARTS", "fork", KILN_ISOLATION=isolation, **variables).stdout.splitlines()

    assert platforms() == ["Fake", *childs]
    assert platforms(KILN_DEVICE="host") == ["Kiln", "Fake", "Fake"]
