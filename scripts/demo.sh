#!/usr/bin/env bash
# Installs what is missing, builds oxblast, and runs SGEMM on two devices from two threads.
# Arguments go to the program, such as: scripts/demo.sh -M 1000 -N 1000 -K 1000
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

install_build_tools
install_packages clinfo
[[ $(clinfo --list || true) == *Device* ]] || install_packages pocl-opencl-icd

build_with_cmake GemmMultiThreaded

too_few_devices=3
status=0
step "GemmMultiThreaded -gpus 2 -parallel $*"
"$build/bin/GemmMultiThreaded" -gpus 2 -parallel "$@" || status=$?
((status == too_few_devices)) || exit "$status"

step "There is no second device, so two threads share the first"
"$build/bin/GemmMultiThreaded" -gpus 1 -threads 2 -parallel "$@"
