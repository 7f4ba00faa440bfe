"""Times `kiln run softmax` on a small input with Kiln's cache warm and with it cold. PoCL's own is empty in both."""

import os
import tempfile
from pathlib import Path

import numpy as np
from common import argument_parser, report, run, seconds_of, take_turns


def main():
    arguments = argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "x.npy", np.random.default_rng(1).random((64, 10), np.float32))

        def seconds_with(cache):
            env = dict(os.environ, KILN_CACHE_DIR=str(cache), POCL_CACHE_DIR=tempfile.mkdtemp(dir=folder))
            command = [arguments.kiln, "run", "softmax", folder / "x.npy", "-o", folder / "y.npy"]
            return seconds_of(lambda: run(*command, env=env))

        warm, cold = take_turns(
            arguments.rounds, lambda: seconds_with(folder / "kept"), lambda: seconds_with(tempfile.mkdtemp(dir=folder))
        )
        report("start, cache warm", warm, "cache cold", cold)


if __name__ == "__main__":
    main()
