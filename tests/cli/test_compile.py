"""kiln compile and kiln bundle."""

import json
from pathlib import Path

import pytest
from conftest import CRASHED, ISOLATED
from test_embed import expanded

ANSWER = "kernel void answer(global int *out) { *out = ANSWER; }\n"


def listed(kiln, path):
    return json.loads(kiln("bundle", "list", path, "--json").stdout)


def test_a_bundle_matches_its_file_however_that_is_saved_and_wherever_it_lies(kiln, run_file):
    Path("mes noyaux é").mkdir()
    Path("mes noyaux é/a b.cl").write_bytes(b'\xef\xbb\xbf#include "h.h"\r\n' + ANSWER.replace("\n", "\r\n").encode())
    Path("inc").mkdir()
    for folder in ["inc", "."]:
        Path(folder, "h.h").write_text("#define ANSWER (A * B)\n")
    Path("copy.cl").write_text('#include "h.h"\n' + ANSWER)
    kiln(
        "compile", Path("mes noyaux é/a b.cl").resolve(), "-Iinc", "-D", "A=6", "--options", "-w -DB=7", "-o", "é.kiln"
    )
    assert [(item["name"], item["options"]) for item in listed(kiln, "é.kiln")] == [
        ("a b.cl", "-w -DA=6 -DB=7"),
        ("probe/probe.cl", ""),
    ]
    assert run_file("copy.cl", "-DB=7 -DA=6 -w", KILN_BUNDLE="é.kiln").stdout == "42 loaded\n"
    Path("a b.cl").write_text(ANSWER)
    stale = run_file("a b.cl", "-DANSWER=2", KILN_BUNDLE="é.kiln").stderr
    assert 'the bundle has a b.cl with the options "-w -DA=6 -DB=7", but not this text with "-DANSWER=2"' in stale
    Path("h.h").write_text("#define ANSWER (A + B)\n")
    assert run_file("copy.cl", "-DB=7 -DA=6 -w", KILN_BUNDLE="é.kiln").stdout == "13 compiled\n"


def test_errors_have_their_place_and_leave_no_bundle(kiln, refused):
    Path("k").mkdir()
    Path("k/a.cl").write_text('\n#include "b.h"\n')
    Path("k/b.h").write_text("\n\n    nonsense x;\n")
    Path("c.cl").write_text('#include "gone.h"\n')
    Path("out.kiln").write_text("an earlier bundle")
    refused("\nk/b.h:3:5: error: ", "compile", "k/a.cl", "-o", "out.kiln")
    refused('\nc.cl:1:11: "gone.h" was not found', "compile", "c.cl", "-o", "out.kiln")
    refused("cannot read gone.cl", "compile", "gone.cl", "-o", "out.kiln")
    refused("would replace", "compile", "k/a.cl", "-o", "k/b.h", status=2)
    refused("kiln-helper", "compile", "k/a.cl", "-o", "out.kiln", KILN_HELPER="off")
    refused("out.kiln: it is not a bundle", "bundle", "merge", "out.kiln", "-o", "merged.kiln")


def test_warnings_have_their_place_and_the_bundle_has_no_folder_in_its_log(kiln):
    Path("k").mkdir()
    Path("k/a.cl").write_text('#include "b.h"\n' + ANSWER)
    Path("k/b.h").write_text("\n#warning mind the gap\n")
    Path("c.cl").write_text(ANSWER)
    arguments = ["compile", "k/a.cl", "c.cl", "-DANSWER", "-o", "out.kiln"]
    said = kiln(*arguments).stderr
    assert said.count("\nk/b.h:2:2: warning: mind the gap") == 1
    assert "c.cl" not in said
    assert b"k/b.h:2" not in Path("out.kiln").read_bytes()
    builds = json.loads(kiln(*arguments, "--json").stdout)
    assert [(build["program"], len(build["warnings"])) for build in builds] == [("k/a.cl", 1), ("c.cl", 0)]
    assert builds[0]["warnings"][0].startswith("k/b.h:2:2: warning: mind the gap")


def test_a_drivers_header_is_left_to_it_by_both_tools(embed, refused):
    Path("a.cl").write_text("\n#include <vendor/own.h>\n")
    assert "was not found" in embed("a.cl", "-o", "out.c", status=1).stderr
    assert b"\n#include <vendor/own.h> //" in expanded(embed, "a.cl", "--driver-header", "vendor/own.h")
    refused("'vendor/own.h' file not found", "compile", "a.cl", "--driver-header", "vendor/own.h", "-o", "b.kiln")


