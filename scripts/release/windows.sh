# shellcheck shell=bash
# The zip, whose DLL has MinGW's runtime libraries inside.
: "${release:?}" "${files:?}" "${checkout:?}" "${work:?}" "${log:?}" "${mingw:?}"

build_for_windows() {
    export CXXSTDLIB_x86_64_pc_windows_gnu=static:-bundle=stdc++
    configure_for_windows "$release/windows" -DOXBLAST_BUILD_TESTS=OFF
    cmake --build "$release/windows"

    local name
    name=$(grep -oP 'set\(CPACK_PACKAGE_FILE_NAME "\K[^"]*' "$release/windows/CPackConfig.cmake")
    quietly cmake --install "$release/windows" --component Unspecified --prefix "$work/$name"
    # Programs that were built with MSVC load it by this name.
    cp "$work/$name"/bin/{libclblast,clblast}.dll
    rm -f "$files"/*.zip
    (cd "$work" && cmake -E tar cf "$files/$name.zip" --format=zip "$name" && rm -r "$name")
}

try_files_for_windows() {
    start_wine
    as_user cmake -E tar xf "$files"/*.zip
    local unpacked=("$work"/oxblast-*windows*) opencl=$release/windows/opencl dll
    for dll in clblast libclblast; do
        mkdir "$work/$dll"
        cp "${unpacked[0]}/bin/$dll.dll" "$work/$dll"
        # An import library that records the name, as that of the program's own CLBlast did.
        gendef - "$work/$dll/$dll.dll" 2> /dev/null | grep -v ^LIBRARY > "$work/$dll.def"
        as_user "$mingw-dlltool" --input-def "$dll.def" --dllname "$dll.dll" --output-lib "$dll.a"
        as_user "$mingw-gcc-posix" "$checkout/examples/gemm.c" -o "$dll/gemm.exe" \
            -I"${unpacked[0]}/include" -I"$opencl" "$dll.a" "$opencl/libOpenCL.a"
        as_user wine "$dll/gemm.exe"
        expect_in_log "139 154"
    done
    as_user wine "${unpacked[0]}/bin/oxblast.exe" check sgemm --cases 1
}
