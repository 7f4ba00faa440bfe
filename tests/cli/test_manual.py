"""The man pages must keep up with the programs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def page(name):
    """The page without its changes of font and its escapes."""
    return re.sub(r'\\f[BIR]|\\(?=-)|"|^\.[BIR]+ ', "", (ROOT / "man" / name).read_text(), flags=re.MULTILINE)


def test_every_command_has_an_entry(kiln):
    commands = re.findall(r"^  ([-a-z]+)", kiln("--help").stdout, re.MULTILINE)
    assert {"devices", "svm", "--version"} <= set(commands)
    entries = re.findall(r"^\.TP\nkiln ([-a-z]+)", page("kiln.1"), re.MULTILINE)
    assert [command for command in commands if command not in entries] == []


@pytest.mark.parametrize("command", ["train", "predict", "scale", "grid", "auto"])
def test_every_option_of_an_svm_command_has_an_entry(svm, command):
    options = re.findall(r"^  (--?[a-zA-Z][a-z2]*)", svm(command, "--help"), re.MULTILINE)
    assert len(options) >= 5
    headings = " ".join(re.findall(r"^\.TP\n(-.*)", page("kiln.1").split(".SH SVM")[1], re.MULTILINE))
    assert set(options) <= set(re.findall(r"--?[a-zA-Z][a-z2]*", headings))


def test_every_variable_of_the_manual_has_an_entry():
    variables = re.findall(r"^\| `(KILN_[A-Z_]+)` \|", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert "KILN_DEVICE" in variables
    assert [variable for variable in variables if f".TP\n{variable}\n" not in page("kiln.1")] == []


def test_every_option_of_kiln_embed_has_an_entry():
    options = re.findall(r'"(--?[A-Za-z]+)"', (ROOT / "tools/embed/main.c").read_text())
    assert "--depfile" in options
    assert set(re.findall(r"^\.TP\n(-[-A-Za-z]+)", page("kiln-embed.1"), re.MULTILINE)) == set(options)
