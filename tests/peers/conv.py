"""Times convolution layers beside PyTorch, in both layouts, and the heuristic's pick beside the finder's best.

Each side has its filters prepared and its data in place beforehand, and counts the fastest of its runs in a turn.
Kiln has two figures: the default, and with --relaxed, which lets it take Winograd.
"""

import ctypes
import functools
import json
import os
import re
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from common import argument_parser, run, seconds_of, take_turns

RUNS = 24
MATHS = {"default": [], "relaxed": ["--relaxed"]}
LAYOUTS = {"nchw": (0, 1, 2, 3), "nhwc": (0, 2, 3, 1)}


class Layer(NamedTuple):
    batch: int
    channels: int
    outputs: int
    image: int
    size: int
    stride: int = 1
    dilation: int = 1
    groups: int = 1

    @property
    def pad(self):
        return self.size // 2 * self.dilation


# Those of kiln bench.
MAIN = {
    "3x3": Layer(8, 64, 64, 56, 3),
    "3x3-deep": Layer(8, 256, 256, 14, 3),
    "1x1": Layer(8, 256, 64, 56, 1),
    "7x7": Layer(8, 3, 64, 224, 7, stride=2),
}
OTHERS = {
    "3x3-stride": Layer(8, 128, 128, 56, 3, stride=2),
    "3x3-last": Layer(8, 512, 512, 7, 3),
    "1x1-expand": Layer(8, 256, 1024, 14, 1),
    "1x1-stride": Layer(8, 256, 512, 56, 1, stride=2),
    "depthwise": Layer(8, 144, 144, 56, 3, groups=144),
    "depthwise-stride": Layer(8, 96, 96, 112, 3, stride=2, groups=96),
    "pointwise": Layer(8, 144, 24, 56, 1),
    "3x3-single": Layer(1, 128, 128, 28, 3),
    "1x1-single": Layer(1, 2048, 512, 7, 1),
    "dilated": Layer(2, 128, 128, 65, 3, dilation=6),
    "grouped": Layer(8, 256, 256, 28, 3, groups=32),
    "blur": Layer(1, 3, 3, 1024, 7, groups=3),
}


def keep_freed_memory():
    """PyTorch allocates each output, and would otherwise pay for fresh pages in every run, which Kiln does not."""
    trim_threshold, mmap_max = -1, -4
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_max, 0)


def torch_forms(layer, x, w, layout):
    """The ways that PyTorch has from a plain tensor in this layout to another, by name."""
    order = torch.channels_last if layout == "nhwc" else torch.contiguous_format
    x, w = (torch.from_numpy(array).contiguous(memory_format=order) for array in (x, w))
    pad, stride, dilation = [layer.pad] * 2, [layer.stride] * 2, [layer.dilation] * 2
    forms = {"plain": lambda: torch.conv2d(x, w, None, stride, pad, dilation, layer.groups)}
    if torch.backends.mkldnn.is_available():
        geometry = (pad, stride, dilation, layer.groups)
        packed = torch.ops.mkldnn._reorder_convolution_weight(w, *geometry, list(x.shape))
        convolve = torch.ops.mkldnn._convolution_pointwise
        forms["prepacked"] = lambda: convolve(x, packed, None, *geometry, "none", [], "").contiguous(
            memory_format=order
        )
        if layout == "nchw":
            blocked = torch._C._nn.mkldnn_reorder_conv2d_weight(w.to_mkldnn(), *geometry, list(x.shape))
            forms["blocked"] = lambda: torch.mkldnn_convolution(x.to_mkldnn(), blocked, None, *geometry).to_dense()
    return forms


