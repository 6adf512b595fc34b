"""Runs other people's test programs on liboxblast_cblas.so, with proof that they used it.

The library is preloaded in front of the system's BLAS. A routine that it lacked would fall through
to that and pass, so the loader's bindings are checked as well.
"""

import argparse
import subprocess
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import loader

LIBRARIES = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH")

# Any BLAS defines these, and a program may too.
REPLACEABLE = {"xerbla_", "cblas_xerbla", "RowMajorStrg", "lsame_"}


@dataclass
class Outcome:
    name: str
    output: str
    checks_passed: int
    routines: int
    problems: list[str]


def exports(library: Path) -> set[str]:
    names = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", str(library)]
    return set(subprocess.check_output(names, text=True).split())


def our_library(path: str) -> Path:
    """An argparse type."""
    library = Path(path).resolve()
    if not library.is_file() or b"liboxblast_cblas.so.0" not in library.read_bytes():
        raise argparse.ArgumentTypeError(f"{library} is not oxblast's host BLAS")
    return library


def check_bindings(library: Path, folder: Path, callers: Iterable[str]) -> tuple[int, list[str]]:
    """How many BLAS routines the files with these names import, and those that are not ours."""
    routines = exports(LIBRARIES / "blas/libblas.so.3") - REPLACEABLE
    bindings = {(symbol, bound) for caller, bound, symbol in loader.bindings(folder)
                if symbol in routines and Path(caller).name.startswith(tuple(callers))}
    problems = [f"{symbol} was bound to {bound}"
                for symbol, bound in sorted(bindings) if bound != str(library)]
    return len(bindings), problems if bindings else ["the loader shows no BLAS routine"]


def report(outcomes: Iterable[Outcome]) -> int:
    """Prints each outcome as it comes, and returns the exit status."""
    failures = 0
    for outcome in outcomes:
        if outcome.problems:
            failures += 1
            print(f"{outcome.output}\nFAILED {outcome.name}: {'; '.join(outcome.problems)}")
        else:
            print(f"ok {outcome.name}: {outcome.checks_passed} checks, "
                  f"{outcome.routines} routines, all ours", flush=True)
    print(f"{failures} failed")
    return min(failures, 1)
