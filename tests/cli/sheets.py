"""A made-up sheet, and ways to save and read one."""

import csv
import io
import re
from pathlib import Path

import numpy as np

HEADER = ["Sample", "Länge, cm", "Weight", "Colour", "Species"]
SPECIES = ["setosa", 'vérsi "color"', "zinnia"]
COLOURS = ["grün", "pale blue", "red"]


def plants(count=60, seed=1):
    """The species lie well apart."""
    random = np.random.default_rng(seed)
    return [
        [
            f"S{i}",
            round(random.normal(5 + 3 * (i % 3), 0.5), 3),
            round(random.normal(1500 + 900 * (i % 3), 200), 1),
            COLOURS[random.integers(3)],
            SPECIES[i % 3],
        ]
        for i in range(count)
    ]


def text_of(rows, number=repr, **dialect):
    text = io.StringIO()
    cells = [[number(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(cells)
    return text.getvalue()


def save(name, rows):
    Path(name).write_text(text_of(rows), encoding="utf-8")
    return name


def load(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def figure(output, name):
    return float(re.search(rf"{name} = ([-+.e\d]+)", output)[1])


def columns(rows, *picked):
    return [[row[i] for i in picked] for row in rows]
