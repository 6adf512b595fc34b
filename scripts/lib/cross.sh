# shellcheck shell=bash
# Rust's standard library for other systems. Source it after common.sh.

cross=${build:?}/cross

# Prints the rustlib folder of the conda-forge package that goes with this rustc.
from_conda_forge() {
    local version folder
    version=$(rustc --version | cut -d' ' -f2)
    folder=$cross/$1-$version
    [[ -d $folder/lib/rustlib ]] || micromamba create --yes --quiet --no-deps --prefix "$folder" \
        --override-channels --channel conda-forge "$1==$version" >&2 || return
    echo "$folder/lib/rustlib"
}

# compile_standard_library TARGET SOURCE SYSROOT
compile_standard_library() {
    local target=$1 source=$2 sysroot=$3 crate=$3.work part
    step "Compiling Rust's standard library for $target"
    rm -rf "$crate"
    mkdir -p "$crate/src" "$crate/sysroot/lib/rustlib/$target/lib"
    local libraries=$crate/sysroot/lib/rustlib/$target/lib
    touch "$crate/src/lib.rs"
    printf '[package]\nname = "empty"\nedition = "2021"\n[workspace]\n' > "$crate/Cargo.toml"
    # Only MinGW's is ever run.
    local level=0
    [[ $target != *-windows-gnu ]] || level=3
    # Cargo has no other way to name a source outside the toolchain's own folder.
    __CARGO_TESTS_ONLY_SRC_ROOT=$source RUSTC_BOOTSTRAP=1 CARGO_PROFILE_RELEASE_OPT_LEVEL=$level \
        cargo build --quiet --release -Zbuild-std=std --target "$target" \
        --manifest-path "$crate/Cargo.toml" --target-dir "$crate/target"
    cp "$crate/target/$target"/release/deps/*.{rlib,rmeta} "$libraries"
    if [[ $target == *-windows-gnu ]]; then
        for part in rsbegin rsend; do
            RUSTC_BOOTSTRAP=1 rustc --target "$target" --emit=obj -o "$libraries/$part.o" \
                "$source/rtstartup/$part.rs"
        done
    fi
    mv "$crate/sysroot" "$sysroot"
    rm -rf "$crate"
}

# Lets cargo build for a target, with warnings as errors. The standard library is rustup's if that
# is installed, or else conda-forge's, which has it ready for MSVC and as source for the others.
use_rust_target() {
    local target=$1 sysroot rustlib
    sysroot=$(rustc --print sysroot)
    if [[ ! -d $sysroot/lib/rustlib/$target ]]; then
        local needed=("This needs Rust's standard library for $target."
            "Run 'rustup target add $target', or install micromamba to get it from conda-forge.")
        command -v micromamba > /dev/null || die "${needed[@]}"
        if [[ $target == *-msvc ]]; then
            rustlib=$(from_conda_forge "rust-std-$target") || die "${needed[@]}"
            sysroot=${rustlib%/lib/rustlib}
        else
            rustlib=$(from_conda_forge rust-src) || die "${needed[@]}"
            sysroot=${rustlib%/lib/rustlib}-$target
            [[ -d $sysroot ]] ||
                compile_standard_library "$target" "$rustlib/src/rust/library" "$sysroot"
        fi
    fi
    # This form keeps a path with spaces whole. With --target, it does not reach build scripts.
    export CARGO_ENCODED_RUSTFLAGS=--sysroot=$sysroot$'\x1f'-Dwarnings
}
