#!/usr/bin/env bash
# Runs real programs that were written for CLBlast on an install of oxblast.
#
#   scripts/clients.sh [llama-debian] [llama-oxblast] [pyclblast] [pygpu]      default: all four
#
#   llama-debian    llama-cpp-python built against Debian's CLBlast, and not rebuilt
#   llama-oxblast   llama-cpp-python built against our install
#   pyclblast       built against our install, and compared with numpy
#   pygpu           Debian's package, which loads the library by name, with its own BLAS tests
#
# The first run downloads and compiles for several minutes. Its work is kept in build/clients, or
# in OXBLAST_CLIENTS_DIR; delete that folder to build the clients again.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

clients=("$@")
((${#clients[@]})) || clients=(llama-debian llama-oxblast pyclblast pygpu)
for client in "${clients[@]}"; do
    [[ $client =~ ^(llama-debian|llama-oxblast|pyclblast|pygpu)$ ]] ||
        die "Usage: $0 [llama-debian] [llama-oxblast] [pyclblast] [pygpu]"
done

work=${OXBLAST_CLIENTS_DIR:-$build/clients}
prefix=$work/oxblast
python=$work/venv/bin/python
llama_options="-DLLAMA_CLBLAST=on -DLLAVA_BUILD=off"

# build_from_source CLIENT PACKAGE==VERSION CMAKE_OPTIONS TEXT
# The compiler's command lines must hold TEXT: a client that misses the CLBlast it was meant to
# find may take another, or go without, and still build.
build_from_source() {
    local folder=$work/$1 log=$work/$1.log
    [[ ! -d $folder ]] || return 0
    echo "Building $2; the log is $log"
    rm -rf "$folder.partial"
    CMAKE_ARGS="$3 -DCMAKE_VERBOSE_MAKEFILE=on" "$python" -m pip install --verbose --no-cache-dir \
        --no-deps --no-binary "${2%==*}" --target "$folder.partial" "$2" > "$log" 2>&1 ||
        die "$(tail -n 30 "$log")"
    grep --quiet --fixed-strings -- "$4" "$log" || die "$2 was not built with $4"
    mv "$folder.partial" "$folder"
}

# on_oxblast CLIENT COMMAND...
on_oxblast() {
    LD_LIBRARY_PATH=$prefix/lib PYTHONPATH=$work/$1:$PWD/scripts/clients PYTHONDONTWRITEBYTECODE=1 \
        "${@:2}"
}

run_client() {
    local debian_library
    case $1 in
        llama-debian)
            debian_library=/usr/lib/$(cc -print-multiarch)/libclblast.so
            build_from_source "$1" llama-cpp-python==0.2.55 "$llama_options" "$debian_library"
            on_oxblast "$1" "$python" scripts/clients/llama_logits.py
            ;;
        llama-oxblast)
            build_from_source "$1" llama-cpp-python==0.2.55 \
                "$llama_options -DCLBlast_ROOT=$prefix -DCMAKE_POLICY_DEFAULT_CMP0074=NEW" \
                "$prefix/lib/libclblast.so"
            on_oxblast "$1" "$python" scripts/clients/llama_logits.py
            ;;
        pyclblast)
            CLBLAST_ROOT=$prefix build_from_source "$1" pyclblast==1.4.0 "" "$prefix/lib/libclblast.so"
            on_oxblast "$1" "$python" -m pytest -q -rs -p no:cacheprovider \
                scripts/clients/test_pyclblast.py
            ;;
        pygpu)
            DEVICE=${DEVICE:-$(first_device_for_pygpu)} on_oxblast "$1" /usr/bin/python3 \
                -m pytest -q -rs -p no:cacheprovider -p on_oxblast --pyargs pygpu.tests.test_blas
            ;;
    esac
}

first_device_for_pygpu() {
    clinfo --raw --list | sed -n 's/^\([0-9]*\)\.\([0-9]*\):.*/opencl\1:\2/p' | sed -n 1p
}

install_build_tools
install_packages clinfo pocl-opencl-icd libclblast-dev python3-dev python3-venv \
    python3-pygpu python3-pytest python3-scipy
use_private_caches

build_with_cmake oxblast_cargo
# Naming the component keeps the manifest of the user's own install.
cmake --install "$build" --component Unspecified --prefix "$prefix" > /dev/null

step "Python packages"
[[ -x $python ]] || /usr/bin/python3 -m venv "$work/venv"
"$python" -m pip install --quiet 'numpy<2' gguf==0.6.0 diskcache jinja2 typing-extensions \
    pyopencl pytest

failed=0
for client in "${clients[@]}"; do
    step "$client"
    if ! (run_client "$client"); then
        echo "FAILED: $client"
        failed=$((failed + 1))
    fi
done
echo "clients: $((${#clients[@]} - failed)) passed, $failed failed"
((failed == 0))
