# shellcheck shell=bash
# What tools/demo and tools/check share: installing what is missing, and building.

# Each need is "DEBIAN_PACKAGE:COMMAND", where the command succeeds if the need is met.
library_needs=(
    "gcc:command -v cc"
    "clang:command -v clang"
    "libc6-dev:has_header stdio.h"
    "meson:command -v meson"
    "ninja-build:command -v ninja"
    "pkg-config:command -v pkg-config"
    "opencl-c-headers:has_header CL/cl_icd.h"
    "libxxhash-dev:has_header xxhash.h"
)
# shellcheck disable=SC2034 # the scripts that source this use it
build_needs=(
    "${library_needs[@]}"
    "libclblast-dev:has_header clblast_c.h"
    "libcjson-dev:pkg-config --exists libcjson"
    "libutf8proc-dev:pkg-config --exists libutf8proc"
    "zlib1g-dev:pkg-config --exists zlib"
    "dataset-fashion-mnist:has_fashion"
)
# shellcheck disable=SC2034 # likewise
segment_needs=(
    "libsdl2-dev:pkg-config --exists sdl2"
    "libsdl2-image-dev:pkg-config --exists SDL2_image"
    "libsdl2-ttf-dev:pkg-config --exists SDL2_ttf"
    "libfontconfig-dev:pkg-config --exists fontconfig"
    "libexif-dev:pkg-config --exists libexif"
)

fashion_dir=${KILN_FASHION_DIR:-/usr/share/datasets/fashion-mnist}

# The checks build Kiln many times, and share its host code. The folder's name changes with the program that makes that.
KILN_EMBED_CACHE=$PWD/build/host-code/$(cat tools/embed/host/* tools/compilers/* lib/runtime/source/* | sha256sum | cut -c 1-16)
export KILN_EMBED_CACHE

has_header() {
    echo "#include <$1>" | cc -E -x c - >/dev/null
}

has_fashion() {
    test -f "$fashion_dir/t10k-images-idx3-ubyte.gz"
}

# Debian's NumPy is for Debian's Python, which need not be the first on the path.
find_python() {
    local candidate
    for candidate in python3 /usr/bin/python3; do
        "$candidate" -c 'import numpy, onnx, pytest' 2>/dev/null && command -v "$candidate" && return
    done
    return 1
}

say() {
    printf '\n== %s\n' "$*"
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Please install these, or your system's packages for them, and run this again: $*" >&2
        echo "(For Fashion-MNIST, KILN_FASHION_DIR may instead name a folder with its four .gz files.)" >&2
        exit 1
    fi
    local as_root=()
    [[ $EUID -eq 0 ]] || as_root=(sudo)
    say "Installing with ${as_root[*]:+sudo }apt-get: $*"
    "${as_root[@]}" apt-get update -qq || echo "apt-get update failed; trying with the package lists that are here" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

install_missing() {
    local need missing=()
    for need in "$@"; do
        eval "${need#*:}" >/dev/null 2>&1 || missing+=("${need%%:*}")
    done
    [[ ${#missing[@]} -eq 0 ]] || install_packages "${missing[@]}"
}

# Shows what the command prints only if it fails.
silently() {
    local log
    log=$("$@" 2>&1) || {
        echo "$log" >&2
        exit 1
    }
}

# set_up DIR [MESON_OPTION...]
set_up() {
    local again=()
    [[ ! -f $1/build.ninja ]] || again=(--reconfigure)
    silently meson setup "${again[@]}" "${@:2}" "$1"
}

# build DIR [MESON_OPTION...]
build() {
    set_up "$@"
    silently ninja -C "$1"
}

# build_segment [MESON_OPTION...]: installs the plain build under build/segment, and builds the application against that.
build_segment() {
    local root=$PWD/build/segment/root embed package
    rm -rf build/segment
    silently meson install -C build --no-rebuild --destdir "$root"
    embed=$(find "$root" -name kiln-embed)
    package=$(find "$root" -name kiln.pc)
    PATH=${embed%/*}:$PATH PKG_CONFIG_PATH=${package%/*} silently meson setup "$@" build/segment/build examples/segment
    silently ninja -C build/segment/build
}

# run_tests DIR [MESON_TEST_OPTION...]: lists the tests that were skipped. Each step installs what its tests need, so a
# skip for want of a tool is a failure.
run_tests() {
    local skipped
    meson test --no-rebuild --print-errorlogs --wrapper "'$PWD/tools/checks/share-pocl-cache'" -C "$@"
    skipped=$(grep -a -h -E '^(SKIPPED|skipped:)' "$(test_log "$1")" | tr -d '\r' | sort | uniq -c || true)
    [[ -z $skipped ]] || echo "$skipped"
    # Debian has no CLBlast for Windows.
    if grep -v clblast.dll <<<"$skipped" | grep -E 'is not installed|could not import|not name a driver|needs the application'; then
        echo "A test was skipped because something that it needs is missing" >&2
        return 1
    fi
}

# Meson names the log after the wrapper.
test_log() {
    echo "$1/meson-logs/testlog-share-pocl-cache.txt"
}

# Needs the plain build.
install_pocl_unless_there_is_a_device() {
    env -u KILN_DEVICE KILN_HOST=off build/tools/kiln/kiln devices >/dev/null 2>&1 || install_packages ocl-icd-libopencl1 pocl-opencl-icd
}
