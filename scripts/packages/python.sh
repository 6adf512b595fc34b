# shellcheck shell=bash
# The checks of scripts/packages.sh that install the Python package. Each gets a fresh environment.
: "${work:?}" "${repository:?}" "${log:?}" "${cargo_out:?}"

# pip_in ENVIRONMENT ARGUMENT...
pip_in() {
    [[ -d $1 ]] || /usr/bin/python3 -m venv "$1"
    # pip clones into the temporary folder, where cargo is to find its settings.
    TMPDIR=$work CARGO_TARGET_DIR=$cargo_out quietly "$1/bin/pip" "${@:2}"
}

try_wheel() {
    pip_in building wheel --no-deps --wheel-dir wheels "$repository"
    local wheel=(wheels/oxblast-*-py3-none-*.whl)
    pip_in from-wheel install "${wheel[0]}[test]" mypy
    from-wheel/bin/mypy --strict --cache-dir=/dev/null \
        "$repository"/{python/oxblast,scripts/python_bench.py}
    from-wheel/bin/mypy --disallow-untyped-defs --cache-dir=/dev/null "$repository/examples/mlp.py"
    POCL_WORK_GROUP_SPECIALIZATION=0 \
        from-wheel/bin/pytest --quiet -p no:cacheprovider "$repository/python/tests"
}

try_pip_git() {
    pip_in from-git install "git+file://$repository"
    quietly from-git/bin/python -c 'import oxblast; print(oxblast.matmul([[7.0, 2]], [6, 8]))'
    expect_in_log "[58.]"
    from-git/bin/oxblast --version
}
