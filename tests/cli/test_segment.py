"""examples/segment, which KILN_SEGMENT names. `tools/check segment` builds it against an installed Kiln."""

import io
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "segment"))
from scenery import MEADOW, ROCK, STROKES, WATER, landscape
from window import PANEL, Window, x_server

if "KILN_SEGMENT" not in os.environ:
    pytest.skip("this needs the application; run tools/check segment", allow_module_level=True)
from PIL import Image, ImageGrab

PICTURE, REGIONS = landscape(840, 630)
MOVED = "The device failed; your work has moved to the host"
ON_THE_HOST = "Segmented on the host"
COLOURS = np.array([(255, 96, 64), (72, 208, 96), (80, 144, 255)])


@pytest.fixture(scope="module")
def display():
    with x_server() as name:
        yield name


@pytest.fixture
def start(display, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["KILN_HOST", "KILN_DEVICE"]:
        monkeypatch.delenv(name, raising=False)
    Image.fromarray(PICTURE).save("lake.png")
    windows = []

    def run(photo="lake.png", **variables):
        windows.append(Window(os.environ["KILN_SEGMENT"], display, "--time", photo, **variables))
        return windows[-1]

    yield run
    assert [window.close() for window in windows] == [0] * len(windows)


def scribble(window, regions, **where):
    """The kernels are built first, so that each stroke after the first region's has an update of its own."""
    window.await_headline("Ready")
    for region in regions:
        for points in STROKES[region]:
            window.stroke(region, points, **where)
            if region != regions[0]:
                window.await_update()


def saved_mask(window, photo="lake.png"):
    window.await_headline("Segmented")
    window.click("save")
    window.await_headline("Saved")
    return np.asarray(Image.open(f"{photo}.mask.png"))


def screen(display):
    return np.asarray(ImageGrab.grab(xdisplay=display))


def test_strokes_on_three_regions_give_the_mask_and_its_overlay(start, display):
    window = start()
    scribble(window, [ROCK, MEADOW, WATER])
    shown = screen(display)
    Image.fromarray(shown).save(Path(os.environ["KILN_SEGMENT"]).with_name("screenshot.png"))
    mask = saved_mask(window)
    assert mask.shape == REGIONS.shape
    assert (mask == REGIONS).mean() > 0.98
    assert (shown[:, PANEL:].argmax(axis=2) == COLOURS.argmax(axis=1)[mask]).mean() > 0.97
    for colour in COLOURS:
        assert (shown[275:385, :PANEL] == colour).all(axis=2).sum() > 100, "the histogram lacks a region"


def test_undo_and_clear_take_strokes_back(start):
    window = start()
    scribble(window, [WATER, ROCK])
    two = saved_mask(window)
    assert set(np.unique(two)) == {ROCK, WATER}
    assert (two == REGIONS)[REGIONS != MEADOW].mean() > 0.98
    window.stroke(MEADOW, STROKES[MEADOW][0])
    window.await_update()
    assert MEADOW in saved_mask(window)
    window.click("undo")
    window.await_update()
    np.testing.assert_array_equal(saved_mask(window), two)
    window.click("clear")
    window.await_headline("Ready")
    window.click("save")
    window.await_headline("There is no mask to save yet")
    window.click("undo")
    np.testing.assert_array_equal(saved_mask(window), two)


def test_a_save_waits_for_the_strokes_before_it(start):
    window = start()
    for region, strokes in STROKES.items():
        for points in strokes:
            window.stroke(region, points)
    window.click("save")
    window.await_headline("Saved")
    assert (np.asarray(Image.open("lake.png.mask.png")) == REGIONS).mean() > 0.98


def test_the_window_takes_strokes_while_the_compiler_hangs(start, display, fake_driver):
    window = start(FAKE_DEVICE="mali", FAKE_FAULTS="hang-compiler", FAKE_BREAKER="kernel void describe")
    window.await_headline("Warming up")
    window.stroke(WATER, [(0.4, 0.5), (0.6, 0.5)])
    window.click("save")
    window.await_headline("There is no mask to save yet")
    assert tuple(screen(display)[315, PANEL + 420]) == tuple(COLOURS[WATER])


def test_the_menu_moves_the_work_to_another_device(start, fake_driver):
    window = start(KILN_LOG="info", FAKE_DEVICE="mali")
    scribble(window, [ROCK, MEADOW, WATER])
    on_the_gpu = saved_mask(window)
    window.click("menu")
    window.click("device 1")
    assert "Portable Computing Language" in next(line for line in window.process.stderr if "opened" in line)
    window.await_update()
    assert (saved_mask(window) == on_the_gpu).mean() > 0.999
    assert (on_the_gpu == REGIONS).mean() > 0.98


def test_it_needs_no_driver(start, tmp_path):
    (tmp_path / "no-drivers").mkdir()
    window = start(OCL_ICD_VENDORS=str(tmp_path / "no-drivers"), KILN_STATE_DIR="off")
    scribble(window, [ROCK, MEADOW, WATER])
    assert (saved_mask(window) == REGIONS).mean() > 0.98


def assert_the_strokes_are_segmented_on_the_host(window):
    window.click(ROCK)  # Any click takes a notice away.
    window.await_headline(ON_THE_HOST)
    window.click("save")
    window.await_headline("Saved")
    assert (np.asarray(Image.open("lake.png.mask.png")) == REGIONS).mean() > 0.98


def test_a_lost_device_moves_the_work_to_the_host(start, fake_driver):
    window = start(FAKE_DEVICE="mali", FAKE_LAST_LAUNCH="700")
    scribble(window, [ROCK, MEADOW, WATER])
    # Each update takes about 90 of the device's launches.
    for _ in range(40):
        if window.headline() in [MOVED, ON_THE_HOST]:
            break
        window.click("clear")
        window.await_headline("Ready")
        window.click("undo")
        window.await_update()
    assert_the_strokes_are_segmented_on_the_host(window)


def test_a_loss_is_announced(start, fake_driver):
    start(FAKE_DEVICE="mali", FAKE_LAST_LAUNCH="6").await_headline(MOVED)


def test_a_lost_device_is_reported_where_there_is_no_host(start, fake_driver):
    window = start(FAKE_DEVICE="mali", FAKE_LAST_LAUNCH="6", KILN_HOST="off")
    window.await_headline("Cannot use the device; pick one in the menu")


def test_an_outdated_job_is_dropped(start):
    """In noise every sample is a support vector, so the job lasts far longer than a click."""
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (1260, 1680, 3), np.uint8)).save("noise.bmp")
    slowly = {"KILN_DEVICE": "host", "KILN_HOST_THREADS": "1", "KILN_HOST_LEVEL": "baseline"}
    window = start("noise.bmp", KILN_TRACE="trace.json", **slowly)
    window.await_headline("Ready")
    for _ in range(4):
        for region in [ROCK, WATER]:
            window.stroke(region, [(0.1, 0.2), (0.9, 0.8)] if region == ROCK else [(0.1, 0.8), (0.9, 0.2)])
    window.click("clear")
    window.await_headline("Ready")
    assert window.close() == 0
    names = [event.get("name") for event in json.loads(Path("trace.json").read_text())]
    assert names.count("gather") > 1, "no job has started but the warm-up"
    assert names.count("tint") < names.count("gather")


