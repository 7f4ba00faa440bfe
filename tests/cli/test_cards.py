"""Machines with several cards, several drivers for one card, and cards that others use too."""

import json
from pathlib import Path

import pytest
from applications import application, finish, offer, read_until, start, with_own_mounts
from conftest import run_part

MESA = "platform=rusticl;vendor=AMD"


@pytest.fixture(autouse=True)
def only_cards(fake_driver, pocl):
    (pocl / "pocl.icd").unlink()


@pytest.fixture
def listing(kiln):
    return lambda **variables: json.loads(kiln("devices", "--json", **variables).stdout)


def column(entries, key):
    return [entry[key] for entry in entries]


def test_a_background_build_on_an_exclusive_card_is_done_where_the_context_is():
    offer("exclusive;one-context")
    for _ in range(2):
        output = application("", "background", "", KILN_CACHE_DIR="off", KILN_LOG="warn")
        assert output == "Fake says 42\n"


def test_a_bundle_is_compiled_on_an_exclusive_card(kiln):
    offer("exclusive;one-context")
    Path("one.cl").write_text("kernel void answer(global int *out) { *out = 42; }")
    kiln("compile", "one.cl", "-o", "one.kiln")
    loaded = run_part("KILN_RUN_FILE", "one.cl", "", KILN_BUNDLE="one.kiln", KILN_CACHE_DIR="off")
    assert loaded.stdout == "42 loaded\n"


@pytest.mark.parametrize(("card", "letter"), [("exclusive;one-context", "a"), ("exclusive", "o"), ("exclusive", "l")])
def test_an_exclusive_card_is_tested_in_the_process_that_has_it(card, letter):
    offer(card)
    run_part("KILN_STARTS", "again", letter, KILN_ISOLATION="off")


def test_an_exclusive_card_serves_one_isolated_context():
    offer("exclusive")
    second = run_part("KILN_STARTS", "again", "o", status=1, KILN_ISOLATION="on")
    assert "may have the device to itself" in second.stdout


def test_a_card_that_another_process_has_is_used_as_soon_as_it_is_free():
    offer("exclusive")
    owner = start("hang-compiler", "run", "BREAKS_THE_COMPILER", KILN_STATE_DIR="off", KILN_LOG="info")
    try:
        read_until(owner, "compiling")
        assert "another program may have the device to itself" in application("", status=1)
    finally:
        owner.kill()
    finish(owner, -9)
    assert "Fake says 42" in application("")


@pytest.mark.parametrize("fault", ["crash-listing", "abort=broken"])
def test_a_verdict_follows_the_variable_that_chooses_cards(fault):
    offer(f"name=Twin;{fault}", "name=Twin")
    assert "crashed" in application("", status=1, CUDA_VISIBLE_DEVICES="0")
    assert "Fake says 42" in application("", CUDA_VISIBLE_DEVICES="1")
    assert "crashed" in application("", status=1, CUDA_VISIBLE_DEVICES="0")


@pytest.mark.parametrize(
    "name", ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"]
)
def test_other_makers_variables_count_too_even_when_empty(name):
    application("crash-listing", status=1)
    assert "Fake says 42" in application("", **{name: ""})


@pytest.mark.parametrize("identity", ["pci", "amd", "nvidia", "uuid"])
def test_a_verdict_follows_a_card_that_swaps_places_with_its_twin(listing, identity):
    twins = [f"name=Twin;{identity}=1;abort=broken", f"name=Twin;{identity}=2"]
    offer(*twins)
    assert [device[-2:] for device in column(listing()["devices"], "id")] == ["-1"]
    offer(*reversed(twins))
    assert [device[-2:] for device in column(listing()["devices"], "id")] == ["-0"]
    assert "Fake says 42" in application("")


def test_drivers_are_tested_again_when_a_card_comes_or_goes():
    def machine(*slots):
        card = "/sys/class/drm/renderD{0}/device"
        cards = [f"mkdir -p {card}; echo PCI_SLOT_NAME={{0}} >{card}/uevent".format(slot) for slot in slots]
        return with_own_mounts("; ".join(["mount -t tmpfs none /sys/class", *cards]))

    assert "crashed" in application("crash-listing", status=1, prefix=machine(128, 129))
    assert "crashed" in application("", status=1, prefix=machine(128, 129))
    assert "Fake says 42" in application("", prefix=machine(128))
    assert "crashed" in application("crash-listing", status=1, prefix=machine(128, 130))


