"""Includes that macros name, and whatever else decides a program besides its own text."""

import os
import random
import re
from pathlib import Path

import pytest
from test_embed import expanded, preprocess, write

ANSWER = "kernel void answer(global int *out) { *out = VALUE; }\n"
QUOTE = "#define QUOTE_(x) #x\n#define QUOTE(x) QUOTE_(x)\n#define JOIN_(a, b) a##b\n#define JOIN(a, b) JOIN_(a, b)\n"
HEADERS = {f"k/{name}.h": f"#define VALUE {value}\n" for value, name in enumerate(["a", "b", "ab", "sub/a"], 1)}
OTHER_FILE = "does not name the file that it did"


def same_as_preprocessor(embed, text, *defines):
    write(HEADERS | {"k/main.cl": f"{QUOTE}{text}\nVALUE __LINE__\n"})
    Path("expanded.cl").write_bytes(expanded(embed, "k/main.cl", "-Ik", *defines))
    expected = preprocess("k/main.cl", "-Ik", "-trigraphs", *defines)
    assert isinstance(expected, list), expected
    assert preprocess("expanded.cl") == expected


@pytest.mark.parametrize(
    "text",
    [
        '#define H "a.h"\n#include H',
        "#define H <sub/a.h>\n#include H // why",
        '#define G "b.h"\n#define H G\n%:inc\\\nlude/**/H',
        "#define DIR sub\n#include QUOTE(DIR/a.h)",
        "#include QUOTE(JOIN(a, b).h)",
        "#include QUOTE(JOIN(, b).h)",
        '#define H_2 "b.h"\n#define N 2\n#include JOIN(H_, N)',
        "#define a a\n#include QUOTE( a.h )",
        '#define SECOND(x, y, ...) y\n#define PASS(...) SECOND(__VA_ARGS__)\n#include PASS((1, 2), "b.h")',
        "#define CALL QUOTE\n#define NAME() ab.h\n#include CALL(NAME())",
        '#define H "a.h"\n#include H\nVALUE\n#undef VALUE\n#undef H\n#define H "b.h"\n#include H',
        "#define a b\n#undef a\n??=include QUOTE(a.h)",
    ],
)
def test_a_macro_names_the_file_that_a_preprocessor_would_read(embed, text):
    same_as_preprocessor(embed, text)


def test_the_given_defines_name_files_and_a_build_need_not_repeat_them(embed):
    same_as_preprocessor(embed, "#include NAME(DIR/a.h)", "-DDIR=sub", "-D", "NAME(x)=QUOTE(x)")
    same_as_preprocessor(embed, "#include H", '-DH="a.h"', '-DH="b.h"')


def random_definitions(draw, depth):
    lines = []
    for _ in range(draw.randrange(1, 4)):
        name, value = draw.choice([("N", "a"), ("N", "b"), ("N", "M"), ("M", "ab"), ("M", "sub/a")])
        shapes = [f"#undef {name}\n#define {name} {value}", "#undef VALUE\n#include QUOTE(N.h)\nVALUE __LINE__"]
        if depth > 0:
            branches = [random_definitions(draw, depth - 1) for _ in range(2)]
            shapes += [f"#ifdef {draw.choice('XY')}\n{branches[0]}\n#else\n{branches[1]}\n#endif"] * 2
            shapes += [f"#if {draw.choice('XY')}\n{branches[0]}\n#endif"]
        lines.append(draw.choice(shapes))
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(25))
def test_the_compiler_picks_among_the_definitions_of_every_branch(embed, seed):
    text = f"{QUOTE}#define N a\n#define M b\n{random_definitions(random.Random(seed), 3)}\n"
    write(HEADERS | {"k/main.cl": text + "#undef VALUE\n#include QUOTE(N.h)\nVALUE __LINE__\n"})
    Path("expanded.cl").write_bytes(expanded(embed, "k/main.cl"))
    for options in [[], ["-DX"], ["-DY"], ["-DX", "-DY"]]:
        assert preprocess("expanded.cl", *options) == preprocess("k/main.cl", *options)


def test_the_depfile_has_the_files_that_macros_name(embed):
    write(HEADERS | {"k/main.cl": '#ifndef H\n#define H "a.h"\n#endif\n#include H\n'})
    embed("k/main.cl", '-DH="b.h"', "-o", "out.c", "--depfile", "out.d")
    assert sorted(Path("out.d").read_text().splitlines()[0].split()[1:]) == ["k/a.h", "k/b.h", "k/main.cl"]


