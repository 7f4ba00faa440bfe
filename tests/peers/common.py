"""What the comparisons share: timing, the table, and the data."""

import argparse
import contextlib
import gzip
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--kiln", default=str(ROOT / "build/tools/kiln/kiln"), help="the kiln program")
    parser.add_argument("--rounds", type=int, default=5, help="times that the two sides take turns")
    return parser


def peer_program(name):
    """One from the environment that this script runs in."""
    return Path(sys.executable).parent / name


def run(*command, **settings):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **settings)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return done


def seconds_of(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def helpers_are_running():
    for name in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            stat = name.read_text()
            if "(kiln-helper)" in stat and "(kiln-helper) Z" not in stat:
                return True
    return False


def wait_for_helpers():
    """Kiln's helpers may go on filling its cache after a program has ended."""
    while helpers_are_running():
        time.sleep(0.01)


def take_turns(rounds, *sides):
    """Each side's median. Turns keep a drifting machine from favouring either; the first only warms up."""
    for side in sides:
        side()
    wait_for_helpers()
    times = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def report(name, kiln_seconds, peer, peer_seconds, remark=""):
    print(
        f"{name:20} Kiln {1e3 * kiln_seconds:10.3f} ms   {peer:24} {1e3 * peer_seconds:10.3f} ms"
        f"   {peer_seconds / kiln_seconds:6.2f}x{remark}",
        flush=True,
    )


def fashion(folder, part, rows):
    """The first rows of "train" or "t10k", as pixels / 255, and their labels."""

    def contents(kind, header_bytes):
        with gzip.open(Path(folder) / f"{part}-{kind}-ubyte.gz") as file:
            return np.frombuffer(file.read(), np.uint8, offset=header_bytes)

    images = contents("images-idx3", 16).reshape(-1, 784)[:rows]
    return images.astype(np.float32) / 255, contents("labels-idx1", 8)[:rows]
