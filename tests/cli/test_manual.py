"""The README, the docs and the man pages must keep up with the code."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE_FOLDERS = ["cl", "examples", "include", "lib", "packaging", "tests", "tools"]
IDENTIFIER = r"\b(?:kiln|KILN|kn|KN)_\w+"


def page(name):
    """Gives the page without its changes of font and its escapes."""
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
    section = (ROOT / "docs/embedding.md").read_text().split("## Environment")[1].split("\n## ")[0]
    variables = re.findall(r"^\| `(KILN_[A-Z_]+)` \|", section, re.MULTILINE)
    assert "KILN_DEVICE" in variables
    assert [variable for variable in variables if f".TP\n{variable}\n" not in page("kiln.1")] == []


def test_every_option_of_kiln_embed_has_an_entry():
    options = re.findall(r'"(--?[A-Za-z][-A-Za-z]*)"', (ROOT / "tools/embed/main.c").read_text())
    assert "--depfile" in options
    assert set(re.findall(r"^\.TP\n(-[-A-Za-z]+)", page("kiln-embed.1"), re.MULTILINE)) == set(options)


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(path):
    """Gives the anchors that GitHub makes from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^-\w ]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(path):
    """Gives the file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path))
    return [((path.parent / name).resolve() if name else path, anchor) for name, anchor in found]


@pytest.fixture(scope="module")
def sources():
    """Gives the text of every file that could define a name."""
    paths = [ROOT / "meson.build", *(path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*"))]
    return {path: path.read_text(errors="replace") for path in paths if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_resolves(path):
    broken = [(to, anchor) for to, anchor in links(path) if not to.exists() or (anchor and anchor not in anchors(to))]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {to for to, _ in links(PAGES[0])} == set()


def test_every_identifier_exists(sources):
    known = set(re.findall(IDENTIFIER, "\n".join(sources.values())))
    texts = [path.read_text() for path in PAGES] + [page(path.name) for path in ROOT.glob("man/*.1")]
    named = set(re.findall(IDENTIFIER, "\n".join(texts)))
    assert "kiln_open" in named
    # A name that ends in an underscore stands for all that start so.
    assert {name for name in named - known if not any(name[-1] == "_" and k.startswith(name) for k in known)} == set()


def test_every_file_that_is_named_exists():
    text = "\n".join(path.read_text() for path in PAGES)
    named = set(re.findall(rf"(?<![-\w/.])(?:{'|'.join(SOURCE_FOLDERS)})/[-\w/.]*\w", text))
    named |= {f"include/{header}" for header in re.findall(r"<(kiln/[\w.]+)>", text)}
    assert "tools/check" in named
    installed = ("lib/libkiln.", "lib/pkgconfig", "lib/cmake", "lib/x86_64")
    assert {name for name in named if not (ROOT / name).exists() and not name.startswith(installed)} == set()


def test_every_page_that_the_sources_name_exists(sources):
    named = set(re.findall(r"docs/[-\w]+\.md", "\n".join(sources.values())))
    assert {name for name in named if not (ROOT / name).exists()} == set()


def test_the_table_of_checks_has_every_step(sources):
    scripts = sources[ROOT / "tools/check"] + sources[ROOT / "tools/checks/drivers.sh"]
    table = (ROOT / "docs/checks.md").read_text().split("| step | what it runs |")[1].split("\n\n")[0]
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
    assert sorted(listed) == sorted(re.findall(r"^step_(\w+)\(\)", scripts, re.MULTILINE))
