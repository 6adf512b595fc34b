#!/usr/bin/env bash
# Installs what is missing, and runs the Rust, C and C++ tests. No GPU is needed.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

install_build_tools
# OpenBLAS, Netlib's BLAS and CLBlast are what the results and the interface are compared with.
install_packages pkg-config pocl-opencl-icd libopenblas-dev libblas-dev libclblast-dev
# A second platform, for the test of two at once.
install_packages mesa-opencl-icd

use_private_caches
# The tests are of the built-in parameters, not of the user's.
export OXBLAST_TUNING=0
build_with_cmake all

step "Rust tests"
# PoCL would compile each of some hundred kernels a second time, at its first launch.
rust_tests=(env POCL_WORK_GROUP_SPECIALIZATION=0 cargo test --release --locked --workspace)
"${rust_tests[@]}" --no-run
# PoCL compiles on one core in each process, so the test that compiles most runs beside the others.
start_in_background "${rust_tests[@]}" --test routines
"${rust_tests[@]}" --no-fail-fast -- --skip seeded_routine::
finish_background

step "C and C++ tests"
ctest --test-dir "$build" --output-on-failure --no-tests=error --timeout 600

step "All tests passed"
