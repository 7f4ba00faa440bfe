"""Times an application's own kernels through Kiln, beside plain OpenCL, on PoCL 3.1, PoCL 7.1 and Intel's CPU runtime.
Each ratio is Kiln's time over plain OpenCL's."""

import os
import statistics
import tempfile
from pathlib import Path

from common import ROOT, argument_parser, run, seconds_of, wait_for_helpers

PROGRAM = ROOT / "build/tests/own_kernels"
PARTS = ["sizes", "starts", "close"]


class Machine:
    """A driver, with folders for the caches and for Kiln's verdicts. A folder that is not named is a new, empty one."""

    def __init__(self, vendors, folder):
        self.vendors = vendors
        self.folder = folder

    def fresh(self):
        return tempfile.mkdtemp(dir=self.folder)

    def run(self, *arguments, cache=None, driver_cache=None, state=None):
        env = dict(
            os.environ,
            OCL_ICD_VENDORS=str(self.vendors),
            KILN_CACHE_DIR=cache or self.fresh(),
            KILN_STATE_DIR=state or self.fresh(),
            POCL_CACHE_DIR=driver_cache or self.fresh(),
        )
        return run(PROGRAM, *arguments, env=env).stdout


def time_starts(machine, kernels, state):
    """One round. Only "at once" starts while a helper may still be at work."""
    times = {}

    def start(name, side, **folders):
        if name != "at once":
            wait_for_helpers()
        times[name] = seconds_of(lambda: machine.run(side, kernels, **folders))

    start("plain", "plain")
    start("untested driver", "kiln")
    cache = machine.fresh()
    start("cold", "kiln", cache=cache, state=state)
    times["helper"] = seconds_of(wait_for_helpers)
    start("second", "kiln", cache=cache, state=state)
    kept = {"cache": machine.fresh(), "driver_cache": machine.fresh(), "state": state}
    start("filling", "kiln", **kept)
    start("at once", "kiln", **kept)
    wait_for_helpers()
    return times


def compare_starts(machine, kernels, state, rounds):
    times = [time_starts(machine, kernels, state) for _ in range(rounds)]
    print(f"plain OpenCL, with no cache: {statistics.median(each['plain'] for each in times):.2f} s")
    for name, meaning in [
        ("cold", "cold start"),
        ("untested driver", "cold start that also tests the driver"),
        ("second", "second start, with no cache of the driver's"),
        ("at once", "second start at once, with the driver's cache"),
    ]:
        seconds = statistics.median(each[name] for each in times)
        print(f"{meaning}: {seconds:.2f} s, {statistics.median(each[name] / each['plain'] for each in times):.2f}x")
    print(f"the helper ends {statistics.median(each['helper'] for each in times):.2f} s after a cold start")


def time_close(machine, kernels, state):
    lines = (kernels / "programs.conf").read_text().splitlines()
    programs = [kernels / line.split()[0] for line in lines if line.strip() and not line.startswith("#")]
    cache = machine.fresh()
    for start in ["cold", "second"]:
        print(f"{len(programs)} programs, {start}:", machine.run("close", *programs, cache=cache, state=state), end="")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("peers", type=Path, help="the folder with the other drivers and darktable's package")
    parser.add_argument("--drivers", nargs="+", default=["pocl3", "pocl7", "intel"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    kernels = arguments.peers / "darktable/usr/share/darktable/kernels"
    for driver in arguments.drivers:
        print(f"\n== {driver}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            vendors = "pocl.icd" if driver == "pocl3" else arguments.peers / driver / "etc/OpenCL/vendors"
            machine = Machine(vendors, folder)
            state = machine.fresh()
            machine.run("kiln", kernels, state=state)
            wait_for_helpers()
            if "sizes" in arguments.parts:
                print(machine.run("sizes", state=state), end="", flush=True)
            if "starts" in arguments.parts:
                compare_starts(machine, kernels, state, arguments.rounds)
            if "close" in arguments.parts:
                time_close(machine, kernels, state)
            wait_for_helpers()


if __name__ == "__main__":
    main()
