#!/usr/bin/env bash
# Runs the C and C++ tests on PoCL under AddressSanitizer and ThreadSanitizer, or the one named.
# The library's Rust code is instrumented too. The driver and Rust's standard library are not.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

install_build_tools
install_packages pocl-opencl-icd
use_private_caches
host=$(rustc --print host-tuple)
cargo_out=$build/sanitizers/cargo

build_library() {
    # Sanitizers are an unstable option of rustc, though a stable toolchain ships their runtimes.
    local flags="-Zsanitizer=$sanitizer -Cdebuginfo=line-tables-only -Copt-level=1"
    flags+=" -Cforce-frame-pointers=yes -Cstrip=none"
    local mismatch=-Cunsafe-allow-abi-mismatch=sanitizer
    export RUSTC_BOOTSTRAP=1
    # Newer compilers must be told that the standard library may differ, and older ones must not.
    if rustc "$mismatch" --crate-type=lib --emit=metadata -o "$out/probe" - <<< "" 2> /dev/null; then
        flags+=" $mismatch"
    fi
    RUSTFLAGS=$flags cargo build --release --locked --package oxblast --lib \
        --target "$host" --target-dir "$cargo_out"
    cp "$cargo_out/$host/release/libclblast.so" "$out/libclblast.so.1"
    [[ $(nm --dynamic --undefined-only "$out/libclblast.so.1") == *__${sanitizer:0:1}san_init* ]] ||
        die "rustc did not instrument the library."
}

# compile <name> <source or option>...
compile() {
    local name=$1 argument inputs=()
    shift
    for argument in "$@"; do
        if [[ $argument == *.c || $argument == *.cpp ]]; then
            inputs+=("$out/${argument//\//_}.o")
            cc -c "$argument" -o "${inputs[-1]}" -fsanitize="$sanitizer" -fPIC -g -O1 \
                -fno-omit-frame-pointer -Wall -Wextra -Werror \
                -Iinclude -Ic_tests/support -DCL_TARGET_OPENCL_VERSION=120
        else
            inputs+=("$argument")
        fi
    done
    c++ -o "$out/$name" "${inputs[@]}" -pthread -ldl -Wl,-rpath,"$out"
}

build_tests() {
    # The runtime must be rustc's: the C compiler's is too old for the code that rustc emits.
    local archive=("$(rustc --print target-libdir)"/librustc-*_rt."${sanitizer:0:1}"san.a)
    local runtime=(-rdynamic "-Wl,--whole-archive,${archive[0]},--no-whole-archive")
    [[ $sanitizer == thread ]] || runtime+=(c_tests/sanitizers/new.cpp)
    local library=(c_tests/support/support.c "$out/libclblast.so.1" -lOpenCL)
    compile GemmMultiThreaded c_tests/gemm_multi_threaded/*.c "${library[@]}" "${runtime[@]}"
    compile cpp_api c_tests/cpp_api.cpp "${library[@]}" "${runtime[@]}"
    compile exit c_tests/lifetime/{exit,work}.c "${library[@]}" "${runtime[@]}"
    compile work.so -shared c_tests/lifetime/work.c "${library[@]}"
    compile unload c_tests/lifetime/unload.c "${runtime[@]}"
}

run_tests() {
    export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
    export LSAN_OPTIONS=suppressions=$PWD/c_tests/sanitizers/leaks.txt:print_suppressions=0
    export TSAN_OPTIONS=suppressions=$PWD/c_tests/sanitizers/races.txt
    # The first run compiles, and the second loads from disk.
    export OXBLAST_CACHE_DIR=$out/binaries
    rm -rf "$OXBLAST_CACHE_DIR"
    "$out/GemmMultiThreaded" -gpus 2 -threads 16 -parallel -calls 20
    "$out/GemmMultiThreaded" -gpus 2 -threads 16 -parallel -calls 20
    "$out/GemmMultiThreaded" -gpus 2 -split -M 512 -N 512 -K 512 -calls 2
    "$out/cpp_api"
    "$out/exit"
    "$out/unload" "$out/work.so"
}

(($#)) || set -- address thread
for sanitizer in "$@"; do
    [[ $sanitizer == address || $sanitizer == thread ]] || die "usage: $0 [address] [thread]"
    step "Under the $sanitizer sanitizer"
    out=$build/sanitizers/$sanitizer
    mkdir -p "$out"
    build_library
    build_tests
    run_tests
done
step "The sanitizers found nothing"
