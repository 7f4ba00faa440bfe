"""What a program may rely on, as lines of text. A later release must still give every line.

abidiff sees only what the exported functions reach. These also have the flags, macros, inline functions and defaults.
"""

import re
import subprocess
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
NO_PROMISE = re.compile(r"_$|_H$|_HPP$|^KILN_(API|INLINE)$|^KILN_VERSION_")

PROLOGUE = r"""
#include <kiln/interop.h>
#include <kiln/kiln.h>
#include <stdio.h>
static void as_bytes(const char *name, const void *value, size_t size) {
    printf("default %s ", name);
    for (size_t i = 0; i < size; i++) printf("%02x", ((const unsigned char *)value)[i]);
    puts("");
}
static void as_text(const char *name, const void *value, size_t size) {
    const char *text = *(const char *const *)value;
    if (text) printf("default %s \"%s\"\n", name, text); else as_bytes(name, value, size);
}
#define FIELD(T, f) printf("field " #T "." #f " at %zu, %zu bytes\n", offsetof(T, f), sizeof ((T *)0)->f);
#define DEFAULT(T, f) _Generic(T##_.f, const char *: as_text, default: as_bytes)(#T "." #f, &T##_.f, sizeof T##_.f);
#define SIZE(T) printf("size " #T " %zu\n", sizeof(T));
#define VALUE(x) printf(_Generic(x, char *: "value %s \"%s\"\n", double: "value %s %g\n", int: "value %s %d\n", \
                                 unsigned: "value %s %u\n", unsigned long: "value %s %lu\n"), #x, x);
"""


def without_comments(text):
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def declarations_of(body):
    return [" ".join(each.split()) for each in re.sub(r"\{[^{}]*\}", "", without_comments(body)).split(";")[:-1]]


def fields_of(body):
    for declaration in declarations_of(body):
        pointer = re.search(r"\(\*(\w+)\)", declaration)
        plain = re.sub(r"\[.*?\]", "", declaration).split(",")
        yield from [pointer[1]] if pointer else [re.findall(r"\w+", each)[-1] for each in plain]


def header_text():
    return "".join(path.read_text() for path in sorted(INCLUDE.glob("kiln/*.h")))


def structs():
    """Each one's comment, name and fields."""
    pattern = r"(/\*(?:(?!\*/).)*\*/\n)?typedef struct (\w+) \{(.*?)\} \2;"
    return [(comment, name, list(fields_of(body))) for comment, name, body in re.findall(pattern, header_text(), re.S)]


def statements_for_structs(text):
    for comment, name, every_field in structs():
        fields = [field for field in every_field if not field.startswith("reserved")]
        yield from (f"FIELD({name}, {field})" for field in fields)
        if f"#define {name.upper()}_INIT" in text:
            yield f"static const {name} {name}_ = {name.upper()}_INIT;"
            yield from (f"DEFAULT({name}, {field})" for field in fields[1:])
        if fields[0] != "size" and not re.search(r"owns this[\s*]+struct", comment):
            yield f"SIZE({name})"


def statements_for_constants(code):
    for body in re.findall(r"\benum\b[\w ]*\{(.*?)\}", code, re.DOTALL):
        yield from (f"VALUE({name})" for name in re.findall(r"(?:^|,)\s*(KILN_\w+)", body))
    for name, parameters in re.findall(r"^#define (KILN_\w+)(\(.*?\))?", code, re.MULTILINE):
        if NO_PROMISE.search(name) or name.endswith("_INIT"):
            continue
        if parameters == "(role)":
            yield from (f"VALUE({name}({role}))" for role in range(4))
        else:
            yield f'puts("macro {name}");' if parameters else f"VALUE({name})"


def printed_by(statements):
    with tempfile.TemporaryDirectory() as folder:
        source = "\n".join([PROLOGUE, "int main(void) {", *statements, "}"])
        command = [
            "cc",
            "-std=c11",
            "-DCL_TARGET_OPENCL_VERSION=120",
            f"-I{INCLUDE}",
            "-xc",
            "-",
            "-o",
            f"{folder}/facts",
        ]
        subprocess.run(command, input=source, text=True, check=True)
        return subprocess.check_output([f"{folder}/facts"], text=True).splitlines()


def names_in_cpp():
    code = without_comments((INCLUDE / "kiln/kiln.hpp").read_text())
    code = re.sub(r"^namespace detail\n.*?^\} // namespace detail|^  private:.*?^\};", "", code, flags=re.M | re.DOTALL)
    types = re.findall(r"^KILN_HANDLE_\((\w+)|\bclass (\w+)(?: :.*)?\n|constexpr bool (\w+)", code, re.MULTILINE)
    functions = re.findall(r"(\w+)\([^(){};]*(?:\([^{};]*\)[^(){};]*)?\)[a-z ]*\n(?:    )?\{", code)
    return [f"c++ {name}" for name in [*map("".join, types), *functions]]


def header_facts():
    """The numbers are those of a little-endian system with 64-bit longs and pointers."""
    text = header_text()
    code = without_comments(text)
    facts = printed_by([*statements_for_structs(text), *statements_for_constants(code)])
    facts += [f"function {name}" for name in re.findall(r"^(?:KILN_INLINE|KILN_API) [^(]*?(\w+)\(", code, re.M)]
    facts += [f"type {name}" for name in re.findall(r"^(?:typedef [^;{]*?|\} )\b(kiln_\w+)(?:;|\)\()", code, re.M)]
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\} \1;", code, re.DOTALL):
        facts += [f"member of {name}: {each}" for each in declarations_of(body) if "reserved" not in each]
    facts += [f"header {path.name}" for path in INCLUDE.glob("kiln/*.h*")]
    return sorted({fact for fact in facts + names_in_cpp() if not fact.endswith("_")})


def command_facts(program, *words):
    """Each command, and each option that its help names."""
    text = subprocess.check_output([program, *words, "--help"], text=True).split("\nexample:")[0]
    command = " ".join(["kiln", *words])
    options = re.findall(r"(?<=[\s\[])--?[a-zA-Z][-a-z2]*", re.sub(r"'kiln [^']*'|such as \S+", "", text))
    facts = {command, *(f"{command} {option}" for option in options)}
    for names in re.findall(r"^  ([a-z][-a-z2|]*) ", text, re.MULTILINE):
        for name in names.split("|"):
            facts.update(command_facts(program, *words, name) if "COMMAND" in text else [f"{command} {name}"])
    return sorted(facts)
