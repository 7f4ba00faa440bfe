"""Times the workloads of `kiln bench` beside a peer, on the same shapes and the same distribution."""

import json
import os
import statistics

import numpy as np
from common import argument_parser, report, run, seconds_of, take_turns

RUNS = 21
WARM_UP_RUNS = 3


def uniform(count, seed):
    return np.random.default_rng(seed).random(count, np.float32) * 8 - 4


def torch_workloads(scale, device):
    """Every output is allocated beforehand, as Kiln's is."""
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

    product = out[: rows * 8192].view(rows, 8192)
    workloads = {
        "copy": lambda: out.copy_(a),
        "max": lambda: torch.maximum(a, b, out=out),
        "softmax": softmax(4096),
        "softmax-short": softmax(16),
        "softmax-long": softmax(131072),
        "softmax-columns": softmax(4096, 0),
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


def compare(arguments, name, peer, action, wait):
    def kiln_seconds():
        output = run(arguments.kiln, "bench", name, "--json", "--repeat", RUNS, "--scale", arguments.scale).stdout
        return json.loads(output)[0]["time_ms"] / 1e3

    def peer_seconds():
        times = [seconds_of(lambda: (action(), wait())) for _ in range(WARM_UP_RUNS + RUNS)]
        return statistics.median(times[WARM_UP_RUNS:])

    ours, theirs = take_turns(arguments.rounds, kiln_seconds, peer_seconds)
    report(name, ours, peer, theirs)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("peer", choices=["torch", "torch-cuda", "boost"])
    parser.add_argument("--scale", type=int, default=1, help="as for kiln bench")
    arguments = parser.parse_args()
    if arguments.peer == "boost":
        peer, workloads, wait = boost_workloads(arguments.scale)
    else:
        peer, workloads, wait = torch_workloads(arguments.scale, "cuda" if arguments.peer == "torch-cuda" else "cpu")
    for name, action in workloads.items():
        compare(arguments, name, peer, action, wait)


if __name__ == "__main__":
    main()
