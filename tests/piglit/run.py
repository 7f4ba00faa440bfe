"""Runs piglit's OpenCL C tests with its own tester, and fails if the host device does not pass one that it should.

tools/checks/piglit starts this. The tester's output for each file is kept under FOLDER/results.
"""

import argparse
import collections
import fnmatch
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIMIT_SECONDS = 900

# The files that the host device does not pass, by name, with the result that it must give. PoCL passes none of them.
EXCEPTIONS = {
    "*-generic.cl": ("skip", "it needs OpenCL C 2.0"),
    "amdgcn-callee-saved-registers.cl": ("skip", "it is for AMD's GPUs"),
    "call-clobbers-amdgcn.cl": ("skip", "it is for AMD's GPUs"),
    "amdgcn-[fi]16-inline-immediates.cl": ("skip", "it needs cl_khr_fp16"),
    "mad-mix.cl": ("skip", "it needs cl_khr_fp16"),
    "*-half-*.cl": ("skip", "it needs cl_khr_fp16"),
    "*-should-skip.cl": ("skip", "it asks for too large a group, to test the tester"),
    "include-directories.cl": ("fail", "Debian's package lacks its header"),
}

Outcome = collections.namedtuple("Outcome", "result subtests")


def read_outcome(text):
    """A tester that crashes prints no result."""
    results = re.findall(r'^PIGLIT: \{"result": "(\w+)"', text, re.MULTILINE)
    subtests = re.findall(r'^PIGLIT: \{"subtest": \{"(.*)" : "(\w+)"\}\}', text, re.MULTILINE)
    return Outcome(results[-1] if results else "crash", subtests)


def wait_within_limit(child):
    """Counts short waits, so that a pause of the whole run is not taken for a hang."""
    for _ in range(LIMIT_SECONDS):
        try:
            return child.wait(1)
        except subprocess.TimeoutExpired:
            pass
    child.kill()
    return child.wait()


def run_file(options, device, file):
    log = options.folder / "results" / device / f"{file}.log"
    if options.resume and log.exists():
        outcome = read_outcome(log.read_text(errors="replace"))
        if device == "pocl" or outcome.result == expected_of(file)[0]:
            return outcome
    log.parent.mkdir(parents=True, exist_ok=True)
    partial = log.with_suffix(".part")
    with tempfile.TemporaryDirectory() as scratch, partial.open("w") as output:
        settings = {**os.environ, "LD_LIBRARY_PATH": "lib", **settings_of(options, device, scratch)}
        command = ["bin/cl-program-tester", file]
        wait_within_limit(subprocess.Popen(command, cwd=options.folder, env=settings, stdout=output, stderr=output))
    partial.replace(log)
    return read_outcome(log.read_text(errors="replace"))


def settings_of(options, device, scratch):
    if device == "pocl":
        return {"OCL_ICD_VENDORS": "pocl.icd", "POCL_CACHE_DIR": scratch}
    return {
        "LD_PRELOAD": str(options.build / "tests/piglit/libpiglit_opencl.so"),
        "KILN_EMBED": str(options.build / "tools/embed/kiln-embed"),
        "KILN_EMBED_CACHE": "",
        "KILN_PIGLIT_SCRATCH": scratch,
        "OCL_ICD_VENDORS": scratch,
        **({"KILN_HOST_LEVEL": "baseline"} if device == "baseline" else {}),
    }


def expected_of(file):
    found = (entry for pattern, entry in EXCEPTIONS.items() if fnmatch.fnmatch(Path(file).name, pattern))
    return next(found, ("pass", ""))


def tally(results):
    return ", ".join(f"{count} {result}" for result, count in collections.Counter(results).most_common())


def run_files(options, device, files):
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = dict(zip(files, pool.map(lambda file: run_file(options, device, file), files)))
    subtests = [result for outcome in outcomes.values() for _, result in outcome.subtests]
    print(f"{device}: of {len(files)} files, {tally(outcome.result for outcome in outcomes.values())}", end="; ")
    print(f"of {len(subtests)} subtests, {tally(subtests) or 'none ran'}", flush=True)
    return outcomes


def passes_of(outcome):
    passes = collections.Counter(name for name, result in outcome.subtests if result == "pass")
    return passes + collections.Counter(["the file"] if outcome.result == "pass" else [])


def find_faults(device, outcomes, on_pocl):
    for file, outcome in outcomes.items():
        expected, reason = expected_of(file)
        others = [name for name, result in outcome.subtests if result != "pass"]
        if outcome.result != expected:
            yield f"{device}: {file}: {outcome.result}, and not {expected}"
        elif expected == "pass" and others:
            yield f"{device}: {file}: these do not pass: {', '.join(others)}"
        elif file in on_pocl and (lacking := passes_of(on_pocl[file]) - passes_of(outcome)):
            yield f"{device}: {file}: only PoCL passes {', '.join(lacking)}"
        elif reason:
            print(f"{device}: {file}: {expected}, since {reason}")


def list_files(folder):
    found = [path for root in ["tests/cl/program", "generated_tests/cl"] for path in sorted((folder / root).rglob("*"))]
    return [str(path.relative_to(folder)) for path in found if path.suffix in (".cl", ".program_test")]


def read_part(files):
    """Gives the files of part.txt, by the device that runs them."""
    by_name = {Path(file).name: file for file in files}
    part = {"host": [], "baseline": []}
    for line in (HERE / "part.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            device, *names = line.split()
            part[device] += [by_name[name] for name in names]
    return part


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), help="where piglit is unpacked")
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="Kiln's build folder")
    parser.add_argument("--full", action="store_true", help="run every file, and not only those of part.txt")
    parser.add_argument("--pocl", action="store_true", help="run them on PoCL too, and compare each subtest")
    parser.add_argument("--resume", action="store_true", help="run only what has not run yet, or has gone wrong")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    files = list_files(options.folder)
    chosen = read_part(files)
    if options.full:
        chosen["host"] = files
    outcomes = {device: run_files(options, device, listed) for device, listed in chosen.items()}
    on_pocl = run_files(options, "pocl", chosen["host"]) if options.pocl else {}
    if options.pocl and not any(outcome.result == "pass" for outcome in on_pocl.values()):
        sys.exit("PoCL passes nothing. Is it installed?")
    faults = [fault for device in outcomes for fault in find_faults(device, outcomes[device], on_pocl)]
    if faults:
        sys.exit("\n".join([*faults, f"The tester's output is under {options.folder / 'results'}."]))


if __name__ == "__main__":
    main()
