"""Measuring devices, and what follows from their speeds: their order, and where a small SVM is trained."""

import json
import os
from pathlib import Path

import pytest
from applications import offer

# The processor is measured for real, so these lie far to either side of any.
SLOW = "gflops=1;bandwidth=1"
FAST = "gflops=900000;bandwidth=90000"


@pytest.fixture(autouse=True)
def with_host(fake_driver, pocl, monkeypatch):
    monkeypatch.delenv("KILN_HOST")


@pytest.fixture
def only_cards(pocl):
    (pocl / "pocl.icd").unlink()


@pytest.fixture
def listed(kiln):
    return lambda *options, **variables: json.loads(kiln("devices", "--json", *options, **variables).stdout)["devices"]


@pytest.fixture
def train(kiln):
    """Trains on a few rows, and gives the log."""
    Path("rows").write_text("".join(f"{i % 2} 1:{i % 2 + i / 50} 2:{i % 7 / 7}\n" for i in range(40)))
    return lambda *options, **variables: kiln("svm", "train", *options, "rows", KILN_LOG="info", **variables).stderr


@pytest.mark.parametrize(
    ("card", "bandwidth", "flops", "launch", "items"),
    [("h100", 3e12, 50e12, 6e-6, 132 * 1024), ("mali", 27e9, 0.48e12, 32e-6, 4096), ("g52", 8e9, 15e10, 5e-5, 3072)],
)
def test_the_measurement_finds_a_cards_figures(listed, only_cards, card, bandwidth, flops, launch, items):
    speed = listed(FAKE_DEVICE=card, KILN_HOST="off")[0]["speed"]
    assert speed["bandwidth"] == pytest.approx(bandwidth, rel=0.05)
    assert speed["flops"] == pytest.approx(flops, rel=0.05)
    assert speed["launch_seconds"] == pytest.approx(launch, rel=0.01)
    # A machine that is busy may end the search for the fewest early.
    assert speed["filling_items"] >= items


def test_a_driver_whose_times_are_constants_is_timed_from_outside(listed, only_cards):
    speed = listed(FAKE_FAULTS="constant-times", KILN_HOST="off")[0]["speed"]
    # PoCL does the work, on this machine's processor.
    assert 1e8 < speed["flops"] < 1e14
    assert 1e7 < speed["bandwidth"] < 1e13


def test_a_device_is_measured_once_unless_that_is_asked_for_again(kiln, listed, only_cards):
    offer("gflops=3000")
    first = listed()
    assert [device["speed"]["flops"] > 0 for device in first] == [True, True]
    offer("gflops=6000")
    second = listed()
    assert second[0] == first[0]
    assert second[1]["speed"] == pytest.approx(first[1]["speed"], rel=1e-6, abs=1e-9)
    assert listed("--measure")[0]["speed"]["flops"] == pytest.approx(6e12, rel=0.05)
    assert " GFLOP/s, 10.0 us a launch" in kiln("devices").stdout


def test_a_damaged_measurement_is_made_again(listed, only_cards):
    offer("gflops=3000")
    listed(KILN_HOST="off")
    (stored,) = [path for path in Path(os.environ["KILN_STATE_DIR"]).glob("*.verdict") if "flops" in path.read_text()]
    whole = stored.read_text()
    for damaged in [whole[: whole.index("bandwidth")], whole[: whole.index("launch-ns") - 4]]:
        stored.write_text(damaged)
        assert listed(KILN_HOST="off")[0]["speed"]["flops"] == pytest.approx(3e12, rel=0.05)


@pytest.mark.parametrize(
    ("cards", "order"),
    [
        (["name=Large;gigabytes=16;gflops=4000", "name=Quick;gigabytes=8;gflops=20000"], ["Quick", "Large"]),
        (["name=Large;gigabytes=16;gflops=4000", "name=Quick;gigabytes=8;gflops=5000"], ["Large", "Quick"]),
        (["name=Old;gflops=300;bandwidth=14", "name=Built-in;integrated"], ["Built-in", "Old"]),
        (["name=Old;gflops=300", "name=Broken;integrated;abort=broken"], ["Old"]),
    ],
)
def test_only_a_clear_lead_changes_the_order(listed, train, only_cards, cards, order):
    offer(*cards)
    # The choice is made before the list, so that it cannot lean on the list's verdicts.
    assert f"opened {order[0]} " in train(KILN_HOST="off", KILN_KERNELS="cpu")
    assert [device["name"] for device in listed(KILN_HOST="off")] == order


def test_a_fast_card_spares_the_other_devices_their_tests(train):
    offer(f"name=Card;{FAST}", "name=Built-in;integrated")
    log = train(KILN_HOST="off", KILN_KERNELS="cpu")
    assert "measuring Card" in log
    assert log.count("testing ") == 2, "more than the listing and the card were tested"


def test_a_cpu_driver_comes_before_slow_graphics_and_the_host_stays_last(listed):
    offer(f"name=Built-in;integrated;{SLOW}")
    assert [(device["kind"], device["has_compiler"]) for device in listed()] == [
        ("CPU", True),
        ("integrated GPU", True),
        ("CPU", False),
    ]


def test_the_host_is_preferred_to_slow_graphics_unless_a_gpu_is_asked_for(train, only_cards):
    offer(f"name=Built-in;integrated;{SLOW}")
    assert "using the host device, since it is faster than Built-in" in train()
    assert "host device" not in train("--device", "gpu", KILN_KERNELS="cpu")


def test_a_small_svm_goes_to_the_host_unless_the_card_was_asked_for(train, only_cards):
    offer(f"name=Card;{FAST}")
    for options in [(), ("-v", 3), ("-b", 1)]:
        log = train(*options)
        assert "opened Card" in log
        assert "quicker than Card for so small a problem" in log
    moved = Path("rows.model").read_bytes()
    train("--device", "host", "-b", 1)
    assert Path("rows.model").read_bytes() == moved
    assert "so small" not in train("--device", "Card")
    for variable, value in [("KILN_KERNELS", "gpu"), ("KILN_TRACE", "trace.json"), ("KILN_STATE_DIR", "off")]:
        assert "so small" not in train(**{variable: value})
