#!/usr/bin/env bash
# Takes oxblast up in each way that docs/installing.md gives, as a user would, and runs a program on
# the result. All of it happens in a temporary folder; nothing is installed on this machine.
#
#   scripts/packages.sh                    every way
#   scripts/packages.sh tarball crate      only these
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

ways=(cmake_install deb tarball static_install preload fetch_content rust_git crate wheel pip_git)
(($#)) || set -- "${ways[@]}"
for way in "$@"; do
    [[ " ${ways[*]} " == *" $way "* ]] || die "Usage: $0 [WAY]..., where the ways are: ${ways[*]}"
done

install_build_tools
install_packages git file pkg-config pocl-opencl-icd libclblast-dev python3-venv
use_private_caches
build_with_cmake oxblast_cargo

work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
source scripts/packages/common.sh
source scripts/packages/installs.sh
source scripts/packages/dependents.sh
source scripts/packages/python.sh

snapshot_checkout
cd "$work"
for way in "$@"; do
    step "Trying $way"
    "try_$way"
done
step "These work: $*"
