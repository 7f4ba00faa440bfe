"""The host's image functions, against sections 8.2 and 8.3 of OpenCL 1.2."""

import itertools
import struct

import numpy as np
import pytest
from host_code import LEVELS, HostCode

ORDERS = {"r": 0x10B0, "a": 0x10B1, "rg": 0x10B2, "rgba": 0x10B5, "bgra": 0x10B6, "argb": 0x10B7}
ORDERS |= {"intensity": 0x10B8, "luminance": 0x10B9}
# Each has its code, what memory holds, and the suffix of the functions for it.
TYPES = [(0x10D0 + i, np.dtype(kind), "f") for i, kind in enumerate(["i1", "i2", "u1", "u2"])]
TYPES += [(0x10D7 + i, np.dtype(kind), "i") for i, kind in enumerate(["i1", "i2", "i4"])]
TYPES += [(0x10DA + i, np.dtype(kind), "ui") for i, kind in enumerate(["u1", "u2", "u4"])]
TYPES += [(0x10DD, np.dtype("f2"), "f"), (0x10DE, np.dtype("f4"), "f")]
COLOURS = {"f": ("float4", "f4"), "i": ("int4", "i4"), "ui": ("uint4", "u4")}
NONE, TO_EDGE, CLAMP, REPEAT, MIRROR = range(0, 10, 2)
NORMALISED, NEAREST, LINEAR = 1, 0x10, 0x20
HEAD_BYTES = 64
LANES = {1: "x", 2: "xy", 3: "xyzw"}

SOURCE = """#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define I get_global_id(0)
constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
"""
for suffix, (colour, _) in COLOURS.items():
    SOURCE += f"""
kernel void read_{suffix}(read_only image2d_t image, global {colour} *out)
{{ out[I] = read_image{suffix}(image, border, (int2)(I, 0)); }}
kernel void write_{suffix}(write_only image2d_t image, global {colour} *in)
{{ write_image{suffix}(image, (int2)(I, 0), in[I]); }}"""
for axes, lanes in LANES.items():
    SOURCE += f"""
kernel void put_{axes}(write_only image{axes}d_t image, global int4 *at)
{{ write_imagef(image, at[I].{lanes}, 7.0f); }}"""
    for kind in ["int", "float"]:
        SOURCE += f"""
kernel void {kind}_{axes}(read_only image{axes}d_t image, sampler_t sampler, global {kind}4 *at, global float4 *out)
{{ out[I] = read_imagef(image, sampler, at[I].{lanes}); }}"""


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return HostCode(tmp_path_factory.mktemp("images"), SOURCE)


def image_of(pixels, order="rgba", type_code=0x10DE):
    """The pixels' axes are z, y, x and the channel. Bytes of ones follow them, which are NaN as floats."""
    depth, height, width, _ = pixels.shape
    slice_pitch, row_pitch, pixel_bytes = (pixels[(0,) * axes].nbytes for axes in (1, 2, 3))
    head = struct.pack(
        "6Q4I", 0, width, height, depth, row_pitch, slice_pitch, ORDERS[order], type_code, pixel_bytes, 0
    )
    return np.frombuffer(head + pixels.tobytes() + b"\xff" * 4096, "u1").copy()


def channels_of(order):
    return ["rgba".index(letter) for letter in ("r" if len(order) > 4 else order)]


def formats():
    for order, (type_code, stored, suffix) in itertools.product(ORDERS, TYPES):
        if (stored.itemsize == 1 or order not in ["bgra", "argb"]) and (suffix == "f" or len(order) <= 4):
            yield order, type_code, stored, suffix


@pytest.mark.parametrize("level", LEVELS)
def test_each_format_is_read_and_has_its_border(code, level):
    random = np.random.default_rng(1)
    for order, type_code, stored, suffix in formats():
        channels = channels_of(order)
        pixels = np.frombuffer(random.bytes(500 * len(channels) * stored.itemsize), stored).reshape(500, -1)
        values = np.vstack([pixels, np.zeros_like(pixels[:1])]).astype(COLOURS[suffix][1])
        if suffix == "f" and stored.kind != "f":
            values = np.maximum(values / np.float32(np.iinfo(stored).max), -1)
        expected = np.tile(np.array([0, 0, 0, 1], values.dtype), (501, 1))
        expected[:, {"intensity": [0, 1, 2, 3], "luminance": [0, 1, 2]}.get(order, channels)] = values
        got = np.zeros_like(expected)
        code.launch(level, f"read_{suffix}", 501, image_of(pixels[None, None], order, type_code), got)
        np.testing.assert_array_equal(got, expected, f"{order} {stored} {suffix}")


