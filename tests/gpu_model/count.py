#!/usr/bin/env python3
"""Counts what kiln bench's workloads would do on four imitated cards. docs/gpu.md explains the counts."""

import argparse
import json
import math
import os
import subprocess
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORD = HERE / "figures.txt"

# The parts of each card that take whole groups. On the Xe those are its sub-slices, and not the units that it reports.
UNITS = {"h100": 132, "amd": 16, "intel": 6, "mali": 4}
LARGE_SHARE = 0.05
PLENTY_BUSY = 8
SOLVER = "svm_solve"

# Each aim is a limit, and +1 if a larger figure is worse or -1 if it is better.
AIMS = {
    "ms": (None, 1),
    "commands": (None, 1),
    "waits": (None, 1),
    "longest_ms": (100, 1),
    "busy": (2, -1),
    "round_commands": (8, 1),
    "round_waits": (1 / 8, 1),
    "bus": (1.2, 1),
    "allocated": (2, 1),
    "useful": (0.5, -1),
    "step": (2, 1),
}
# The figures that come from samples move a little with whatever ran before them.
EXACT = {"commands", "waits", "round_commands", "round_waits"}
SLACK = 0.02
# A figure that improves by more than this must be recorded too. That keeps the gain, and shows a broken counter.
LARGE_GAIN = 0.2


def run_jobs(build, device, names):
    """Gives each job's records, and the size of each buffer on the card."""
    driver = build / "tests/libfake_driver.so"
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("KILN_", "FAKE_"))}
    variables |= dict.fromkeys(
        ["KILN_HOST", "KILN_HELPER", "KILN_ISOLATION", "KILN_CACHE_DIR", "KILN_STATE_DIR"], "off"
    )
    variables |= {
        "OCL_ICD_VENDORS": str(driver),
        "FAKE_DEVICE": device,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "FAKE_DRY": str(HERE / "instrument.py"),
        "FAKE_DRY_CACHE": os.environ.get("FAKE_DRY_CACHE", str(build / "tests/caches/dry")),
        "KILN_FASHION_DIR": str(HERE),  # The rows are made up whether or not the real ones are installed.
    }
    command = [build / "tests/gpu_model_jobs", driver, *names]
    done = subprocess.run(command, env=variables, text=True, stdout=subprocess.PIPE)
    jobs, sizes, name, records = {}, {}, None, []
    if done.returncode:
        sys.exit(f"{device}: the jobs failed with status {done.returncode}, after\n{done.stdout[-1000:]}")
    for record in map(json.loads, done.stdout.splitlines()):
        if "job" in record:
            name, records = record["job"], []
        elif "end" in record:
            jobs[name] = [*records, record]
        elif "allocation" in record and not record["on_host"]:
            sizes[record["allocation"]] = record["bytes"]
        records.append(record)
    return jobs, sizes


def having(key, records):
    return [record for record in records if key in record]


def later_rounds(records):
    """Gives the records from the host's first wait in the rounds to its last, and the rounds among them."""
    waits, rounds = [], 0
    for at, record in enumerate(records):
        rounds = record.get("round", rounds)
        if "wait" in record and rounds > 0 and (not waits or rounds > waits[-1][1]):
            waits.append((at, rounds))
    if len(waits) < 2:
        sys.exit(f"{records[0]['job']} does not wait twice between launches of {SOLVER}")
    return records[waits[0][0] : waits[-1][0]], waits[-1][1] - waits[0][1]


def launches_by_shape(records):
    shapes = defaultdict(list)
    for launch in having("launch", records):
        shapes[launch["launch"], launch["groups"]].append(launch)
    return shapes


def least_busy(records, units):
    seconds = sum(record["seconds"] for record in having("seconds", records))
    busy = [PLENTY_BUSY]
    for (name, _), launches in launches_by_shape(records).items():
        if not name.startswith(SOLVER) and sum(each["own_seconds"] for each in launches) > LARGE_SHARE * seconds:
            busy.append(max(each["busy_groups"] for each in launches) / units)
    return min(busy)


def buffers_of(launch):
    return [argument for argument in launch["arguments"] if isinstance(argument, dict)]


def allocated_to_touched(records, sizes):
    """Of a buffer that was there before the job, only what the job touches counts as allocated."""
    own = {record["allocation"] for record in having("allocation", records)} & sizes.keys()
    written, read = Counter(), Counter()
    for transfer in having("transfer", records):
        written[transfer["buffer"]] += transfer["bytes"] * (transfer["transfer"] != "read")
    for launch in having("launch", records):
        for buffer in buffers_of(launch):
            written[buffer["buffer"]] += buffer["written"]
            read[buffer["buffer"]] += buffer["read"]
    given = sum(min(sizes[number], read[number] + written[number]) for number in read.keys() & sizes.keys() - own)
    touched = sum(min(sizes[number], written[number]) for number in own)
    return (given + sum(sizes[number] for number in own)) / (given + touched)


