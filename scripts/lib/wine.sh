# shellcheck shell=bash
# Builds for Windows with MinGW, and runs under Wine, which passes OpenCL on to PoCL. Source it
# after common.sh and cross.sh.

mingw=x86_64-w64-mingw32

# configure_for_windows FOLDER [CMAKE_OPTION]...
configure_for_windows() {
    install_packages g++-mingw-w64-x86-64-posix mingw-w64-tools wine wine64 pocl-opencl-icd
    # Compiling the standard library needs MinGW's dlltool.
    use_rust_target x86_64-pc-windows-gnu
    write_toolchain "$1"
    cmake -S . -B "$1" --toolchain "$1/toolchain.cmake" --log-level=WARNING "${@:2}"
}

# An OpenCL SDK: the system's headers, and an import library for Wine's loader.
write_toolchain() {
    local sdk=$1/opencl
    mkdir -p "$sdk"
    ln -sfn /usr/include/CL "$sdk/CL"
    gendef - /usr/lib/x86_64-linux-gnu/wine/x86_64-windows/opencl.dll > "$sdk/opencl.def"
    $mingw-dlltool --input-def "$sdk/opencl.def" --output-lib "$sdk/libOpenCL.a"
    cat > "$1/toolchain.cmake" << END
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER $mingw-gcc-posix)
set(CMAKE_CXX_COMPILER $mingw-g++-posix)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
set(OpenCL_INCLUDE_DIR "$sdk" CACHE PATH "")
set(OpenCL_LIBRARY "$sdk/libOpenCL.a" CACHE FILEPATH "")
END
}

start_wine() {
    # Outside the checkout, since it has a link to / that cargo would follow.
    WINEPREFIX=$(mktemp --directory)
    trap 'wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
    export WINEPREFIX WINEDEBUG=-all,err+module
    export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    unset DISPLAY WAYLAND_DISPLAY
    # PoCL runs outside Wine, and does not see what a Windows program puts in its environment.
    export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_DEVICES="pthread pthread"
    # The library is to find Windows's cache folder by itself.
    unset OXBLAST_CACHE_DIR
    wineboot --init
    local random_numbers=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [[ -e $random_numbers ]] ||
        $mingw-gcc-posix -shared -Wall -Wextra -Werror c_tests/wine/*.c -o "$random_numbers"
}
