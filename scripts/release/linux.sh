# shellcheck shell=bash
# The archive, the .deb and the wheel, linked against an old glibc and libstdc++.
: "${release:?}" "${files:?}" "${checkout:?}" "${work:?}" "${log:?}"

toolchain=$release/toolchain
tools=$toolchain/bin/x86_64-conda-linux-gnu
# RHEL 8, Debian 10 and Ubuntu 20.04. auditwheel holds the binaries to it.
policy=manylinux_2_28_x86_64
depends="libc6 (>= 2.28), libgcc-s1 | libgcc1, libstdc++6 (>= 8), ocl-icd-opencl-dev | opencl-dev"

from_conda() { micromamba create --yes --quiet --override-channels --channel conda-forge "$@"; }

fetch_toolchain() {
    [[ -d $toolchain ]] || from_conda --prefix "$toolchain" gxx_linux-64=9 sysroot_linux-64=2.17
    # Or every binary would look for its libraries in the toolchain's folder.
    find "$toolchain/lib/gcc" -name specs -exec sed -i 's/%{!static:-rpath [^}]*}//' {} +
    # Moved to the root, so that the loader looks for drivers in /etc.
    [[ -d $release/opencl ]] ||
        from_conda --prefix "$release/opencl" --relocate-prefix / --no-deps ocl-icd
    mkdir -p "$release/headers"
    ln -sfn /usr/include/CL "$release/headers/CL"
    local unpacked
    unpacked=$(grep -ohP '"extracted_package_dir": "\K[^"]*' "$release"/opencl/conda-meta/ocl-icd*)
    install -D --target-directory="$release/loader" \
        "$release/opencl/lib/libOpenCL.so.1" "$unpacked/info/licenses/COPYING"
}

build_for_linux() {
    fetch_toolchain
    export CC=$tools-gcc CXX=$tools-g++ CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$tools-gcc
    local options=(-DOXBLAST_BUILD_TESTS=OFF "-DOpenCL_INCLUDE_DIR=$release/headers"
        "-DOpenCL_LIBRARY=$release/opencl/lib/libOpenCL.so")
    cmake -S . -B "$release/linux" --log-level=WARNING "${options[@]}"
    cmake --build "$release/linux"
    quietly cpack --config "$release/linux/CPackConfig.cmake" -B "$work/packed" \
        -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF -D "CPACK_DEBIAN_PACKAGE_DEPENDS=$depends"
    rm -f "$files"/*.{tar.gz,deb,whl}
    mv "$work"/packed/oxblast* "$files"

    /usr/bin/python3 -m venv "$work/building"
    PATH=$work/building/bin:$PATH
    quietly pip install auditwheel patchelf
    options+=("-DOXBLAST_SPARE_LOADER=$release/loader")
    quietly pip wheel --no-deps --wheel-dir "$work/wheel" . \
        "${options[@]/#-D/--config-settings=cmake.define.}"
    # The system's loader comes first, since it knows the system's drivers.
    quietly auditwheel repair --plat "$policy" --only-plat --exclude libOpenCL.so.1 \
        --wheel-dir "$files" "$work"/wheel/*.whl
}

# try_prefix PREFIX
try_prefix() {
    local libraries old=$toolchain/x86_64-conda-linux-gnu
    libraries=$(dirname "$(find "$1" -name libclblast.so.1)")
    if readelf --dynamic "$1/bin/oxblast" "$libraries"/*.so | grep PATH; then
        die "FAILED: a binary names a folder of this machine"
    fi
    as_user cc "$checkout/examples/gemm.c" -o gemm -I"$1/include" -L"$libraries" -lclblast -lOpenCL
    LD_LIBRARY_PATH=$libraries as_user ./gemm
    expect_in_log "139 154"
    as_user "$1/bin/oxblast" check sgemm --cases 1
    # No driver here runs on the old glibc, so there the command only starts.
    LD_BIND_NOW=1 as_user "$old/sysroot/lib64/ld-linux-x86-64.so.2" \
        --library-path "$old/sysroot/lib64:$old/lib:$release/loader" "$1/bin/oxblast" --version
}

try_files_for_linux() {
    mkdir "$work/archive"
    tar --extract --file "$files"/*.tar.gz --strip-components=1 -C "$work/archive"
    try_prefix "$work/archive"

    as_user apt-get --simulate install "$files"/*.deb
    dpkg-deb --extract "$files"/*.deb "$work/deb"
    try_prefix "$work/deb/usr"

    local wheel=("$files"/*.whl) product='import oxblast; print(oxblast.matmul([[7.0, 2]], [6, 8]))'
    as_user python3 -m venv python
    as_user python/bin/pip install "${wheel[0]}[pocl]"
    as_user python/bin/python -c "$product"
    expect_in_log "[58.]"

    # As on a machine with neither a loader nor a driver.
    local bare=(unshare --map-root-user --mount sh -ec "
        mount --types tmpfs none /etc/OpenCL
        mount --bind /dev/null $(realpath "$(cc -print-file-name=libOpenCL.so.1)")
        exec \"\$@\"" -)
    if ! "${bare[@]}" true; then
        echo "Skipped the wheel without OpenCL on the system: it needs a mount namespace."
        return
    fi
    as_user "${bare[@]}" python/bin/python -c "$product"
    expect_in_log "[58.]"
    as_user "${bare[@]}" python/bin/oxblast check sgemm --cases 1
}