@pytest.mark.parametrize("apu", ["AMD Radeon Graphics (renoir, LLVM 15.0.6)", "AMD RAVEN (DRM 3.40)", "gfx90c:xnack-"])
def test_an_apu_that_denies_sharing_memory_comes_after_a_card(listing, apu):
    offer(f"{MESA};name={apu};gigabytes=16", f"{MESA};name=AMD Radeon RX 6600 (navi23, LLVM 15.0.6);gigabytes=8")
    devices = listing()["devices"]
    assert column(devices, "kind") == ["discrete GPU", "integrated GPU"]
    assert devices[1]["name"] == apu


def test_rusticl_on_zink_is_layered_but_the_id_that_release_1_0_gave_opens_it():
    offer(f"{MESA};name=zink Vulkan 1.3(Card (DRIVER))")
    assert "emulated on another graphics API" in application("", status=1)
    assert "rusticl says 42" in application("", KILN_DEVICE="id-0571d7cf-0")


@pytest.mark.parametrize(
    ("makers", "mesas"),
    [("pci=3", "pci=3"), ("amd=131;uuid=1", "pci=131;uuid=2"), ("nvidia=3", "pci=3"), ("uuid=7",) * 2],
)
def test_a_card_with_two_drivers_is_listed_once_and_the_other_driver_can_be_named(listing, makers, mesas):
    offer(f"name=Card;{makers}")
    offer(f"{MESA};name=Card (Mesa);gigabytes=2;{mesas}", driver="mesa")
    found = listing()
    assert column(found["devices"], "platform") == ["Fake"]
    (fallback,) = found["rejected"]
    assert "Fake says 42" in application("")
    for name in ["rusticl", fallback["reason"].split()[-1]]:
        assert "rusticl says 42" in application("", KILN_DEVICE=name)
    assert "no device matches" in application("", status=1, KILN_DEVICE="1")


def test_the_other_driver_serves_if_the_first_fails_or_lacks_what_is_required(listing):
    offer("name=Card;pci=3;no-images")
    offer(f"{MESA};name=Card (Mesa);pci=3", driver="mesa")
    assert run_part("KILN_STARTS", "images").stdout == "rusticl\n"
    offer("name=Broken card;pci=3;abort=broken")
    assert "rusticl says 42" in application("")
    found = listing()
    assert (column(found["devices"], "platform"), column(found["rejected"], "name")) == (["rusticl"], ["Broken card"])


def test_identical_cards_stay_two_and_so_do_the_parts_of_one(listing):
    offer("name=Twin;pci=3", "name=Twin;pci=4", "name=Tile;pci=5;uuid=1", "name=Tile;pci=5;uuid=2")
    offer(f"{MESA};name=Twin;pci=4", f"{MESA};name=Twin;pci=3", f"{MESA};name=Twin;pci=6", driver="mesa")
    found = listing()
    assert column(found["devices"], "platform") == ["Fake"] * 4 + ["rusticl"]
    assert len(set(column(found["devices"], "id"))) == 5
    assert column(found["rejected"], "name") == ["Twin"] * 2


def test_a_device_that_cuts_loops_short_is_used_only_if_it_is_named(kiln, listing, pocl):
    offer("name=Capped;loop-cap")
    (device,) = listing()["devices"]
    assert device["loop_cap"] == 65535
    assert device["buffer_alignment"] in [2**power for power in range(2, 16)]
    for selector in ["", "gpu"]:
        assert "Capped is used only if it is named" in application("", status=1, KILN_DEVICE=selector)
    assert "used only if it is named" in kiln("selftest", "max", "--device", "all", status=1).stderr
    for selector in ["0", "capped", device["id"]]:
        assert "Fake says 42" in application("", KILN_DEVICE=selector)
    run_part("KILN_STARTS", "again", "a", KILN_DEVICE="capped")
    (pocl / "pocl.icd").write_text("libpocl.so.2")
    assert "Portable Computing Language says 42" in application("")
