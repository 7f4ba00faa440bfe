"""Times the workloads of `kiln bench` beside a peer, on the same shapes and the same distribution."""

import json
import os
import statistics
from pathlib import Path

import numpy as np
from common import argument_parser, report, run, seconds_of, take_turns

RUNS = 21
WARM_UP_RUNS = 3


def uniform(count, seed):
    return np.random.default_rng(seed).random(count, np.float32) * 8 - 4


def torch_workloads(scale, device):
    """Every large output is allocated beforehand, as Kiln's is."""
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    a, b = (torch.from_numpy(uniform(scale << 24, seed)).to(device) for seed in (1, 2))
    out = torch.empty_like(a)
    counts = torch.empty(256, device=device)
    rows = 960 * scale
    left, right = a[: rows * 784].view(rows, 784), b[: 784 * 8192].view(784, 8192)

    def softmax(length, axis=-1):
        source, target = a.view(-1, length), out.view(-1, length)
        return lambda: torch.softmax(source, axis, out=target)

    def maximum(length, rows_of_b, columns_of_b):
        count = len(a) // length * length
        source, target = a[:count].view(-1, length), out[:count].view(-1, length)
        other = b[: rows_of_b * columns_of_b].view(rows_of_b, columns_of_b)
        return lambda: torch.maximum(source, other, out=target)

    def reduction(function, length, *axis):
        source = a[: len(a) // length * length].view(-1, length)
        return lambda: function(source, *axis)

    def summary():
        return a.mean(), a.std(), torch.abs(a, out=out).mean(), torch.aminmax(a)

    product = out[: rows * 8192].view(rows, 8192)
    workloads = {
        "copy": lambda: out.copy_(a),
        "max": lambda: torch.maximum(a, b, out=out),
        "max-scalar": maximum(4096, 1, 1),
        "max-row": maximum(4096, 1, 4096),
        "max-short-row": maximum(3, 1, 3),
        "max-column": maximum(4096, 4096 * scale, 1),
        "max-transposed": lambda: torch.maximum(a.view(-1, 4096), b.view(4096, -1).T, out=out.view(-1, 4096)),
        "sum": reduction(torch.sum, 4096),
        "sum-rows": reduction(torch.sum, 4096, 1),
        "sum-short-rows": reduction(torch.sum, 16, 1),
        "sum-tiny-rows": reduction(torch.sum, 10, 1),
        "sum-columns": reduction(torch.sum, 4096, 0),
        "sum-few-columns": reduction(torch.sum, 3, 0),
        "reduce-max": reduction(torch.max, 4096),
        "argmax": reduction(torch.argmax, 4096),
        "argmax-rows": reduction(torch.argmax, 4096, 1),
        "argmax-columns": reduction(torch.argmax, 4096, 0),
        "softmax": softmax(4096),
        "softmax-short": softmax(16),
        "softmax-long": softmax(131072),
        "softmax-columns": softmax(4096, 0),
        "stats": lambda: (*summary(), torch.histc(a, 20)),
        "stats-summary": summary,
        "matmul": lambda: torch.matmul(left, right, out=product),
    }
    if device == "cuda":
        workloads["histogram"] = lambda: torch.histc(a, 256, -4, 4, out=counts)
        workloads["histogram-one-bin"] = lambda: torch.histc(a, 256, -4, 2044, out=counts)
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    return f"PyTorch {torch.__version__}", workloads, wait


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