@pytest.mark.parametrize("level", LEVELS)
def test_each_format_is_written_with_rounding_and_saturation(code, level):
    random = np.random.default_rng(2)
    for order, type_code, stored, suffix in formats():
        if suffix == "f":
            colours = random.normal(0, 1, (501, 4)).astype("f4")
            colours[:4] = np.array([[np.nan], [np.inf], [-np.inf], [0.5]])
        else:
            colours = (random.integers(-(2**31), 2**31, (501, 4)) >> random.integers(0, 31, (501, 4))).astype("i4")
            colours = colours.view(COLOURS[suffix][1])
        values = colours[:500, channels_of(order)]
        if stored.kind != "f":
            limits = np.iinfo(stored)
            values = np.nan_to_num(np.rint(values * np.float32(limits.max))) if suffix == "f" else values
            values = values.clip(limits.min, limits.max)
        expected = image_of(values.astype(stored)[None, None], order, type_code)
        got = image_of(np.zeros(values.shape, stored)[None, None], order, type_code)
        code.launch(level, f"write_{suffix}", 501, got, colours)
        np.testing.assert_array_equal(got[HEAD_BYTES:], expected[HEAD_BYTES:], f"{order} {stored} {suffix}")


def taps(at, size, sampler):
    """Gives the pixels that a coordinate takes on one axis, each with its weight."""
    mode = sampler & 14
    at = at - np.floor(at) if mode == REPEAT else abs(at - 2 * np.rint(at / 2)) if mode == MIRROR else at
    at = at * np.float32(size if sampler & NORMALISED else 1) - np.float32(0.5 if sampler & LINEAR else 0)
    low = np.floor(at).astype(int)
    found = [(low, 1 - (at - low)), (low + 1, at - low)] if sampler & LINEAR else [(low, 1)]
    wrap = {REPEAT: lambda i: i % size, CLAMP: lambda i: i.clip(-1, size)}.get(mode, lambda i: i.clip(0, size - 1))
    return [(wrap(index), weight) for index, weight in found]


def sample(pixels, at, axes, sampler):
    bordered = np.pad(pixels, [(0, 1)] * 3 + [(0, 0)])
    total = 0
    for corner in itertools.product(*(taps(at[:, axis], pixels.shape[2 - axis], sampler) for axis in range(axes))):
        x, y, z = [index for index, _ in corner] + [0] * (3 - axes)
        total += (bordered[z, y, x].T * np.prod([weight for _, weight in corner], axis=0)).T
    return total


def random_pixels(random, axes):
    return random.random([1] * (3 - axes) + [3, 4, 5][-axes:] + [4], "f4")


@pytest.mark.parametrize("level, axes", itertools.product(LEVELS, LANES))
def test_each_sampler_follows_the_specification(code, level, axes):
    random = np.random.default_rng(3)
    pixels = random_pixels(random, axes)
    addressings = [TO_EDGE, CLAMP] + [mode | NORMALISED for mode in (TO_EDGE, CLAMP, REPEAT, MIRROR)]
    for kind, sampler in [("int", TO_EDGE | NEAREST), ("int", CLAMP | NEAREST)] + [
        ("float", addressing | filtering) for addressing in addressings for filtering in (NEAREST, LINEAR)
    ]:
        at = np.vstack([random.uniform(-2, 6, (1000, 4)), random.integers(-16, 48, (1000, 4)) / 8, [[-1e-9] * 4]])
        at = (at / (2 if sampler & NORMALISED else 1)).astype(kind[0] + "4")
        got = np.zeros((len(at), 4), "f4")
        code.launch(level, f"{kind}_{axes}", len(at), image_of(pixels), np.array([sampler], "u8"), at, got)
        np.testing.assert_allclose(got, sample(pixels, at, axes, sampler), 0, 1e-6, err_msg=f"{kind} {sampler:#x}")


@pytest.mark.parametrize("level, axes", itertools.product(LEVELS, LANES))
def test_no_coordinate_reaches_outside_the_image(code, level, axes):
    pixels = random_pixels(np.random.default_rng(4), axes)
    wild = {"int": [-(2**31), -1, 0, 5, 6, 2**31 - 1], "float": [np.nan, np.inf, -np.inf, 3e38, -5e9, 2**31, -1, 0, 7]}
    points = {kind: np.array(list(itertools.product(v, v, v, [9])), kind[0] + "4") for kind, v in wild.items()}
    for (kind, at), addressing, filtering in itertools.product(points.items(), range(10), [NEAREST, LINEAR]):
        got = np.zeros((len(at), 4), "f4")
        sampler = np.array([addressing | filtering], "u8")
        code.launch(level, f"{kind}_{axes}", len(at), image_of(pixels), sampler, at, got)
        assert ((got >= 0) & (got <= 1)).all(), (kind, sampler)
    image = image_of(pixels)
    code.launch(level, f"put_{axes}", len(points["int"]), image, points["int"])
    pixels[0, 0, 0] = 7
    np.testing.assert_array_equal(image[HEAD_BYTES:], image_of(pixels)[HEAD_BYTES:])
