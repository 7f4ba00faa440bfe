# shellcheck shell=bash
# For the scripts that ship a build. Source tools/cross/common.sh first.

# add_licences TARGET DIR: Kiln's own, and those of the code that is compiled into its files.
# shellcheck disable=SC2154 # that script sets cross_dir
add_licences() {
    cp LICENSE "$2"
    mkdir "$2/licences"
    sed '/\*\//q' /usr/include/xxhash.h >"$2/licences/xxHash.txt"
    cp "$cross_dir/sources/cjson/LICENSE" "$2/licences/cJSON.txt"
    cp "$cross_dir/sources/utf8proc/LICENSE.md" "$2/licences/utf8proc.txt"
    sed '/\*\//q' "$cross_dir/sources/zlib/zlib.h" >"$2/licences/zlib.txt"
    cat /usr/share/doc/opencl-c-headers/copyright /usr/share/common-licenses/Apache-2.0 >"$2/licences/OpenCL-Headers.txt"
    [[ $1 != windows ]] || cp /usr/share/doc/mingw-w64-common/copyright "$2/licences/MinGW-w64.txt"
}
