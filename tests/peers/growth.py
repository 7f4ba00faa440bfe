"""Times each kind of op at ten times the size, and its first use with every cache cold."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
from common import argument_parser, run, seconds_of

WORKLOADS = ["max", "max-row", "sum", "sum-columns", "argmax", "softmax", "softmax-columns", "histogram", "matmul"]
FIRST_USES = [
    "div x.npy",
    "reduce-sum",
    "reduce-max",
    "argmax",
    "softmax",
    "log-softmax",
    "histogram --bins 9",
    "matmul x.npy",
]


def main():
    arguments = argument_parser(__doc__).parse_args()

    def bench(scale):
        return json.loads(run(arguments.kiln, "bench", *WORKLOADS, "--json", "--repeat", 5, "--scale", scale).stdout)

    for small, large in zip(bench(1), bench(10)):
        print(f"{small['name']:20} ten times the size takes {large['time_ms'] / small['time_ms']:4.1f} times as long")

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for use in FIRST_USES:
            op, *rest = use.split()
            times = {}
            for kind in ["float32"] if op == "matmul" else ["float32", "float16", "float64"]:
                np.save("x.npy", np.ones((300, 300), kind))
                caches = {name: Path(tempfile.mkdtemp(dir=folder)) for name in ["KILN_CACHE_DIR", "POCL_CACHE_DIR"]}
                command = [arguments.kiln, "run", op, "x.npy", *rest, "-o", "y.npy"]
                times[kind] = seconds_of(lambda command=command, caches=caches: run(*command, env=os.environ | caches))
            print(
                f"{op:20} first use: " + ", ".join(f"{kind} {seconds:.1f} s" for kind, seconds in times.items()),
                flush=True,
            )


if __name__ == "__main__":
    main()
