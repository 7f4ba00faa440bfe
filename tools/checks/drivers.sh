# shellcheck shell=bash
# The steps of tools/check that run tests on other drivers than Debian's PoCL. It sets the variables.
# shellcheck disable=SC2154

# from_conda NAME PACKAGE...: each driver has a folder of its own, so that it is the only one there.
from_conda() {
    [[ ! -d build/conda/$1 ]] || return 0
    command -v micromamba >/dev/null || fail "This step needs micromamba, for: ${*:2}"
    micromamba create -q -y -p "$PWD/build/conda/$1" -c conda-forge "${@:2}" >/dev/null
}

vendors_of() {
    echo "$PWD/build/conda/$1/etc/OpenCL/vendors"
}

# on_driver VENDORS PLATFORM [MESON_TEST_OPTION...]: a test that finds another driver would prove nothing.
on_driver() {
    OCL_ICD_VENDORS=$1 build/tools/kiln/kiln devices | grep -F "$2" || fail "$1 does not give a device of $2"
    OCL_ICD_VENDORS=$1 run_tests build "${@:3}"
}

# selftest_on VENDORS: every op on every type, where the kernel tests have only their small cases. CI leaves it out.
selftest_on() {
    local caches=$PWD/build/tests/caches
    [[ -n $brief ]] || OCL_ICD_VENDORS=$1 KILN_HOST=off KILN_CACHE_DIR=off KILN_STATE_DIR=off \
        POCL_CACHE_DIR=$caches/pocl-selftest tools/checks/share-pocl-cache build/tools/kiln/kiln selftest --family gpu
}

prepare_pocl7() {
    from_conda pocl7 pocl-cpu=7.1
}

step_pocl7() {
    on_driver "$(vendors_of pocl7)" "driver 7.1" "${usual_suites[@]}"
}

prepare_intel() {
    from_conda intel intel-opencl-rt
}

step_intel() {
    # It does not load into a C++ program that has Debian's older library.
    LD_PRELOAD=$PWD/build/conda/intel/lib/libstdc++.so.6 on_driver "$(vendors_of intel)" "Intel(R) OpenCL" "${usual_suites[@]}"
    KILN_TEST_VARIANTS=sub-groups KILN_TEST_SMALL=gpu on_driver "$(vendors_of intel)" "Intel(R) OpenCL" --suite kernels
}

step_rusticl() {
    RUSTICL_ENABLE=llvmpipe KILN_DEVICE=llvmpipe KILN_KERNELS=gpu KILN_TEST_SMALL=1 \
        on_driver rusticl.icd rusticl --suite kernels
    RUSTICL_ENABLE=llvmpipe KILN_DEVICE=llvmpipe selftest_on rusticl.icd
}

step_imitations() {
    local device fake=$PWD/build/tests/libfake_driver.so devices=(g52 mali intel nvidia minimum)
    [[ -n $brief ]] || devices+=(amd radeonsi h100)
    for device in "${devices[@]}"; do
        FAKE_DEVICE=$device KILN_KERNELS=gpu KILN_TEST_SMALL=$brief on_driver "$fake" Fake --suite kernels
        FAKE_DEVICE=$device selftest_on "$fake"
    done
}

prepare_remote() {
    from_conda remote pocl-remote=7.1
}

# pocld opens a port on every interface, so it gets a network that has only loopback.
step_remote() {
    local alone=(unshare --net)
    [[ $EUID -eq 0 ]] || alone+=(--map-root-user)
    "${alone[@]}" true || fail "This step needs a network namespace, and this machine gives none"
    KILN_POCL_REMOTE=$PWD/build/conda/remote \
        "${alone[@]}" bash -ec 'ip link set lo up && . tools/common.sh && run_tests build --suite remote'
}

# Oclgrind only prints what it finds, and exits with 0.
step_oclgrind() {
    local dir=$PWD/build/oclgrind
    mkdir -p "$dir"
    find /usr/lib /usr/local/lib -name liboclgrind-rt-icd.so | head -n 1 >"$dir/oclgrind.icd"
    OCL_ICD_VENDORS=$dir KILN_DEVICE=Oclgrind KILN_HELPER=off KILN_TEST_SMALL=1 OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1 \
        OCLGRIND_CHECK_API=1 OCLGRIND_MAX_WGSIZE=64 OCLGRIND_BUILD_OPTIONS="-cl-opt-disable -DNO_INLINING" run_tests build --suite kernels
    if grep -a -E -A 12 'Kernel:|Oclgrind -|OCLGRIND FATAL' "$(test_log build)" | head -n 100 | grep -a .; then
        echo "Oclgrind made the reports above" >&2
        exit 1
    fi
}