def test_the_depfile_has_what_would_change_the_answer_of_has_include(embed):
    write(HEADERS | {"k/main.cl": '#if __has_include("a.h") || __has_include("sub/new/x.h")\n#endif\n'})
    embed("k/main.cl", "-o", "out.c", "--depfile", "out.d")
    assert Path("out.d").read_text() == "out.c: k/main.cl k/a.h k/sub\nk/a.h:\nk/sub:\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n  #include H", 'main.cl:2:3: "H" does not expand to a file\'s name; give its macros'),
        ("#define F(x) x\n#include F(", "does not expand to a file's name"),
        ('#define H "gone.h"\n#include H', '"gone.h" was not found'),
        ('#define H "main.cl"\n#include H', "is included without end"),
        ('#define H "a.h"\n#pragma pop_macro("H")\n#include H', "pop_macro"),
        ("#define D(x) x x\n#include " + "D(" * 40 + "a" + ")" * 40, "too many or too long definitions"),
        ("".join(f"#if A{i}\n#define M{i}\n#endif\n" for i in range(7)) + "#include M0 M1 M2 M3 M4 M5 M6", "too many"),
        ('#include_next "a.h"', '"include_next" is not OpenCL C'),
        ('#import "a.h"', '"import" is not OpenCL C'),
    ],
)
def test_an_include_that_cannot_be_expanded_is_refused(embed, text, message):
    write(HEADERS | {"k/main.cl": text})
    assert message in embed("k/main.cl", "-o", "out.c", status=1).stderr


def test_an_edit_of_a_header_that_a_macro_names_is_built_and_the_current_folder_is_not_read(run_file):
    write(HEADERS | {"k/main.cl": f'#define H "a.h"\n#include H\n{ANSWER}', "a.h": "#define VALUE 99\n"})
    assert run_file("k/main.cl", KILN_CACHE_DIR="c").stdout == "1 compiled\n"
    write({"k/a.h": "#define VALUE 5\n"})
    assert run_file("k/main.cl", KILN_CACHE_DIR="c").stdout == "5 compiled\n"
    assert run_file("k/main.cl", KILN_CACHE_DIR="c").stdout == "5 loaded\n"
    Path("k/a.h").unlink()
    assert '"a.h" was not found' in run_file("k/main.cl", status=1).stdout


def test_a_build_whose_defines_name_another_file_is_refused(embed, run_file):
    write(HEADERS | {"k/main.cl": f"{QUOTE}#include QUOTE(N.h)\n{ANSWER}"})
    Path("expanded.cl").write_bytes(expanded(embed, "k/main.cl", "-DN=b"))
    assert run_file("expanded.cl", "-DN=b").stdout == "2 compiled\n"
    for options in ["-DN=a", '-DN="a"', "-DN=b -Db=a"]:
        refusal = run_file("expanded.cl", options, status=1).stdout
        assert re.search(f"main.cl:5:.*{OTHER_FILE}", refusal), refusal


def test_a_default_name_is_not_used_in_place_of_the_builds(run_file):
    write(HEADERS | {"k/main.cl": f"{QUOTE}#ifndef N\n#define N a\n#endif\n#include QUOTE(N.h)\n{ANSWER}"})
    assert run_file("k/main.cl").stdout == "1 compiled\n"
    assert OTHER_FILE in run_file("k/main.cl", "-DN=b", status=1).stdout


@pytest.mark.parametrize("defines", [["-DN=b"], ["--options", "-w -D N=b"]])
def test_kiln_compile_expands_with_its_defines(kiln, embed, run_file, defines):
    write(HEADERS | {"k/main.cl": f"{QUOTE}#include QUOTE(N.h)\n{ANSWER}"})
    kiln("compile", "k/main.cl", *defines, "-o", "b.kiln")
    assert b"#define VALUE 2" in expanded(embed, "k/main.cl", "-DN=b")
    assert "N.h" in kiln("compile", "k/main.cl", "-o", "b.kiln", status=1).stderr


def test_a_variable_that_changes_builds_counts_for_its_own_driver_alone(pocl, kiln, run_file):
    write({"a.cl": f"#ifndef VALUE\n#define VALUE 1\n#endif\n{ANSWER}"})
    kiln("compile", "a.cl", "-o", "b.kiln")
    flags = os.environ.get("POCL_EXTRA_BUILD_FLAGS", "")

    def answer(extra="", **variables):
        return run_file("a.cl", KILN_CACHE_DIR="c", POCL_EXTRA_BUILD_FLAGS=flags + extra, **variables).stdout

    assert answer() == "1 compiled\n"
    assert answer(" -DVALUE=2", KILN_BUNDLE="b.kiln") == "2 compiled\n"
    assert answer(" -DVALUE=2") == "2 loaded\n"
    assert answer(OCLGRIND_BUILD_OPTIONS="-DVALUE=3", IGC_EnableDPEmulation=1, POCL_AFFINITY=0) == "1 loaded\n"
    assert "0 damaged" in kiln("cache", "verify", KILN_CACHE_DIR="c").stdout
