#!/usr/bin/env bash
# Builds oxblast for Windows with MinGW, and runs the C and C++ tests under Wine.
# The result is in build/cross/mingw.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source scripts/lib/cross.sh
source scripts/lib/wine.sh

install_build_tools
use_private_caches
out=$cross/mingw

check_disk_cache() {
    wine "$out/bin/GemmMultiThreaded.exe" -gpus 2 -parallel
    local entries=("$WINEPREFIX"/drive_c/users/*/AppData/Local/oxblast/*.oxbin)
    touch --no-create --date=yesterday "${entries[@]}"
    OXBLAST_LOG=1 wine "$out/bin/GemmMultiThreaded.exe" -gpus 2 -parallel -calls 1 2> "$out/log"
    if ! grep ': loaded ' "$out/log" || grep ': compiled ' "$out/log"; then
        die "The second run did not load its kernel from disk."
    fi
    [[ $(find "${entries[@]}" -mmin -60) ]] || die "The entry was not marked as used."
}

step "Building for Windows"
configure_for_windows "$out"
cmake --build "$out"
$mingw-objdump --private-headers "$out/bin/GemmMultiThreaded.exe" |
    grep 'DLL Name: libclblast.dll' ||
    die "Programs do not load the DLL by the name that MinGW gives CLBlast's."

step "C and C++ tests under Wine"
start_wine
# MinGW's runtime libraries.
WINEPATH="$(dirname "$($mingw-g++-posix -print-libgcc-file-name)");/usr/$mingw/lib"
export WINEPATH
ctest --test-dir "$out" --output-on-failure --no-tests=error --timeout 600

step "The disk cache under Wine"
check_disk_cache

step "All tests passed under Wine"
