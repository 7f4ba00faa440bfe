"""Times PyTorch or scikit-learn on the workloads that a device report has timed so far."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import queue
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Callable

Entry = dict[str, Any]
Action = Callable[[], object]

RUNS = 21
WARM_UP_RUNS = 3
SKLEARN_CACHE_MB = 1000

# These have the shapes of tools/kiln/workloads/workloads.c. A product has its rows, depth and columns, and the index of
# the one that grows with the scale. A layer has its channels in and out, its image, its filter and its stride.
PRODUCTS = {
    "matmul": (960, 784, 8192, 0),
    "matmul-square": (4096, 4096, 4096, 0),
    "matmul-vector": (4096, 4096, 1, 0),
    "matmul-row": (1, 4096, 4096, 2),
    "matmul-thin": (4096, 4096, 16, 0),
    "matmul-deep": (64, 262144, 64, 1),
    "matmul-deep-tiny": (4, 4194304, 4, 1),
}
LAYERS = {
    "conv-3x3": (64, 64, 56, 3, 1),
    "conv-3x3-deep": (256, 256, 14, 3, 1),
    "conv-1x1": (256, 64, 56, 1, 1),
    "conv-7x7": (3, 64, 224, 7, 2),
}


class TorchWorkloads:
    """Every large output but a convolution's is allocated beforehand, as Kiln's is. All arithmetic is full f32."""

    def __init__(self, scale: int, device: str) -> None:
        import torch

        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        torch.manual_seed(1)
        self.torch, self.scale, self.device = torch, scale, torch.device(device)
        self.a, self.b, self.out = (torch.empty(scale << 24, device=device).uniform_(-4, 4) for _ in range(3))

    def wait(self) -> None:
        if self.device.type != "cpu":
            getattr(self.torch, self.device.type).synchronize(self.device)

    @staticmethod
    def matrix(buffer: Any, columns: int, rows: int | None = None) -> Any:
        rows = rows or len(buffer) // columns
        return buffer[: rows * columns].view(rows, columns)

    def maximum(self, length: int, other: Any) -> Action:
        source, target = self.matrix(self.a, length), self.matrix(self.out, length)
        return lambda: self.torch.maximum(source, other, out=target)

    def reduction(self, function: Any, length: int, *axis: int) -> Action:
        source = self.matrix(self.a, length)
        return lambda: function(source, *axis)

    def softmax(self, length: int, axis: int = -1) -> Action:
        source, target = self.matrix(self.a, length), self.matrix(self.out, length)
        return lambda: self.torch.softmax(source, axis, out=target)

    def summary(self) -> tuple[Any, ...]:
        return self.a.mean(), self.a.std(), self.torch.abs(self.a, out=self.out).mean(), self.torch.aminmax(self.a)

    def product(self, name: str) -> Action:
        *extents, scaled = PRODUCTS[name]
        extents[scaled] *= self.scale
        rows, depth, columns = extents
        left, right = self.matrix(self.a, depth, rows), self.matrix(self.b, columns, depth)
        result = self.matrix(self.out, columns, rows)
        return lambda: self.torch.matmul(left, right, out=result)

    def convolution(self, name: str, layout: Any) -> Action:
        channels, outputs, image, side, stride = LAYERS[name]
        images = self.a[: 8 * self.scale * channels * image**2].view(-1, channels, image, image)
        filters = self.b[: outputs * channels * side**2].view(outputs, channels, side, side)
        images, filters = images.contiguous(memory_format=layout), filters.contiguous(memory_format=layout)
        return lambda: self.torch.conv2d(images, filters, stride=stride, padding=side // 2)

    def streams(self) -> dict[str, Action]:
        torch, a, b = self.torch, self.a, self.b
        return {
            "copy": lambda: self.out.copy_(a),
            "max": self.maximum(4096, self.matrix(b, 4096)),
            "softmax": self.softmax(4096),
            "histogram": lambda: torch.histc(a, 256, -4, 4),
            "histogram-one-bin": lambda: torch.histc(a, 256, -4, 2044),
            "max-scalar": self.maximum(4096, self.matrix(b, 1, 1)),
            "max-row": self.maximum(4096, self.matrix(b, 4096, 1)),
            "max-short-row": self.maximum(3, self.matrix(b, 3, 1)),
            "max-column": self.maximum(4096, self.matrix(b, 1, 4096 * self.scale)),
            "max-transposed": self.maximum(4096, b.view(4096, -1).T),
            "sum": self.reduction(torch.sum, 4096),
            "sum-rows": self.reduction(torch.sum, 4096, 1),
            "sum-short-rows": self.reduction(torch.sum, 16, 1),
            "sum-tiny-rows": self.reduction(torch.sum, 10, 1),
            "sum-columns": self.reduction(torch.sum, 4096, 0),
            "sum-few-columns": self.reduction(torch.sum, 3, 0),
            "reduce-max": self.reduction(torch.max, 4096),
            "argmax": self.reduction(torch.argmax, 4096),
            "argmax-rows": self.reduction(torch.argmax, 4096, 1),
            "argmax-columns": self.reduction(torch.argmax, 4096, 0),
            "softmax-short": self.softmax(16),
            "softmax-long": self.softmax(131072),
            "softmax-columns": self.softmax(4096, 0),
            "stats": lambda: (*self.summary(), torch.histc(a, 20)),
            "stats-summary": self.summary,
        }

    def each(self) -> Iterator[tuple[str, Action]]:
        """The products come first, since they have a target."""
        yield from ((name, self.product(name)) for name in PRODUCTS)
        yield from self.streams().items()
        for name in LAYERS:
            yield name, self.convolution(name, self.torch.contiguous_format)
            yield f"{name}-nhwc", self.convolution(name, self.torch.channels_last)


def torch_device_for(device: Entry) -> str | None:
    """AMD's OpenCL names a card by its architecture, and Mesa adds words to the name."""
    import torch

    if device["kind"] == "CPU":
        return "cpu"
    for kind in ["cuda", "xpu"]:
        backend: Any = getattr(torch, kind, None)
        for index in range(backend.device_count() if backend and backend.is_available() else 0):
            card = backend.get_device_properties(index)
            names = [card.name, getattr(card, "gcnArchName", "").partition(":")[0]]
            if any(name and name in device["name"] for name in names):
                return f"{kind}:{index}"
    return None


