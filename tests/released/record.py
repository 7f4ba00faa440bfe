"""usage: record.py BUILD FOLDER

Writes what a release must go on supporting: its interface, and a small file in each stored format with what the
release makes of it. tools/checks/abi --record calls it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from interface import command_facts, header_facts

KERNEL = """#include "answer.h"

kernel void answer(global int *out)
{
    volatile int wasted = 0;
    while (wasted < WASTE)
        wasted++;
    *out = FACTOR * TERM;
}
"""
HEADER = "#define FACTOR 6\n#ifndef TERM\n#define TERM 1\n#endif\n"
OPTIONS = "-DWASTE=0 -DTERM=7 -cl-mad-enable"

# Each model's data, and its options.
MODELS = {
    "c-svc": ("classes.txt", "-s 0 -b 1"),
    "nu-svc": ("classes.txt", "-s 1 -t 1 -d 2 -r 1"),
    "one-class": ("classes.txt", "-s 2 -b 1"),
    "epsilon-svr": ("values.txt", "-s 3 -t 3 -g 0.1 -b 1"),
    "nu-svr": ("values.txt", "-s 4 -t 0"),
}


def run(*command, **variables):
    env = dict(os.environ, **variables)
    return subprocess.run(list(map(str, command)), env=env, text=True, stdout=subprocess.PIPE, check=True).stdout


def write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_data():
    rng = np.random.default_rng(1)
    classes = np.arange(30) % 3
    points = (rng.normal(size=(30, 3)) + 3 * np.eye(3)[classes]).round(2)
    features = [f"1:{x} 2:{y} 7:{z}" for x, y, z in points]
    write_lines("classes.txt", (f"{label - 1} {row}" for label, row in zip(classes, features)))
    write_lines("values.txt", (f"{point.sum():.2f} {row}" for point, row in zip(points, features)))
    rows = ['Sample,"Length, cm",Width,Colour,Notes,Species']
    for i, (x, y, _) in enumerate(points):
        colour, species = ["blue", "pale red"][i % 2], ["rosé", "tulip", "100% iris"][classes[i]]
        rows.append(f"S{i},{x},{'' if i == 4 else y},{colour},seen {i % 5} times,{species}")
    write_lines("sheet.csv", rows)


def write_models(kiln):
    for name, (data, options) in MODELS.items():
        run(kiln, "svm", "train", "-q", *options.split(), data, f"{name}.model")
        probabilities = ["-b", "1"] if "-b" in options else []
        run(kiln, "svm", "predict", *probabilities, data, f"{name}.model", f"{name}.predicted")
    columns = ["--id-column", "Sample", "--ignore-columns", "Notes", "--missing", "median"]
    run(kiln, "svm", "auto", "-q", *columns, "sheet.csv", "sheet.model")
    run(kiln, "svm", "predict", "--missing", "median", "sheet.csv", "sheet.model", "sheet.predicted.csv")
    Path("values.scaled").write_text(run(kiln, "svm", "scale", "-y", 0, 1, "-s", "values.range", "values.txt"))


def write_log(kiln, recording, scratch):
    run(recording, scratch / "log", "first", "dense", 0x3FFFFF, 1)
    shutil.copy(scratch / "log/stats.kilnlog", ".")
    Path("stats.json").write_text(run(kiln, "log", "show", "stats.kilnlog", "--json"))


def write_device_files(kiln, tests, scratch):
    """They are for the fake driver's portable device, so that any machine can use them."""
    Path("answer.cl").write_text(KERNEL)
    Path("answer.h").write_text(HEADER)
    (scratch / "vendors").mkdir()
    write_lines(scratch / "vendors/fake.icd", [tests / "libfake_driver.so"])
    os.environ.update(OCL_ICD_VENDORS=f"{scratch}/vendors", FAKE_DEVICE="portable", KILN_STATE_DIR=f"{scratch}/state")
    run(tests / "tuned", "answer.cl", "find")
    run(tests / "run_file", "answer.cl", OPTIONS, KILN_CACHE_DIR=f"{scratch}/cache")
    run(kiln, "compile", "answer.cl", "--options", OPTIONS, "-o", "programs.kiln")
    run(kiln, "compile", "answer.cl", "-DWASTE=0", "--spirv", "--device", "none", "-o", "spirv.kiln")
    for name in "programs", "spirv":
        Path(f"{name}.json").write_text(run(kiln, "bundle", "list", f"{name}.kiln", "--json"))
    shutil.copytree(scratch / "state", "state", ignore=shutil.ignore_patterns("*.verdict"))
    shutil.copytree(scratch / "cache", "cache")

    env = dict(os.environ, FAKE_FAULTS="crash-listing", KILN_STATE_DIR=f"{scratch}/crashed")
    subprocess.run([kiln, "devices"], env=env, capture_output=True, check=False)
    shutil.copy(next(path for path in scratch.glob("crashed/*") if "crashed" in path.read_text()), "crashed.verdict")


def main(build, folder):
    kiln = build / "tools/kiln/kiln"
    (folder / "stored").mkdir(parents=True)
    write_lines(folder / "headers.txt", header_facts())
    write_lines(folder / "commands.txt", command_facts(kiln))
    os.chdir(folder / "stored")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(KILN_CACHE_DIR="off", KILN_STATE_DIR="off")
        write_data()
        write_models(kiln)
        write_log(kiln, build / "tests/recording", Path(scratch))
        write_device_files(kiln, build / "tests", Path(scratch))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
