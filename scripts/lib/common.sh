# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the root of the repository.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
build=$PWD/build

step() { printf '\n==> %s\n' "$*"; }

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2> /dev/null) == installed ]]; }

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get > /dev/null; then
        echo "This is not Debian or Ubuntu. Going on as if it had their: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo > /dev/null ||
            die "Packages are missing. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    step "Installing ${missing[*]}"
    # One broken source need not stop us: the install fails if the lists really are unusable.
    "${as_root[@]}" apt-get update --quiet || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=600 \
        install --yes --quiet --no-install-recommends --no-remove "${missing[@]}"
}

require_rust() {
    local needed found
    # rustup's folder reaches PATH only in shells that start after it was installed.
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    found=$(cargo --version 2> /dev/null | cut -d' ' -f2) || true
    if [[ -z $found ]] || ! printf '%s\n' "$needed" "$found" | sort --version-sort --check=quiet; then
        die "oxblast needs Rust $needed or later, and this machine has ${found:-none}." \
            "If you have rustup:  rustup default stable && rustup update stable" \
            "If not:              curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh" \
            "Then run this script again in a new shell."
    fi
}

install_build_tools() {
    require_rust
    install_packages build-essential ca-certificates cmake ocl-icd-opencl-dev opencl-c-headers
}

# Builds the library and a CMake target into build/lib and build/bin.
build_with_cmake() {
    step "Building"
    cmake -S . -B "$build" --log-level=WARNING
    cmake --build "$build" --target "$1"
}

# Keeps the kernel caches of oxblast and of the drivers out of the user's cache folder.
use_private_caches() {
    export XDG_CACHE_HOME=$build/cache
    export OXBLAST_CACHE_DIR=$XDG_CACHE_HOME/oxblast
    export POCL_CACHE_DIR=$XDG_CACHE_HOME/pocl
    export CUDA_CACHE_PATH=$XDG_CACHE_HOME/cuda
    mkdir -p "$XDG_CACHE_HOME"
}

# Starts a command beside the script, which ends it if it fails first. There is one at a time.
start_in_background() {
    background_log=$(mktemp)
    # Job control gives it a process group, by which all that it starts can be ended.
    set -m
    "$@" > "$background_log" 2>&1 < /dev/null &
    background=$!
    set +m
    trap 'kill -- "-$background" 2> /dev/null || true; rm -f "$background_log"' EXIT
}

# Shows what the command has printed, and fails if it did.
finish_background() {
    local status=0
    wait "$background" || status=$?
    trap - EXIT
    cat "$background_log"
    rm "$background_log"
    return "$status"
}