def median_ms(action: Action, wait: Callable[[], None], end: float) -> float:
    """Each run is awaited, as in kiln bench. The first never counts."""
    times: list[float] = []
    while len(times) < WARM_UP_RUNS + RUNS and (len(times) < 2 or time.monotonic() < end):
        start = time.perf_counter()
        action()
        wait()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[min(WARM_UP_RUNS, len(times) - 1) :])


def time_torch(report: Entry, deadline: float) -> Iterator[Entry]:
    timed = [entry for part in ["targets", "ops"] for entry in report.get(part, []) if "scale" in entry]
    if not timed:
        print("Kiln has timed no op to compare.")
        return
    import torch

    device = torch_device_for(next(each for each in report["devices"]["devices"] if each["name"] == timed[0]["device"]))
    if not device:
        print(f"PyTorch {torch.__version__} does not offer {timed[0]['device']}.")
        return
    workloads = TorchWorkloads(timed[0]["scale"], device)
    for name, action in workloads.each():
        entry = {"name": name, "peer": f"PyTorch {torch.__version__} on {device}", "scale": workloads.scale}
        now = time.monotonic()
        try:
            if now < deadline:
                entry["time_ms"] = median_ms(action, workloads.wait, now + (deadline - now) / 20)
            else:
                entry["skipped"] = "the time ran out"
        except RuntimeError as error:
            entry["failed"] = str(error).partition("\n")[0]
        yield entry


def fit(workload: Entry, folder: Path) -> Entry:
    """Sparse rows are given as such. kiln bench's regression has an epsilon of 0.125."""
    import numpy as np
    from scipy.sparse import csr_matrix
    from sklearn import svm

    stem = folder / workload["name"]
    rows, labels = np.load(f"{stem}.values.npy").astype(np.float64), np.load(f"{stem}.labels.npy")
    if rows.shape[1] < workload["features"]:
        starts = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
        rows = csr_matrix(
            (rows.ravel(), np.load(f"{stem}.indices.npy").ravel(), starts), (len(rows), workload["features"])
        )
    options = {"C": workload["c"], "gamma": workload["gamma"], "cache_size": SKLEARN_CACHE_MB}
    model = svm.SVC(**options) if "accuracy" in workload else svm.SVR(epsilon=0.125, **options)
    start = time.perf_counter()
    model.fit(rows, labels)
    return {"time_ms": 1e3 * (time.perf_counter() - start), "support_vectors": len(model.support_)}


def time_sklearn(report: Entry, deadline: float, folder: Path) -> Iterator[Entry]:
    """A fit takes one core and cannot be stopped, so several run at once, on threads that may be left behind."""
    waiting = [entry for entry in report.get("svm", []) if "time_ms" in entry]
    if not waiting:
        print("Kiln has timed no SVM to compare.")
        return
    import sklearn

    unfinished = [entry["name"] for entry in waiting]
    finished: queue.Queue[Entry] = queue.Queue()
    turns = iter(waiting)

    def work() -> None:
        for workload in turns:
            try:
                finished.put({"name": workload["name"], **fit(workload, folder)})
            except (MemoryError, OSError, ValueError) as error:
                finished.put({"name": workload["name"], "failed": str(error)})

    for _ in range(max(len(os.sched_getaffinity(0)) // 2, 1)):
        threading.Thread(target=work, daemon=True).start()
    while unfinished:
        try:
            entry = finished.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            entry = {"name": unfinished[0], "skipped": "the time ran out"}
        if entry["name"] in unfinished:
            unfinished.remove(entry["name"])
            yield {**entry, "peer": f"scikit-learn {sklearn.__version__}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["torch", "sklearn"])
    parser.add_argument("report", type=Path, help="report.json")
    parser.add_argument("rows", type=Path, help="the folder of kiln bench --save")
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("-o", dest="output", type=Path, required=True, help="a file for the results, as they come")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    if not importlib.util.find_spec(arguments.peer):
        print(f"This Python has no {arguments.peer}.")
        return
    report = json.loads(arguments.report.read_text(errors="replace"))
    is_torch = arguments.peer == "torch"
    entries = []
    for entry in time_torch(report, deadline) if is_torch else time_sklearn(report, deadline, arguments.rows):
        entries.append(entry)
        draft = arguments.output.with_suffix(".new")
        draft.write_text(json.dumps(entries, indent="\t") + "\n")
        draft.replace(arguments.output)
        outcome = f"{entry['time_ms']:9.3f} ms" if "time_ms" in entry else entry.get("skipped") or entry["failed"]
        print(f"{entry['name']:18} {outcome}, {entry['peer']}", flush=True)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # A fit that is still running must not meet the end of the interpreter.
