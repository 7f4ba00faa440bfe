#!/usr/bin/env python3
"""instrument.py FILE OPTIONS: replaces the OpenCL C in a file with a library for the fake driver's dry device.

clang makes LLVM's IR of the source. Each basic block then adds what it costs to some counters,
and each access to global memory calls the device. The built-in functions are the host device's. FAKE_DRY_CACHE names a
folder that keeps the libraries.
"""

import fcntl
import hashlib
import math
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[2] / "cl"
CLANG = ["clang-15", "-w", "-fPIC", *(["-mavx2", "-mfma"] if platform.machine() == "x86_64" else [])]
OPENCL = "-x cl -cl-std=CL1.2 -cl-no-stdinc -Xclang -ffake-address-space-map -include opencl-c-base.h -S -emit-llvm"
ASSEMBLE = "-x ir -c -emit-llvm -Xclang -disable-llvm-passes"
SCALAR = "-fno-vectorize -fno-slp-vectorize"

# What an instruction costs for each lane, in multiply-adds. Any other costs 1.
FREE = "alloca bitcast extractelement extractvalue fneg freeze insertelement insertvalue inttoptr phi ptrtoint ret sext"
FREE += " shufflevector trunc unreachable zext"
DIVISIONS = ["sdiv", "udiv", "srem", "urem"]
WEIGHTS = dict.fromkeys(FREE.split(), 0) | dict.fromkeys(DIVISIONS, 20) | {"fdiv": 8}
SLOW_FUNCTION = re.compile(r"(exp|log|pow|r?sqrt|tanh|sin|cos)")
SLOW_FUNCTION_WEIGHT = 8
CONSTANT_DIVISION_WEIGHT = 3
BARRIER_WEIGHT = 16
LANES_IN_FLIGHT = 4
MULTIPLY_ADD = re.compile(r"(fma|mad|llvm\.(fma|fmuladd)\..*)$")

TYPE = r"<\d+ x \w+>|ptr(?: addrspace\(\d\))?|\w+"
GLOBAL = r"ptr addrspace\([12]\)"
LOAD = re.compile(rf"= load (?:atomic |volatile )*({TYPE}), ({GLOBAL}) (%[\w.]+)")
STORE = re.compile(rf"^  store (?:atomic |volatile )*({TYPE}) .*, ({GLOBAL}) (%[\w.]+)")
ATOMIC = re.compile(rf"= (?:atomicrmw|cmpxchg) [a-z ]*({GLOBAL}) (%[\w.]+), ({TYPE})")
INTEGER_STORE = re.compile(r"@_Z\d+(atom\w*?PU8CLglobal|vstore\d+Dv\d+_[a-cehijlmst]mPU8CLglobal)")

# struct probes of tests/fake_driver/dry/internal.h, and the functions that cl/host/item.h expects.
PROBES = """
%probes = type { [4 x i64], ptr, ptr, ptr, ptr }
@dry_probes = protected global %probes zeroinitializer
define internal void @dry.count(<4 x i64> %more) alwaysinline {
  %before = load <4 x i64>, ptr @dry_probes, align 8
  %after = add <4 x i64> %before, %more
  store <4 x i64> %after, ptr @dry_probes, align 8
  ret void
}
define hidden ptr @__kiln_item() alwaysinline {
  %item = load ptr, ptr getelementptr (%probes, ptr @dry_probes, i32 0, i32 1)
  ret ptr %item
}
define hidden void @__kiln_barrier() alwaysinline {
  %probe = load ptr, ptr getelementptr (%probes, ptr @dry_probes, i32 0, i32 2)
  call void %probe()
  ret void
}
"""
ACCESS_PROBE = """
define linkonce_odr hidden void @dry.{name}.{space}(ptr addrspace({space}) %at, i64 %bytes) alwaysinline {{
  %probe = load ptr, ptr getelementptr (%probes, ptr @dry_probes, i32 0, i32 {field})
  call void %probe(ptr addrspace({space}) %at, i64 %bytes)
  ret void
}}
"""
ACCESS_PROBES = "".join(
    ACCESS_PROBE.format(name=name, field=field, space=space)
    for name, field in [("read", 3), ("write", 4)]
    for space in (1, 2)
)