class Comparison:
    """One layer in one layout."""

    def __init__(self, kiln, folder, layer, layout):
        random = np.random.default_rng(1)
        x = random.uniform(-1, 1, (layer.batch, layer.channels, layer.image, layer.image)).astype(np.float32)
        w = random.uniform(-1, 1, (layer.outputs, layer.channels // layer.groups, layer.size, layer.size))
        w = w.astype(np.float32)
        self.kiln, self.folder, self.layout = kiln, folder, layout
        self.forms = torch_forms(layer, x, w, layout)
        self.algos, self.form = {}, None
        np.save(folder / f"{layout}.npy", np.ascontiguousarray(x.transpose(LAYOUTS[layout])))
        np.save(folder / "w.npy", w)
        self.arguments = ["conv2d", folder / f"{layout}.npy", folder / "w.npy", "--layout", layout]
        for option in ("stride", "dilation", "pad", "groups"):
            self.arguments += [f"--{option}", getattr(layer, option)]

    def kiln_with_state(self, state, command, *options):
        variables = dict(os.environ, KILN_STATE_DIR=str(self.folder / state), KILN_BUNDLE="off")
        return run(self.kiln, command, *self.arguments, *options, env=variables)

    def kiln_seconds(self, maths):
        """Nothing searches in this state folder, so the heuristic picks."""
        options = [*MATHS[maths], "--repeat", RUNS, "-o", self.folder / "out.npy"]
        messages = self.kiln_with_state("run", "run", *options).stderr
        if maths not in self.algos:
            expected = self.forms["plain"]().numpy().transpose(LAYOUTS[self.layout])
            np.testing.assert_allclose(np.load(self.folder / "out.npy"), expected, atol=1e-4 * np.abs(expected).max())
        self.algos[maths] = re.search(r"kiln: (\S+), with", messages)[1]
        return float(re.search(r"runs: (\S+) ms", messages)[1]) / 1e3

    def torch_seconds(self):
        times = {name: min(seconds_of(form) for _ in range(RUNS)) for name, form in self.forms.items()}
        self.form = min(times, key=times.get)
        return times[self.form]

    def turns(self):
        return [*(functools.partial(self.kiln_seconds, maths) for maths in MATHS), self.torch_seconds]

    def search(self):
        """For each kind of maths, the heuristic's time over the best that is allowed; and every time."""
        found = json.loads(self.kiln_with_state("find", "find", "--relaxed", "--json").stdout)
        rows = [row for row in found if row["status"] == "ok"]
        times = {row["algo"]: row["time_ms"] for row in rows}
        best = {"default": min(row["time_ms"] for row in rows if row["math"] == "full"), "relaxed": min(times.values())}
        losses = {maths: times[self.algos[maths]] / best[maths] for maths in MATHS}
        return losses, "  ".join(f"{algo} {time:.2f}" for algo, time in times.items())


def report(name, sides, ours, theirs, maths):
    """Gives PyTorch's best time over Kiln's, and that ratio in each layout."""
    figures = {f"{maths}, best against best": min(theirs) / min(ours)}
    print(f"{name}, {maths}: {min(theirs) / min(ours):.2f}x, best against best")
    for side, kiln_time, torch_time in zip(sides, ours, theirs):
        figures[f"{maths}, {side.layout}"] = torch_time / kiln_time
        print(
            f"  {side.layout}  Kiln {1e3 * kiln_time:8.3f} ms {side.algos[maths]:14} PyTorch {1e3 * torch_time:8.3f} ms"
            f" {side.form:10}{torch_time / kiln_time:6.2f}x",
            flush=True,
        )
    return figures


def compare(arguments, folder, name, layer):
    """Gives the figures of each kind of maths, and the heuristic's losses."""
    sides = [Comparison(arguments.kiln, folder, layer, layout) for layout in LAYOUTS]
    times = take_turns(arguments.rounds, *(turn for side in sides for turn in side.turns()))
    period = len(MATHS) + 1
    figures, losses = {}, {}
    for index, maths in enumerate(MATHS):
        figures |= report(name, sides, times[index::period], times[period - 1 :: period], maths)
    for side in [] if arguments.no_search else sides:
        own, table = side.search()
        losses |= {f"{name} in {side.layout}, {maths}": loss for maths, loss in own.items()}
        ratios = " and ".join(f"{loss:.2f}x ({maths})" for maths, loss in own.items())
        print(f"  {side.layout}  the heuristic takes {ratios} the finder's best, in ms: {table}", flush=True)
    return figures, losses


def summarise(title, results):
    print(f"\n{title} ({len(results)})")
    for kind in results[0][0]:
        ratios = [figures[kind] for figures, _ in results]
        print(f"  {kind:27} geometric mean {statistics.geometric_mean(ratios):.2f}x, lowest {min(ratios):.2f}x")
    if losses := {where: loss for _, each in results for where, loss in each.items()}:
        worst = max(losses, key=losses.get)
        print(f"  the heuristic takes at most {losses[worst]:.2f}x the finder's best, for {worst}")


def main():
    layers = MAIN | OTHERS
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"main, others, or any of: {' '.join(layers)} (default: all)")
    parser.add_argument("--no-search", action="store_true", help="leave out the finder")
    arguments = parser.parse_args()
    sets = {"main": MAIN, "others": OTHERS}
    names = [name for word in arguments.names or sets for name in sets.get(word, [word])]
    if unknown := [name for name in names if name not in layers]:
        parser.error(f"there is no layer {unknown[0]}")
    keep_freed_memory()
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
        results = {name: compare(arguments, Path(folder), name, layers[name]) for name in names}
    for title, members in {"The layers of kiln bench": MAIN, "The other layers": OTHERS}.items():
        if chosen := [result for name, result in results.items() if name in members]:
            summarise(title, chosen)


if __name__ == "__main__":
    main()
