"""Times the workloads of `kiln bench` beside a peer, on the same shapes and the same distribution."""

import json
import os
import statistics
import sys
from pathlib import Path

import numpy as np
from common import ROOT, argument_parser, report, run, seconds_of, take_turns

RUNS = 21
WARM_UP_RUNS = 3


def uniform(count, seed):
    return np.random.default_rng(seed).random(count, np.float32) * 8 - 4


def torch_workloads(scale, device):
    """These are the device report's. On a CPU, the histogram has a faster peer."""
    sys.path.append(str(ROOT / "tools/device-report-files"))
    from peers import TorchWorkloads

    peer = TorchWorkloads(scale, device)
    workloads = peer.streams() | {"matmul": peer.product("matmul")}
    workloads = {name: action for name, action in workloads.items() if device != "cpu" or "histogram" not in name}
    return f"PyTorch {peer.torch.__version__}", workloads, peer.wait


def boost_workloads(scale):
    import boost_histogram as bh

    values = uniform(scale << 24, 1)

    def histogram(high):
        counts = bh.Histogram(bh.axis.Regular(256, -4, high), storage=bh.storage.Int64())
        return lambda: counts.fill(values, threads=len(os.sched_getaffinity(0)))

    workloads = {"histogram": histogram(4), "histogram-one-bin": histogram(2044)}
    return f"boost-histogram {bh.__version__}", workloads, lambda: None


def openblas_workloads(scale):
    """NumPy must be one that was built with it."""
    blas = np.show_config("dicts")["Build Dependencies"]["blas"]["name"]
    if "openblas" not in blas + Path("/proc/self/maps").read_text():
        raise SystemExit(f"this NumPy uses {blas}")
    left = uniform(960 * scale * 784, 1).reshape(-1, 784)
    right = uniform(784 * 8192, 2).reshape(784, 8192)
    product = left @ right
    return "OpenBLAS", {"matmul": lambda: np.matmul(left, right, out=product)}, lambda: None


def compare(arguments, name, peer, action, wait):
    shares = []

    def kiln_seconds():
        output = run(arguments.kiln, "bench", name, "--json", "--repeat", RUNS, "--scale", arguments.scale).stdout
        (result,) = json.loads(output)
        shares.append((result["share"], result["limit"]))
        return result["time_ms"] / 1e3

    def peer_seconds():
        times = [seconds_of(lambda: (action(), wait())) for _ in range(WARM_UP_RUNS + RUNS)]
        return statistics.median(times[WARM_UP_RUNS:])

    ours, theirs = take_turns(arguments.rounds, kiln_seconds, peer_seconds)
    share, limit = statistics.median_low(shares[1:])
    report(name, ours, peer, theirs, f"{share:6.0%} of {limit}")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("peer", choices=["torch", "torch-cuda", "boost", "openblas"])
    parser.add_argument("--scale", type=int, default=1, help="as for kiln bench")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these workloads")
    arguments = parser.parse_args()
    if arguments.peer in ("boost", "openblas"):
        peer, workloads, wait = (boost_workloads if arguments.peer == "boost" else openblas_workloads)(arguments.scale)
    else:
        peer, workloads, wait = torch_workloads(arguments.scale, "cuda" if arguments.peer == "torch-cuda" else "cpu")
    for name, action in workloads.items():
        if name in (arguments.only or workloads):
            compare(arguments, name, peer, action, wait)


if __name__ == "__main__":
    main()
