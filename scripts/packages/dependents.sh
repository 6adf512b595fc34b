# shellcheck shell=bash
# The checks of scripts/packages.sh that build oxblast as part of another project.
: "${work:?}" "${repository:?}" "${log:?}"

# One folder for all of them, so that the dependencies are compiled once. It is not the checkout's:
# cargo would take these copies' libraries for the checkout's own.
cargo_out=$work/cargo
mkdir "$cargo_out"
unset CARGO_TARGET_DIR
# Each copy compiles the library again, and the optimiser would take most of that time.
mkdir "$work/.cargo"
printf '[profile.release]\nopt-level = 0\n' > "$work/.cargo/config.toml"

try_fetch_content() {
    local user=$work/fetching
    local source=$user/_deps/oxblast-src
    configure_user "$user" -DGIT_URL="file://$repository"
    build_as_subproject "$user" "$source" "$user/_deps/oxblast-build"

    echo "By add_subdirectory:"
    user=$work/adding
    configure_user "$user" -DSOURCE="$source"
    build_as_subproject "$user" "$source" "$user/oxblast"
    if grep BUILD_SHARED_LIBS "$user/CMakeCache.txt"; then
        die "FAILED: the user's own libraries would be shared too"
    fi

    for user in "$work/fetching" "$work/adding"; do
        configure_user "$user" -DBUILD_SHARED_LIBS=OFF
        quietly cmake --build "$user" --target on_shared
        quietly cmake --install "$user" --prefix "$user/installed-static"
        only_static "$user" "$user/installed-static"
    done
}

# build_as_subproject USER_FOLDER OXBLAST_SOURCE OXBLAST_BUILD
build_as_subproject() {
    # A link, not a setting, so that it is the default folder that is tried.
    ln -s "$cargo_out" "$3/cargo"
    quietly cmake --build "$1"
    if grep 'Compiling oxblast-' "$log"; then
        die "FAILED: more than the library was built"
    fi
    [[ -z $(git -C "$2" status --porcelain --ignored) ]] || die "FAILED: the build wrote into $2"
    quietly ctest --test-dir "$1" --show-only
    expect_in_log "Total Tests: 0"
    run_on_two_devices "$1" "$3/lib"
    quietly cmake --install "$1" --prefix "$1/installed"
    expect_in_log libclblast.so.1
}

# use_crate SOURCE: a Rust project with `oxblast = { SOURCE }` runs our example.
use_crate() {
    local user=$work/user-of-${way:?}
    mkdir -p "$user/src"
    cp "$repository/examples/gemm.rs" "$user/src/main.rs"
    echo 'pub use clblast::gemm;' > "$user/src/lib.rs"
    # The same versions and profile as ours, so that cargo reuses its work.
    cp "$repository/Cargo.lock" "$user"
    cat > "$user/Cargo.toml" << END
[package]
name = "user"
edition = "2024"

[lib]
name = "plugin"
crate-type = ["cdylib"]

[dependencies]
oxblast = { $1 }

[profile.release]
overflow-checks = true
END
    quietly cargo build --release --manifest-path "$user/Cargo.toml" --target-dir "$cargo_out"
    quietly "$cargo_out/release/user"
    expect_in_log "[58.0, 64.0]"
    expect_in_log "[139.0, 154.0]"
    cat "$log"
    quietly readelf --dynamic "$cargo_out/release/libplugin.so"
    if grep libclblast "$log"; then
        die "FAILED: the user's library has taken our name"
    fi
}

try_rust_git() { use_crate "git = \"file://$repository\""; }

try_crate() {
    # The build below is a stricter check than cargo's own, which would compile everything again.
    quietly cargo package --locked --no-verify --package oxblast \
        --manifest-path "$repository/Cargo.toml" --target-dir "$cargo_out"
    mkdir "$work/crate"
    tar --extract --file "$cargo_out"/package/oxblast-*.crate --strip-components=1 -C "$work/crate"
    use_crate "path = \"$work/crate\""
}
