# shellcheck shell=bash
# What the scripts that build for another machine share. Source tools/common.sh first.

cross_dir=$PWD/build-cross

# shellcheck disable=SC2034,SC2154 # the scripts that source this use it, and tools/common.sh sets the list
cross_needs=("${library_needs[@]}" "dpkg-dev:command -v dpkg-source")

# target_needs TARGET: prints them, one a line.
target_needs() {
    case $1 in
    windows) printf '%s\n' "gcc-mingw-w64-x86-64-win32:command -v x86_64-w64-mingw32-gcc-win32" \
        "wine64:test -x /usr/lib/wine/wine64" ;;
    aarch64) printf '%s\n' "gcc-aarch64-linux-gnu:command -v aarch64-linux-gnu-gcc" \
        "libc6-dev-arm64-cross:test -f /usr/aarch64-linux-gnu/include/stdio.h" "qemu-user:command -v qemu-aarch64" ;;
    esac
}

# tool_of TARGET c|ar: what the target's machine file names.
tool_of() {
    sed -n "s/^$2 = '\(.*\)'/\1/p" "tools/cross/$1.ini"
}

# Unpacks Debian's source package in build-cross/sources/NAME. The package lists are its own, so that the system's
# settings need no deb-src line and stay as they are.
fetch_source() (
    mkdir -p "$cross_dir"
    exec 9>"$cross_dir/sources.lock" && flock 9 # tools/check builds for two targets at once
    local apt=$cross_dir/apt target=$cross_dir/sources/$1 file version
    [[ ! -d $target ]] || return 0
    local options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$apt/parts" -o "Dir::State::Lists=$apt/lists"
        -o "Dir::Cache=$apt/cache" -o "APT::Sandbox::User=$(id -un)")
    if [[ ! -f $apt/updated ]]; then
        mkdir -p "$apt"/{parts,lists/partial,cache} "$cross_dir/sources"
        for file in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
            [[ ! -f $file ]] || sed -E '/^deb-src/d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$apt/parts/${file##*/}"
        done
        apt-get "${options[@]}" update
        touch "$apt/updated"
    fi
    # A mirror may list an update whose source it lacks.
    for version in $(apt-cache "${options[@]:1}" showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -Vru); do
        if env -C "$apt" apt-get "${options[@]}" source --download-only "$1=$version" >/dev/null; then
            dpkg-source -q --no-copy -x "$apt/$1_${version#*:}.dsc" "$target" 2>/dev/null
            return
        fi
        echo "warning: the source of $1 $version could not be fetched; trying an older one, without its fixes" >&2
    done
    fail "no source of $1 could be fetched"
)