def figures_of(records, sizes, units):
    end = records[-1]
    kind = end["end"]
    counted, rounds = later_rounds(records) if kind == "rounds" else (records, 1)
    commands = having("seconds", counted)
    per = "round_" if kind == "rounds" else ""
    figures = {
        "ms": 1e3 * sum(command["seconds"] for command in commands) / rounds,
        f"{per}commands": len(commands) / rounds,
        f"{per}waits": len(having("wait", counted)) / rounds,
        "longest_ms": 1e3 * max(launch["seconds"] for launch in having("launch", records)),
    }
    if kind != "whole":
        figures["busy"] = least_busy(counted, units)
    if end["host_bytes"]:
        figures["bus"] = sum(transfer["bus"] for transfer in having("transfer", records)) / end["host_bytes"]
    if kind != "rounds":
        figures["allocated"] = allocated_to_touched(records, sizes)
    if end["multiply_adds"]:
        figures["useful"] = end["multiply_adds"] / sum(each["multiply_adds"] for each in having("launch", records))
    return figures


def add_steps(table):
    """Gives each NAME-over the factor between its time and that of NAME-under."""
    for (name, device), figures in table.items():
        under = table.get((name.removesuffix("over") + "under", device))
        if under and name.endswith("-over"):
            figures["step"] = max(figures["ms"] / under["ms"], under["ms"] / figures["ms"])


def misses_aim(figure, value):
    limit, sense = AIMS[figure]
    return limit is not None and sense * value > sense * limit


def line_of(key, figures):
    shown = (f"{figure}={value:.4g}{'!' * misses_aim(figure, value)}" for figure, value in figures.items())
    return f"{key[0]:<25} {key[1]:<5} {' '.join(shown)}"


def parse_line(line):
    name, device, *pairs = line.replace("!", "").split()
    return (name, device), {figure: float(value) for figure, value in (pair.split("=") for pair in pairs)}


def print_launches(records):
    print(f"    {'kernel':<28} launches   groups     busy   ms each  operations  item steps   multiply-adds      bytes")
    for (name, groups), launches in launches_by_shape(records).items():
        most = max(launches, key=lambda launch: launch["seconds"])
        moved = sum(buffer["read"] + buffer["written"] for buffer in buffers_of(most))
        print(
            f"    {name:<28} {len(launches):8} {groups:8} {most['busy_groups']:8.0f} {1e3 * most['seconds']:9.3f}"
            f" {most['operations']:11.3g} {most['chain']:12.3g} {most['multiply_adds']:14.3g} {moved:10.3g}"
        )
    transfers = Counter(transfer["transfer"] for transfer in having("transfer", records))
    largest = sorted((each["bytes"] for each in having("allocation", records) if not each["on_host"]), reverse=True)[:4]
    print(f"    transfers: {dict(transfers)}; the bytes of the largest buffers: {largest}")


def complaints(table, recorded):
    for key in sorted(table.keys() ^ recorded.keys()):
        yield f"{key[0]} on {key[1]} {'has no recorded figures' if key in table else 'did not run'}"
    for key in sorted(table.keys() & recorded.keys()):
        for figure, value in table[key].items():
            old, sense = recorded[key].get(figure, math.nan), AIMS[figure][1]
            if not -LARGE_GAIN * old <= sense * (value - old) <= (0 if figure in EXACT else SLACK * old):
                yield f"{key[0]} on {key[1]}: {figure} has gone from {old} to {value}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="show these workloads' launches; with none, check all the figures")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--device", action="append", choices=UNITS, help="with names: only under this imitation")
    parser.add_argument("--record", action="store_true", help=f"write all the figures to {RECORD.name}")
    options = parser.parse_args()
    if (options.record and options.names) or (options.device and not options.names):
        parser.error("--device needs names, and --record takes none")

    devices = options.device or list(UNITS)
    with ThreadPoolExecutor(len(devices)) as pool:
        runs = dict(zip(devices, pool.map(lambda one: run_jobs(options.build.resolve(), one, options.names), devices)))
    jobs = {(name, device): runs[device][0][name] for name in runs[devices[0]][0] for device in devices}
    if not jobs:
        parser.error("no workload has such a name")
    table = {key: figures_of(records, runs[key[1]][1], UNITS[key[1]]) for key, records in jobs.items()}
    add_steps(table)
    lines = {key: line_of(key, figures) for key, figures in table.items()}

    if options.names:
        for key, line in lines.items():
            print(line)
            print_launches(jobs[key])
        return
    if options.record:
        RECORD.write_text("".join(f"{line}\n" for line in lines.values()))
    worse = list(
        complaints(dict(map(parse_line, lines.values())), dict(map(parse_line, RECORD.read_text().splitlines())))
    )
    print(f"{len(lines)} jobs ran, and {sum(line.count('!') for line in lines.values())} of their figures miss an aim")
    if worse:
        sys.exit("\n".join([*worse, "If that is meant, run tests/gpu_model/count.py --record, and update docs/gpu.md"]))


if __name__ == "__main__":
    main()
