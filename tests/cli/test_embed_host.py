"""kiln-embed --host: what it refuses, and how its objects link and load."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import run_program

LIBRARY = Path(os.environ["KILN_LIBRARY"])
INCLUDE = Path(__file__).resolve().parents[2] / "include"
ANSWER = "kernel void answer(global int *out) { *out = ANSWER; }\n"

# It prints the answer of the source that is linked in, or of the one in a plug-in that it has unloaded.
MAIN = r"""
#include <dlfcn.h>
#include <kiln/kiln.h>
#include <stdio.h>
extern const kiln_source k_cl;
int main(int argc, char **argv)
{
    kiln_context *context; kiln_program *program; kiln_kernel *kernel; kiln_buffer *out; int answer;
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = argv[1];
#ifdef PLUG_IN
    void *plug_in = dlopen(PLUG_IN, RTLD_NOW);
    const kiln_source *source = dlsym(plug_in, "k_cl");
#else
    const kiln_source *source = &k_cl;
#endif
    if (kiln_open(&context, NULL) || kiln_program_get(context, &program, source, &params))
        return puts(kiln_last_error()), 0;
#ifdef PLUG_IN
    dlclose(plug_in);
#endif
    kiln_queue *queue = kiln_default_queue(context);
    if (kiln_program_kernel(program, &kernel, "answer") || kiln_buffer_create(context, &out, 4, NULL) ||
        kiln_launch(queue, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(out)}, 1) ||
        kiln_read(queue, &answer, out, 0, 4))
        return puts(kiln_last_error()), 1;
    printf("%d\n", answer);
}
"""


@pytest.fixture
def host(embed):
    def run(text, *options, status=0, **variables):
        Path("k.cl").write_text(text)
        words = ["k.cl", "-o", "k.c", "--host", "k.o", *options]
        return embed(*words, status=status, **{"KILN_EMBED_CACHE": ""} | variables).stderr

    return run


def link(*words):
    run_program("cc", f"-I{INCLUDE}", *words, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-lm")


def answer(options="", parts=("k.c", "k.o"), **variables):
    Path("main.c").write_text(MAIN)
    link("main.c", *parts, "-o", "main")
    return run_program("./main", options, **variables).stdout.strip()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("*out = missing;", "undeclared identifier 'missing'"),
        ("*out = elsewhere(1);", "does not define elsewhere"),
        ("*out = get_sub_group_id();", "get_sub_group_id"),
        ("half value = *out;", "half"),
        ("*out = outside;", "does not define outside"),
        ("*out = other_name();", "other_name is an alias"),
        ("*out = descend(3);", "descend calls itself"),
    ],
)
def test_what_the_host_cannot_take_fails_with_its_place(host, line, words):
    Path("part.h").write_text(
        "\nint elsewhere(int);\nextern constant int outside;\n"
        "int descend(int n) { barrier(CLK_LOCAL_MEM_FENCE); return n ? descend(n - 1) : 0; }\n"
        'int named(void) { return 1; } int other_name(void) __attribute__((alias("named")));\n'
    )
    text = f'#include "part.h"\nkernel void answer(global int *out)\n{{\n{line}\n}}\n'
    first = host(text, status=1).splitlines()[0]
    places = {"elsewhere": "part.h:2:", "outside": "part.h:3:", "descend": "part.h:4:", "other_name": "part.h:5:"}
    assert first.startswith(next((place for name, place in places.items() if name in line), "k.cl:4:"))
    assert "error" in first
    assert words in first
    assert not Path("k.o").exists()
    assert not Path("k.c").exists()


def test_what_no_kernel_uses_does_no_harm(host):
    unused = "int elsewhere(int);\nint descend(int n) { barrier(CLK_LOCAL_MEM_FENCE); return descend(elsewhere(n)); }\n"
    host(unused + ANSWER, "-DANSWER=3")
    assert answer("-DANSWER=3") == "3"


def test_a_failure_names_its_defines_and_is_told_once(host):
    message = host("#if N == 2\n#error two\n#endif\n", "--host-options", "-DN=1", "--host-options", "-DN=2", status=1)
    assert message.count("k.cl:2:") == 1
    assert "-DN=2" in message


def test_a_warning_is_told_once(host):
    assert host("#warning mind\n").count("k.cl:1:") == 1


def test_a_missing_clang_is_named(host):
    message = host(ANSWER, status=1, KILN_CLANG="no-such-clang")
    assert message.startswith("k.cl:1: error: host code needs clang 14 or later")
    assert "no-such-clang" in message


def test_bad_requests_are_refused(host):
    assert "riscv64" in host(ANSWER, "--target", "riscv64-linux-gnu", status=1)
    assert "avx3" in host(ANSWER, "--host-level", "avx3", "--host-options", "", status=1)
    assert "needs --host-options" in host(ANSWER, "--host-level", "avx2", status=2)
    assert "would replace" in host(ANSWER, "--host", "k.cl", status=1)
    assert "both" in host(ANSWER, "--host", "k.c", status=1)


def test_every_set_of_options_gets_the_common_defines(host):
    host(ANSWER, "-DANSWER=BASE + 1", "--host-options", "-DBASE=10", "--host-options", "-D BASE=20 -w")
    assert "--host-options '-DBASE=10'" in answer("-DBASE=10")
    host(ANSWER, "-DANSWER=BASE", "--host-options", "-DBASE=10", "--host-options", "-D BASE=20 -w")
    assert [answer(f"-DBASE={base} -DANSWER=BASE") for base in (10, 20)] == ["10", "20"]


def test_a_source_with_no_kernel_builds(host):
    host("")
    Path("main.c").write_text(MAIN)
    link("main.c", "k.c", "k.o", "-o", "main")
    assert "no kernel" in run_program("./main", "", status=1).stdout


def test_a_static_library_brings_its_host_code(host):
    host(ANSWER, "-DANSWER=5")
    run_program("cc", f"-I{INCLUDE}", "-c", "k.c", "-o", "text.o")
    run_program("ar", "rcs", "libk.a", "text.o", "k.o")
    assert answer("-DANSWER=5", ["libk.a", "-Wl,--gc-sections"]) == "5"


def test_a_kernel_outlives_the_closing_of_its_plug_in(host):
    host(ANSWER, "-DANSWER=6")
    link("-shared", "-fPIC", "k.c", "k.o", "-o", "plug_in.so")
    assert answer("-DANSWER=6", ['-DPLUG_IN="./plug_in.so"']) == "6"


def test_objects_repeat_and_the_cache_follows_the_source(host, tmp_path):
    def made(value, **variables):
        host(ANSWER, f"-DANSWER={value}", **variables)
        return Path("k.o").read_bytes()

    plain = made(1)
    assert b"/kiln-" not in plain
    assert made(1, KILN_EMBED_CACHE=tmp_path / "cache") == plain
    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(b"kept")
    assert made(1, KILN_EMBED_CACHE=tmp_path / "cache") == b"kept"
    assert made(2, KILN_EMBED_CACHE=tmp_path / "cache") not in (b"kept", plain)


def test_a_loop_over_work_items_is_vectorised(host):
    if not shutil.which("objdump") or os.uname().machine != "x86_64":
        pytest.skip("this reads x86-64 code with objdump")
    host("kernel void map(global float *a, int n) { int i = get_global_id(0); if (i < n) a[i] = sqrt(a[i]) + 1; }")
    code = run_program("objdump", "-d", "k.o").stdout
    assert all(any("vaddps" in line and register in line for line in code.splitlines()) for register in ("ymm", "zmm"))