@pytest.mark.parametrize(
    "arguments",
    [
        "-o b.kiln",
        "a.cl",
        "a.cl -o b.kiln --check-for amd",
        "a.cl --check-for amd,",
        "a.cl --check-for adreno",
        "a.cl --check-for mali:",
        "a.cl --check-for amd:../x",
        "a.cl --check-for amd --only a",
        "a.cl --device none -o b.kiln",
        "a.cl --group 8,0 -o b.kiln",
        "a.cl --timeout 0 -o b.kiln",
        "--builtin -DA -o b.kiln",
    ],
)
def test_bad_usage(refused, arguments):
    refused("kiln compile --help", "compile", *arguments.split(), status=2)


def test_a_missing_compiler_is_named(refused):
    Path("a.cl").write_text(ANSWER)
    refused("cannot check for intel: ocloc was not found", "compile", "a.cl", "--check-for", "intel", PATH="")
    refused("cannot check for nvidia: ptxas was not found", "compile", "a.cl", "--check-for", "nvidia", PATH="")
    for vendor, variable, advice in [
        ("amd", "KILN_COMGR", "libamd-comgr2"),
        ("radeonsi", "KILN_RADEONSI", "mesa-drm-shim"),
        ("mali", "KILN_PANFROST", "tools/gpu-toolchains"),
    ]:
        refused(advice, "compile", "a.cl", "--check-for", vendor, **{variable: "./absent"})
    refused("no built-in program matches", "compile", "--builtin", "--only", "softmax !gpu", "--check-for", "amd")
    refused("llvm-spirv was not found", "compile", "a.cl", "--spirv", "-o", "b.kiln", PATH="")


def test_bundles_of_different_devices_merge(fake_driver, kiln, run_file):
    Path("a.cl").write_text(ANSWER)
    for device in ["0", "1", "all"]:
        kiln("compile", "a.cl", "-DANSWER=1", "--device", device, "-o", f"{device}.kiln")
    elsewhere = run_file("a.cl", "-DANSWER", KILN_BUNDLE="1.kiln", KILN_DEVICE=0)
    assert elsewhere.stdout == "1 compiled\n"
    assert "a bundle is passed over: it has nothing for" in elsewhere.stderr

    kiln("bundle", "merge", "0.kiln", "1.kiln", "0.kiln", "-o", "0.kiln")
    assert len(listed(kiln, "0.kiln")) == len(listed(kiln, "all.kiln")) == 4
    assert "a.cl -DANSWER=1" in kiln("bundle", "list", "0.kiln").stdout
    for device in [0, 1]:
        assert run_file("a.cl", "-DANSWER", KILN_BUNDLE="0.kiln", KILN_DEVICE=device).stdout == "1 loaded\n"
    assert run_file("a.cl", "-DANSWER", KILN_BUNDLE="0.kiln", FAKE_FAULTS="new-version").stdout == "1 compiled\n"


def test_a_compiler_that_crashes_or_hangs_ends_only_its_build(fake_driver, refused):
    Path("a.cl").write_text("// BREAKS_THE_COMPILER")
    refused("crashed while compiling", "compile", "a.cl", "-o", "b.kiln", FAKE_FAULTS="crash-compiler")
    refused("timed out while compiling", "compile", "a.cl", "--timeout", 1, "-o", "b.kiln", FAKE_FAULTS="hang-compiler")


def test_a_binary_that_crashes_its_driver_does_so_only_once(fake_driver, kiln, run_file):
    Path("a.cl").write_text(ANSWER)
    kiln("compile", "a.cl", "-DANSWER", "--group", 7, "-o", "b.kiln", POCL_CACHE_DIR=Path("pocl").resolve())
    crashing = {"KILN_BUNDLE": "b.kiln", "FAKE_FAULTS": "crash-binary"}
    first = run_file("a.cl", "-DANSWER", status=CRASHED, **crashing)
    assert ("was lost: the driver's process was ended by signal 11" in first.stdout) == ISOLATED
    assert "could not run it" not in first.stderr
    for _ in range(2):
        done = run_file("a.cl", "-DANSWER", **crashing)
        assert done.stdout == "1 compiled\n"
        assert "passed over: the driver is at fault: it crashed while loading it" in done.stderr
