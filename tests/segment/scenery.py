"""A made-up landscape of a meadow, a lake and rocks, whose regions are known. Their colours overlap."""

import numpy as np

ROCK, MEADOW, WATER = range(3)
# For each region, lines through points whose coordinates run from 0 to 1.
STROKES = {
    ROCK: [[(0.06, 0.2), (0.2, 0.08), (0.36, 0.16), (0.55, 0.07)], [(0.7, 0.16), (0.82, 0.07), (0.94, 0.14)]],
    MEADOW: [[(0.06, 0.52), (0.12, 0.7), (0.1, 0.86), (0.3, 0.93)], [(0.72, 0.43), (0.9, 0.48), (0.95, 0.9)]],
    WATER: [[(0.38, 0.66), (0.5, 0.6), (0.6, 0.72), (0.7, 0.66)]],
}


def noise(random, width, height, across, down):
    """Smooth, with about so many bumps each way."""
    coarse = random.normal(size=(down + 2, across + 2))
    for axis, (size, bumps) in enumerate([(height, down), (width, across)]):
        place = np.linspace(0, bumps, size)
        share = np.expand_dims((1 - np.cos(np.pi * (place % 1))) / 2, 1 - axis)
        coarse = coarse.take(place.astype(int), axis) * (1 - share) + coarse.take(place.astype(int) + 1, axis) * share
    return coarse


def landscape(width, height):
    """Gives RGB bytes, and each pixel's region."""
    random = np.random.default_rng(4)

    def rough(bumps, octaves, stretch=1):
        return sum(noise(random, width, height, bumps << i, stretch * bumps << i) * 0.62**i for i in range(octaves))

    x, y = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    regions = np.where(y + 0.028 * rough(5, 5) < 0.32, ROCK, MEADOW)
    regions[np.hypot((x - 0.54) / 0.29, (y - 0.68) / 0.19) + 0.06 * rough(6, 4) < 1] = WATER
    relief = np.gradient(np.abs(rough(7, 6)), axis=1) * width / 160
    looks = {
        ROCK: np.add.outer(30 * relief + 7 * rough(9, 6), [138, 130, 118]),
        MEADOW: np.add.outer(7 * rough(60, 3), [98, 128, 72]) + np.multiply.outer(rough(6, 5), [13, 7, 4]),
        WATER: np.add.outer(9 * rough(9, 3, stretch=9), [72, 116, 132]) + np.multiply.outer(y - 0.7, [-60, -50, -40]),
    }
    picture = np.choose(regions[..., None], [looks[region] for region in range(3)])
    picture += random.normal(size=picture.shape) * 5
    return picture.clip(0, 255).astype(np.uint8), regions


def write_ppm(path, picture):
    path.write_bytes(b"P6 %d %d 255\n" % picture.shape[1::-1] + picture.tobytes())