# add_library TARGET NAME SOURCE... HEADER... [FLAG...]: a static library, with its pkg-config file. A flag that ends in
# _STATIC goes into that file too, since without it a header would declare the functions of a DLL.
add_library() {
    local target=$1 name=$2 root=$cross_dir/$1/root word compiled=() passed=
    shift 2
    [[ ! -f $root/lib/$name.pc ]] || return 0
    for word in "$@"; do
        if [[ $word == *.h ]]; then cp "$word" "$root/include"; else compiled+=("$word"); fi
        [[ $word != -D*_STATIC ]] || passed+=" $word"
    done
    mkdir -p "$root/objects/$name"
    env -C "$root/objects/$name" "$(tool_of "$target" c)" -O2 -w -I "$root/include" -c "${compiled[@]}"
    "$(tool_of "$target" ar)" rcs "$root/lib/lib${name#lib}.a" "$root/objects/$name"/*.o
    printf '%s\n' "Name: $name" "Description: $name" "Version: 1" "Libs: -L\${pcfiledir} -l${name#lib}" \
        "Cflags: -I\${pcfiledir}/../include$passed" >"$root/lib/$name.pc"
}

# Makes build-cross/TARGET/root, with what Kiln needs there: two sets of headers that are the same on every system,
# cJSON, utf8proc, and the half of zlib that unpacks. Those are static, so the program runs where they are not installed.
prepare_root() {
    local root=$cross_dir/$1/root
    mkdir -p "$root"/{include,lib}
    ln -sfn /usr/include/CL "$root/include/CL"
    ln -sf /usr/include/{clblast_c,xxhash}.h "$root/include"
    cat >"$root/machine.ini" <<END
[properties]
pkg_config_libdir = '$root/lib'

[built-in options]
c_args = ['-isystem', '$root/include']
END
    fetch_source cjson
    add_library "$1" libcjson "$cross_dir"/sources/cjson/cJSON.{c,h} -DCJSON_HIDE_SYMBOLS
    fetch_source utf8proc
    add_library "$1" libutf8proc "$cross_dir"/sources/utf8proc/utf8proc.{c,h} -DUTF8PROC_STATIC
    fetch_source zlib
    add_library "$1" zlib "$cross_dir"/sources/zlib/{{adler32,crc32,inffast,inflate,inftrees,zutil}.c,zconf.h,zlib.h}
}

# prepare_cmocka TARGET [FLAG...]
prepare_cmocka() {
    prepare_root "$1"
    fetch_source cmocka
    add_library "$1" cmocka "$cross_dir"/sources/cmocka/{src/cmocka.c,include/cmocka{,_private}.h} "${@:2}" \
        -DHAVE_{SIGNAL_H,INTTYPES_H,MALLOC_H,SNPRINTF,VSNPRINTF,STRUCT_TIMESPEC,GCC_THREAD_LOCAL_STORAGE}
}

# set_up_for_target TARGET DIR [MESON_OPTION...], where TARGET names a file in tools/cross.
set_up_for_target() {
    local target=$1 dir=$2 kind=--cross-file
    shift 2
    [[ $target != linux ]] || kind=--native-file
    prepare_root "$target"
    # Meson takes machine files only once.
    local files=("$kind" "tools/cross/$target.ini" "$kind" "$cross_dir/$target/root/machine.ini")
    [[ ! -f $dir/build.ninja ]] || files=()
    set_up "$dir" "${files[@]}" --prefix=/kiln --libdir=lib -Dexamples=false -Dhost=enabled "$@"
}

build_for() {
    set_up_for_target "$@"
    silently ninja -C "$2"
}

# shellcheck disable=SC2034
driver_needs=(
    "ocl-icd-libopencl1:compgen -G '/usr/lib/*/libOpenCL.so.1'"
    "pocl-opencl-icd:test -f /etc/OpenCL/vendors/pocl.icd"
)

# shellcheck disable=SC2034
pack_needs=("${driver_needs[@]}" "zip:command -v zip" "unzip:command -v unzip")

# Gives Wine a Windows of its own under build-cross, with PoCL as its one driver, until the script ends.
start_wine() {
    export WINEPREFIX=$cross_dir/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' \
        OCL_ICD_VENDORS=pocl.icd LC_ALL=C.UTF-8
    unset DISPLAY WAYLAND_DISPLAY
    mkdir -p "$WINEPREFIX"
    # Otherwise the server ends between programs, and the system's services start again for each.
    /usr/lib/wine/wineserver --persistent >/dev/null 2>&1 || return 0 # the calling script has started it
    trap '/usr/lib/wine/wineserver --kill' EXIT
    # It takes a while the first time, so `wait` for it before the first program.
    wine wineboot >/dev/null 2>&1 &
}

wine() {
    /usr/lib/wine/wine64 "$@"
}

fail() {
    echo "$*" >&2
    exit 1
}

# expect TEXT COMMAND...: the command must succeed, and print the text.
expect() {
    local wanted=$1 output
    shift
    output=$("$@" 2>&1) && [[ $output == *"$wanted"* ]] && return
    fail "$* did not succeed with \"$wanted\": $output"
}

# unpacked_dir TARGET: where tools/pack tries the package. No one code page of Windows has all of its letters.
unpacked_dir() {
    echo "$cross_dir/$1/un packé ж 日"
}
