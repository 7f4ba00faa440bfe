"""kiln-embed, held against a real preprocessor."""

import random
import re
import subprocess
from pathlib import Path

import pytest


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def expanded(embed, path, *options):
    embed(path, "-o", "out.c", *options)
    numbers = re.search(r"_text\[\] = \{(.*?)0\};", Path("out.c").read_text(), re.S)[1]
    return bytes(int(number) for number in numbers.split(",")[:-1])


def preprocess(path, *options):
    done = subprocess.run(["cc", "-E", "-P", "-x", "c", path, *options], capture_output=True, text=True, check=False)
    return done.stdout.split() if done.returncode == 0 else done.stderr


def preprocess_expanded(embed, path, *options):
    Path("expanded.cl").write_bytes(expanded(embed, path))
    return preprocess("expanded.cl", *options)


def random_header(draw, index, count):
    def include():
        line = f'#include "{draw.choice(["", "./", "../k/"])}h{draw.randrange(count)}.h"'
        shapes = ["{}", "{}", "{} /* a\n b */", "#if 0\n{}\n#endif", "#ifdef ON\n{}\n#else\noff\n#endif"]
        return draw.choice(
            [*shapes, '#ifdef NEVER\n#include "gone.h"\n#endif\n{}', "#if ON\n#elif 1\n{}\n#endif"]
        ).format(line)

    body = "\n".join(f"{include()}\nh{index} __LINE__" for _ in range(draw.randrange(4)))
    guards = ["#ifndef G{0}\n#define G{0}\n{1}\n#endif", "// c\n#if !defined(G{0})\n# define G{0} 1\n{1}\n#endif // c"]
    guards += [
        "outside{0}\n#ifndef G{0}\n#define G{0}\n{1}\n#endif\nafter __LINE__",
        "#if 1\n#pragma once\n#endif\nin{0}\n{1}",
    ]
    return draw.choice([*guards, "#pragma once\nonce{0}\n{1}"]).format(index, body) + draw.choice(["", "\n"])


@pytest.mark.parametrize("seed", range(60))
def test_guarded_includes_in_any_tangle_mean_what_they_did(embed, seed):
    draw = random.Random(seed)
    count = draw.randrange(2, 7)
    write({f"k/h{i}.h": random_header(draw, i, count) for i in range(count)})
    write({"k/main.cl": "".join(f'#include "h{draw.randrange(count)}.h"\nmain __LINE__\n' for _ in range(4))})
    for options in [[], ["-DON"]]:
        assert preprocess_expanded(embed, "k/main.cl", *options) == preprocess("k/main.cl", *options)


@pytest.mark.parametrize(
    "files",
    [
        {
            "main.cl": '#ifndef T\n#define T 1\n#include "main.cl"\n#undef T\n'
            '#define T 2\n#include "main.cl"\n#else\nT\n#endif'
        },
        {"main.cl": '#include "a.h"\n#undef A\n#include "a.h"', "a.h": "#ifndef A\n#define A\na\n#endif"},
        {"main.cl": '#include "a.h"\n#include "a.h"', "a.h": "#ifndef A\n#define A\na\n#else\nagain\n#endif"},
        {"main.cl": '#include "a.h"\n#include "a.h"', "a.h": "#ifndef A\n#define A\na\n#endif\nalways"},
        {
            "main.cl": '#define A\n#include "a.h"\n#include "b.h"',
            "a.h": '#ifndef A\n#define A\n#include "b.h"\n#endif',
            "b.h": "#pragma once\nb",
        },
        {
            "main.cl": '#include "a.h"',
            "a.h": 'x\n#ifndef A\n#define A\n#include "b.h"\n#endif',
            "b.h": '#include "a.h"',
        },
        {"main.cl": '/* c */ #inc\\\nlude "a.h"\n// \\\n#include "gone.h"\n#define S "/*"\n#include "a.h"', "a.h": "a"},
    ],
)
def test_headers_that_only_look_guarded_or_endless(embed, files):
    write(files)
    assert preprocess_expanded(embed, "main.cl") == preprocess("main.cl")


@pytest.mark.parametrize("include", ['#include "h{0}.h"\n', '#ifndef G{0}\n#include "h{0}.h"\n#endif\n'])
@pytest.mark.parametrize("around", ["{}", "#pragma OPENCL EXTENSION x : enable\n{}\n;"])
def test_headers_that_all_include_each_other_stay_small(embed, include, around):
    includes = "".join(include.format(i) for i in reversed(range(14)))
    write({f"h{i}.h": around.format(f"#ifndef G{i}\n#define G{i}\n{includes}h{i}\n#endif") for i in range(14)})
    write({"main.cl": includes})
    assert preprocess_expanded(embed, "main.cl") == preprocess("main.cl")
    assert Path("expanded.cl").stat().st_size < 2**20


def test_a_fault_under_an_if_shows_its_chain_only_when_reached(embed):
    write({"main.cl": '\n#include "a.h"', "a.h": '#if A\n#include "gone.h"\n#elif B\n#include "a.h"\n#endif\nfine'})
    assert preprocess_expanded(embed, "main.cl") == ["fine"]
    missing = preprocess_expanded(embed, "main.cl", "-DA")
    assert re.search(
        r"a\.h:2:\d+: error: .*gone.h was not found; included from a.h:2; included from main.cl:2", missing
    )
    assert "a.h is included without end; included from a.h:4; included from a.h:4" in preprocess_expanded(
        embed, "main.cl", "-DB"
    )


def test_an_expansion_that_explodes_is_refused(embed):
    write({f"h{i}.h": f'#include "h{i + 1}.h"\n' * 9 for i in range(9)} | {"h9.h": ""})
    assert "past 50000 includes" in embed("h0.h", "-o", "out.c", status=1).stderr


def test_has_include_is_answered_where_the_file_lies(embed):
    asked = (
        '#if defined(__has_include) && __has_include ("a.h") && \\\n !__has_include(<stdio.h>)\nfound __LINE__\n#endif'
    )
    write({"k/main.cl": asked, "k/a.h": ""})
    assert preprocess_expanded(embed, "k/main.cl") == ["found", "3"]


@pytest.mark.parametrize("outputs", [["-o", "blur.cl"], ["-o", "blur.c", "--header", "./blur.h"]])
def test_no_input_is_overwritten(embed, outputs):
    write({"blur.cl": '#include "blur.h"', "blur.h": "mine"})
    assert "would replace" in embed("blur.cl", *outputs, status=1).stderr
    assert (Path("blur.h").read_text(), Path("blur.c").exists()) == ("mine", False)


def test_a_sure_fault_writes_nothing(embed):
    write({"main.cl": '#include "a.h"', "a.h": "#pragma once\n #include <gone.h>"})
    assert (
        embed("main.cl", "-o", "out.c", status=1).stderr
        == 'a.h:2:12: "gone.h" was not found\n  included from main.cl:1\n'
    )
    assert not Path("out.c").exists()


def test_the_depfile_names_every_file_as_make_reads_it(embed):
    write({"é k/3 blur.cl": '\ufeff#include "a#$.h"\r\n', "inc/a#$.h": "a"})
    embed("é k/3 blur.cl", "-Iinc", "-o", "out.c", "--header", "out.h", "--depfile", "out.d")
    assert Path("out.d").read_text() == "out.c: é\\ k/3\\ blur.cl inc/a\\#$$.h\ninc/a\\#$$.h:\n"
    assert "extern const kiln_source _3_blur_cl;" in Path("out.h").read_text()
