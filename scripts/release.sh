#!/usr/bin/env bash
# Builds what a release offers into build/release/files, and tries each file outside the checkout
# with no Rust on the path. It needs Debian or Ubuntu on x86-64, and micromamba.
#
#   scripts/release.sh [linux] [windows]
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source scripts/lib/cross.sh
source scripts/lib/wine.sh

(($#)) || set -- linux windows
for system in "$@"; do
    [[ $system =~ ^(linux|windows)$ ]] || die "Usage: $0 [linux] [windows]"
done

install_build_tools
install_packages file python3-venv pocl-opencl-icd
use_private_caches

release=$build/release files=$build/release/files checkout=$PWD
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
mkdir -p "$files"
export CARGO_TARGET_DIR=$release/cargo
source scripts/packages/common.sh
source scripts/release/linux.sh
source scripts/release/windows.sh

# as_user COMMAND...
as_user() { (cd "$work" && PATH=/usr/bin:/bin quietly "$@"); }

for system in "$@"; do
    step "Building for $system"
    ("build_for_$system")
    step "Trying the files for $system"
    ("try_files_for_$system")
done
step "They are in $files"
ls "$files"
