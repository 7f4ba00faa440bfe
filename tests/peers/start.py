"""Times starts on small inputs, with PoCL's own cache empty: one op with Kiln's cache warm and cold; and every op from
a bundle, on new shapes, beside a start that has both caches warm."""

import itertools
import os
import tempfile
from pathlib import Path

import numpy as np
from common import ROOT, argument_parser, report, run, seconds_of, take_turns, wait_for_helpers


def main():
    arguments = argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "x.npy", np.random.default_rng(1).random((64, 10), np.float32))

        def seconds_with(command, **variables):
            env = dict(os.environ, POCL_CACHE_DIR=tempfile.mkdtemp(dir=folder))
            wait_for_helpers()
            return seconds_of(lambda: run(*command, env=env | {key: str(value) for key, value in variables.items()}))

        softmax = [arguments.kiln, "run", "softmax", folder / "x.npy", "-o", folder / "y.npy"]
        warm, cold = take_turns(
            arguments.rounds,
            lambda: seconds_with(softmax, KILN_CACHE_DIR=folder / "kept"),
            lambda: seconds_with(softmax, KILN_CACHE_DIR=tempfile.mkdtemp(dir=folder)),
        )
        report("start, cache warm", warm, "cache cold", cold)

        bundle = folder / "builtin.kiln"
        seconds = seconds_with([arguments.kiln, "compile", "--builtin", "-o", bundle])
        print(f"compile --builtin    {seconds:.1f} s, {bundle.stat().st_size / 2**20:.1f} MiB")
        every_op = ROOT / "build/tests/every_op"
        seeds = itertools.count(1)
        bundled, warm = take_turns(
            arguments.rounds,
            lambda: seconds_with([every_op, next(seeds), "small"], KILN_CACHE_DIR="off", KILN_BUNDLE=bundle),
            lambda: seconds_with(
                [every_op, 1, "small"], KILN_CACHE_DIR=folder / "kept", POCL_CACHE_DIR=folder / "pocl"
            ),
        )
        report("every op, bundle", bundled, "both caches warm", warm)


if __name__ == "__main__":
    main()