def clang(options, text, *words):
    done = subprocess.run([*CLANG, *options.split(), "-", *words], input=text, text=True, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(1)
    return done.stdout


def lanes_of(text):
    vector = re.search(r"<(\d+) x ", text)
    return int(vector[1]) if vector else 1


def bytes_of(kind):
    lane = kind.rstrip(">").split(" x ")[-1]
    size = {"half": 2, "float": 4, "double": 8}.get(lane) or (8 if lane.startswith("ptr") else (int(lane[1:]) + 7) // 8)
    return size * lanes_of(kind)


def split_mangled(symbol):
    """Gives a built-in function's name, and the types of its parameters."""
    start = re.match(r"_Z(\d+)", symbol)
    if not start:
        return symbol, ""
    return symbol[start.end() : start.end() + int(start[1])], symbol[start.end() + int(start[1]) :]


def cost(lanes, weight=1, is_multiply_add=False):
    """Gives the operations, the multiply-adds, and the steps that a lone work-item would wait for."""
    return lanes * weight, lanes * is_multiply_add, math.ceil(lanes / LANES_IN_FLIGHT) * weight


def cost_of_call(line):
    called = re.search(r"@([\w.]+)\(", line)
    name, parameters = split_mangled(called[1] if called else "")
    vector = re.search(r"Dv(\d+)", parameters) or re.match(r"vloada?(?:_half)?(\d+)", name)
    lanes = int(vector[1]) if vector else lanes_of(line)
    if re.match(r"llvm\.(lifetime|assume|experimental)", name):
        return cost(0)
    if name == "barrier":
        return cost(1, BARRIER_WEIGHT)
    return cost(lanes, SLOW_FUNCTION_WEIGHT if SLOW_FUNCTION.match(name) else 1, bool(MULTIPLY_ADD.match(name)))


def cost_of(line):
    opcode, operands = re.match(r"  (?:%[\w.]+ = )?(?:tail )?(\w+)(.*)", line).groups()
    if opcode == "call":
        return cost_of_call(line)
    if opcode in ("load", "store"):
        return cost(max(1, bytes_of(re.match(rf"(?: atomic| volatile)* ({TYPE})", operands)[1]) // 4))
    if opcode == "getelementptr":
        return cost(int(bool(re.search(r", i\d+ %", operands))))
    if opcode == "br":
        return cost(int(operands.startswith(" i1")))
    is_by_constant = opcode in DIVISIONS and ", %" not in operands
    return cost(lanes_of(operands), CONSTANT_DIVISION_WEIGHT if is_by_constant else WEIGHTS.get(opcode, 1))


def accesses_of(line):
    """Gives the direction, the type of the pointer, the pointer and the bytes of each access to global memory."""
    if found := LOAD.search(line):
        return [("read", found[2], found[3], bytes_of(found[1]))]
    if found := STORE.search(line):
        return [("write", found[2], found[3], bytes_of(found[1]))]
    if found := ATOMIC.search(line):
        return [("write", found[1], found[2], bytes_of(found[3]))]
    if found := re.search(r"call void @llvm\.mem(?:cpy|move|set)[\w.]*\((.*), i64 ([%\w.]+), i1", line):
        ends = zip(["write", "read"], split_list(found[1]))
        return [(way, at[0], end.split()[-1], found[2]) for way, end in ends if (at := re.match(GLOBAL, end))]
    return []


def split_list(text):
    """Splits at the commas that are in no brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{<") - (letter in ")]}>")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def instrumented(module, counts):
    """Every block ends with its count, and a barrier splits a block."""
    lines, total = [], cost(0)
    for line in module.splitlines():
        if re.match(r"  [%a-z]", line):
            for way, kind, pointer, size in accesses_of(line):
                lines.append(f"  call void @dry.{way}.{kind[-2]}({kind} {pointer}, i64 {size})")
            if counts:
                total = tuple(a + b for a, b in zip(total, cost_of(line)))
            if any(total) and re.match(r"  (br|switch|ret|unreachable)\b|.*@_Z7barrierj\(", line):
                lines.append("  call void @dry.count(<4 x i64> <i64 {}, i64 {}, i64 {}, i64 0>)".format(*total))
                total = cost(0)
        lines.append(line)
    # What the functions were known not to touch no longer holds.
    untrue = r" (spir_kernel|readnone|readonly|writeonly|argmemonly|nosync|nofree|norecurse|nocapture)\b"
    return re.sub(untrue, "", "\n".join(lines)) + "\n"


def writes_integers(name, bodies):
    body = bodies[name]
    stores = any((found := STORE.search(line)) and re.search(r"\bi\d", found[1]) for line in body.splitlines())
    callees = set(re.findall(r"@([\w.]+)\(", body)) & bodies.keys()
    return stores or bool(INTEGER_STORE.search(body)) or any(writes_integers(callee, bodies) for callee in callees)


def entry_of(name, parameters):
    """Gives a function that calls a kernel with the address of each argument, and the kinds of the arguments."""
    lines, given, kinds = [f"define void @dry_enter_{name}(ptr %all) {{"], [], ""
    for i, parameter in enumerate(split_list(parameters)):
        kind = re.match(TYPE, parameter)[0]
        lines += [f"  %at{i} = getelementptr ptr, ptr %all, i64 {i}", f"  %address{i} = load ptr, ptr %at{i}"]
        if "byval" in parameter:
            given.append(f"{parameter.rsplit(' ', 1)[0].replace('nocapture ', '')} %address{i}")
        else:
            lines.append(f"  %value{i} = load {kind}, ptr %address{i}")
            given.append(f"{parameter.rsplit(' ', 1)[0]} %value{i}")
        kinds += "b" if re.match(GLOBAL, kind) else "l" if "addrspace(3)" in kind else "v"
    lines += [f"  call void @{name}({', '.join(given)}) noinline", "  ret void", "}"]
    return "\n".join(lines) + "\n", kinds


def entries_of(module):
    bodies = dict(re.findall(r"^define [^@]*@([\w.]+)\([^\n]*\n(.*?)^}", module, re.M | re.S))
    text, table = "", ""
    for name, parameters in re.findall(r"^define [^@]*spir_kernel void @(\w+)\((.*)\)[ a-z_]* #", module, re.M):
        entry, kinds = entry_of(name, parameters)
        text += entry
        table += f"{name} :{kinds} {int(writes_integers(name, bodies))}\n"
    escaped = table.replace("\n", "\\0A")
    return text + f'@dry_kernels = constant [{len(table) + 1} x i8] c"{escaped}\\00"\n'


def build_builtins(module, path):
    names = sorted({split_mangled(symbol)[0] for symbol in re.findall(r"^declare [^@]*@(_Z\w+)", module, re.M)})
    source = "".join(f"#define USES_{name} 1\n" for name in names) + '#include "host/builtins.cl"\n'
    options = f"{OPENCL} -O1 -Xclang -disable-llvm-passes -fno-builtin -ffp-contract=off"
    text = clang(options, source, f"-I{KERNELS}", "-o", "-").replace("@__kiln_c_", "@")
    shared = "%probes = type { [4 x i64], ptr, ptr, ptr, ptr }\n@dry_probes = external global %probes\n"
    clang(ASSEMBLE, instrumented(text, False) + shared + ACCESS_PROBES, "-o", path)


def build_library(module, path):
    kernels, builtins = f"{path}.kernels", f"{path}.builtins"
    build_builtins(module, builtins)
    # Local memory must be seen to change during a barrier.
    module = re.sub(r"= internal (?:unnamed_addr )?addrspace\(3\)", "= hidden addrspace(3)", module)
    text = instrumented(module, True) + instrumented(entries_of(module), False) + PROBES + ACCESS_PROBES
    clang(ASSEMBLE, text, "-o", kernels)
    # clang links bitcode only into what it compiles from source.
    linking = ["-mlink-bitcode-file", kernels, "-mlink-builtin-bitcode", builtins]
    words = [word for each in linking for word in ("-Xclang", each)]
    clang(f"-x c -shared -O1 {SCALAR}", "", *words, "-lm", "-Wl,-z,defs", "-o", path)
    os.remove(kernels)
    os.remove(builtins)


def cached(key, make):
    """Gives the file for a key. Of several processes, only one makes it."""
    tools = [Path(__file__), *sorted((KERNELS / "host").iterdir())]
    digest = hashlib.sha256(b"".join([key.encode(), *map(Path.read_bytes, tools)])).hexdigest()
    path = Path(os.environ["FAKE_DRY_CACHE"], digest[:32])
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            make(f"{path}.new")
            os.rename(f"{path}.new", path)
    return path


def main(path, options):
    source = Path(path).read_text()
    defines = [word for word in shlex.split(options) if word.startswith("-D")]

    def compile_source(library):
        # Sources that differ only in what a device lacks give the same module.
        module = clang(f"{OPENCL} -O2 {SCALAR} -Xclang -fdeclare-opencl-builtins", source, *defines, "-o", "-")
        shutil.copy(cached(module, lambda to: build_library(module, to)), library)

    shutil.copy(cached(source + " ".join(defines), compile_source), path)


if __name__ == "__main__":
    main(*sys.argv[1:])