@pytest.mark.parametrize(("name", "mode", "error"), [("lake.png", "RGB", 0), ("print.jpg", "CMYK", 2)])
def test_it_says_when_there_is_no_device_and_still_shows_the_photo(start, display, tmp_path, name, mode, error):
    Image.fromarray(PICTURE).convert(mode).save(name, quality=100)
    (tmp_path / "no-drivers").mkdir()
    window = start(name, OCL_ICD_VENDORS=str(tmp_path / "no-drivers"), KILN_STATE_DIR="off", KILN_HOST="off")
    window.await_headline("OpenCL is not available")
    window.await_picture(lambda: np.abs(screen(display)[:, PANEL:] - PICTURE.astype(int)).max() <= error)


def test_a_device_that_is_not_there_leaves_the_menu(start):
    window = start(KILN_DEVICE="no such card")
    window.await_headline("Cannot use the device; pick one in the menu")
    window.click("menu")
    window.click("device 0")
    window.await_headline("Ready")


def test_a_file_that_is_no_photo_is_reported(start):
    Path("notes.jpg").write_text("not a photo")
    start("notes.jpg").await_headline("Cannot open the photo")


@pytest.mark.parametrize("progressive", [False, True])
def test_a_truncated_jpeg_opens_with_a_warning(start, progressive):
    whole = io.BytesIO()
    Image.fromarray(PICTURE).save(whole, "JPEG", progressive=progressive)
    # A comment holds the marker that ends an image, as a thumbnail would.
    data = b"\xff\xd8\xff\xfe\x00\x04\xff\xd9" + whole.getvalue()[2:]
    Path("cut.jpg").write_bytes(data[: len(data) * 2 // 3])
    window = start("cut.jpg")
    window.await_headline("The photo is incomplete")
    assert window.close() == 0
    Path("motion.jpg").write_bytes(data + b"a video follows the picture")
    start("motion.jpg").await_headline("Ready")


def test_a_large_jpeg_that_was_taken_sideways_gets_an_upright_mask_of_its_size(start):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE.repeat(3, 0).repeat(3, 1))).save("café.jpg", exif=exif, quality=95)
    window = start("café.jpg")
    scribble(window, [ROCK, MEADOW, WATER])
    assert (saved_mask(window, "café.jpg") == REGIONS.repeat(3, 0).repeat(3, 1)).mean() > 0.98
