#!/usr/bin/env python3
"""Counts the gpu family's access patterns under Oclgrind, and names the lines of each kernel that misses an aim.

  sectors   the 32-byte sectors in a request of 32 items, over the fewest that could hold its bytes
  banks     the ways of local memory's bank conflicts
  atomics   the most items on one bank in an atomic operation on local memory; it has no aim
  lines     on Mali, the 64-byte cache lines in a load of 16 items; neighbouring quads take 4

Each is a mean over the kernel's accesses as they are written. A cache may hide a miss, and a compiler may join or split
accesses."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORD = HERE / "figures.txt"
FIGURES_OF = {"desktop": ["sectors", "banks", "atomics"], "mali": ["lines"]}
AIMS = {"sectors": 1.25, "banks": 1.5, "lines": 5}
PLACES_SHOWN = 3


@dataclass
class Count:
    cost: int = 0
    ideal: int = 0


def total(places):
    return Count(sum(count.cost for count in places.values()), sum(count.ideal for count in places.values()))


def mean(places):
    return round(total(places).cost / total(places).ideal, 2)


def has_headers():
    return Path("/usr/include/oclgrind/Plugin.h").exists()


def build_plug_in(folder):
    """Oclgrind is built without run-time type information."""
    path = Path(folder) / "plug_in.so"
    options = ["-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-fno-rtti", "-fPIC"]
    subprocess.run(["c++", *options, "-shared", HERE / "plug_in.cpp", "-loclgrind", "-o", path], check=True)
    return path


def measure(program, plug_in, gpu, prefixes=()):
    """Gives {(gpu, case, kernel, figure): {place: Count}}."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith(("KILN_", "OCLGRIND_"))}
    settings |= {f"KILN_{name}": "off" for name in ["CACHE_DIR", "STATE_DIR", "HELPER", "HOST"]}
    options = ["--plugins", plug_in, "--build-options", "-cl-opt-disable -DNO_INLINING", "--max-wgsize", "256"]
    command = ["oclgrind", *options, "--local-mem-size", "32768" if gpu == "mali" else "49152", program, gpu, *prefixes]
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
    if done.returncode or done.stderr:
        raise RuntimeError(f"the cases failed under Oclgrind, after:\n{done.stdout[-300:]}\n{done.stderr[:3000]}")
    counts = defaultdict(lambda: defaultdict(Count))
    case = None
    for line in done.stdout.splitlines():
        if "\t" not in line:
            case = line
            continue
        kernel, figure, cost, ideal, place = line.split("\t")
        if case and figure in FIGURES_OF[gpu]:
            counts[gpu, case, kernel, figure][place].cost += int(cost)
            counts[gpu, case, kernel, figure][place].ideal += int(ideal)
    return dict(sorted(counts.items()))


def measure_each(program, plug_in, gpus=tuple(FIGURES_OF), prefixes=()):
    with ThreadPoolExecutor() as pool:
        tables = pool.map(lambda gpu: measure(program, plug_in, gpu, prefixes), gpus)
        return {key: places for table in tables for key, places in table.items()}


def without_planted(counts):
    return {key: places for key, places in counts.items() if key[1] != "planted"}


def misses_aim(key, value):
    return value > AIMS.get(key[3], value)


def read_record():
    rows = [line.split() for line in RECORD.read_text().splitlines() if not line.startswith("#")]
    return {tuple(row[:4]): float(row[4]) for row in rows}


def write_record(counts):
    lines = ["# GPU, case, kernel, figure and value. tests/gpu_access/patterns.py --record writes this file."]
    for key, places in counts.items():
        lines.append(" ".join([*key, f"{mean(places):.2f}", *["misses its aim"] * misses_aim(key, mean(places))]))
    RECORD.write_text("\n".join(lines) + "\n")


def describe(key, places):
    """Names the places that add most to the figure."""
    whole = total(places)
    lines = [f"{' '.join(key)} {mean(places):.2f} ({whole.cost} for {whole.ideal})"]
    for place, count in sorted(places.items(), key=lambda item: (item[1].ideal - item[1].cost, item[0]))[:PLACES_SHOWN]:
        if count.cost > AIMS.get(key[3], 1) * count.ideal:
            lines.append(f"    {count.cost / count.ideal:5.2f}, {count.cost / whole.cost:4.0%} of the cost: {place}")
    return "\n".join(lines)


def regressions(counts, recorded):
    """A figure that has not been recorded, such as a new kernel's, must meet its aim."""
    return [
        describe(key, places) + f"\n    recorded: {recorded.get(key, 'nothing')}"
        for key, places in counts.items()
        if (mean(places) > recorded[key] if key in recorded else misses_aim(key, mean(places)))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prefixes", nargs="*", metavar="CASE", help="the start of some names in cases.c")
    parser.add_argument("--gpu", choices=list(FIGURES_OF), help="only this one")
    parser.add_argument("--all", action="store_true", help="also show the figures that meet their aims")
    parser.add_argument("--record", action="store_true", help=f"hold the test to today's figures, in {RECORD.name}")
    parser.add_argument("--program", default=HERE.parents[1] / "build/tests/gpu_access/access_cases")
    parser.add_argument("--plug-in", help="one that is built already")
    arguments = parser.parse_args()
    if arguments.record and (arguments.prefixes or arguments.gpu):
        parser.error("--record needs all the cases")
    if not has_headers():
        sys.exit("This needs Debian's oclgrind and liboclgrind-dev.")
    gpus = [arguments.gpu] if arguments.gpu else FIGURES_OF
    with tempfile.TemporaryDirectory() as folder:
        plug_in = arguments.plug_in or build_plug_in(folder)
        counts = without_planted(measure_each(arguments.program, plug_in, gpus, arguments.prefixes))
    if arguments.record:
        write_record(counts)
    for key, places in counts.items():
        if arguments.all or misses_aim(key, mean(places)):
            print(describe(key, places))


if __name__ == "__main__":
    main()
