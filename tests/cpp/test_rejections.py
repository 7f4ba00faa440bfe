"""Misuse of kiln.hpp must not compile, and must say why. KILN_CXX is the compiler's command, split by tabs."""

import os
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "include"
PROGRAM = """
#include <kiln/kiln.hpp>
void use(kiln::context &context, kiln::queue &queue, kiln::kernel &kernel, kiln::buffer &buffer, float *host)
{
    STATEMENT;
}
"""


def compile_statement(statement):
    command = [*os.environ["KILN_CXX"].split("\t"), "-std=c++17", "-fsyntax-only", f"-I{INCLUDE}", "-xc++", "-"]
    source = PROGRAM.replace("STATEMENT", statement)
    return subprocess.run(command, input=source, capture_output=True, text=True, check=False)


def test_right_use_compiles():
    done = compile_statement("kiln::launch(queue, kernel, kiln_range_1d(1), buffer, *host)")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("kiln::launch(queue, kernel, kiln_range_1d(1), buffer, host)", "not host pointers"),
        ('kiln::launch(queue.get(), kernel.get(), kiln_range_1d(1), "text")', "not host pointers, strings"),
        ("kiln::buffer orphan(buffer.release())", "also give the handle that this object was made from"),
        ("buffer = kiln::make(kiln_scratch_borrow, queue, 64u)", "scratch goes back with kiln_scratch_return"),
    ],
)
def test_misuse_is_rejected(statement, words):
    done = compile_statement(statement)
    assert done.returncode != 0
    assert words in done.stderr
