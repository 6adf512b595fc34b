#!/usr/bin/env python3
"""Runs CLBlast's own test programs, from Debian's package clblast-tests, on oxblast.

The programs also import private helpers of CLBlast, so its library is loaded behind ours. A routine
that we lacked would fall through to it and pass. So the loader's bindings are checked as well.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lib import loader

PROGRAMS = Path("/usr/bin")
PREFIX = "clblast_test_x"

# A function template in the namespace clblast that returns a StatusCode: a routine.
ROUTINE = re.compile(r"_ZN7clblast\d+(\w+?)I(?:[fdt]|St7complexI[fd]E[fd]?)EENS_10StatusCodeE")
COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A line of results, one mark a case; the programs print the legend.
MARKS = re.compile(r"^   ([-:.X/\\o]+)$", re.MULTILINE)
PASSED, NO_REFERENCE = ":.", "-"


@dataclass
class Outcome:
    program: Path
    output: str
    cases_passed: int
    symbols: int
    problems: list[str]


def debian_library(program: Path) -> str:
    linked = subprocess.run(["ldd", program], env={"PATH": os.environ["PATH"]},
                            capture_output=True, text=True, check=True)
    return re.findall(r"libclblast\.so\.1 => (\S+)", linked.stdout)[0]


def routine_bindings(program: Path, folder: Path) -> dict[str, str]:
    """For each routine that the program imports, the library that it was bound to."""
    return {
        symbol: library
        for importer, library, symbol in loader.bindings(folder)
        if importer == str(program) and ROUTINE.match(symbol)
    }


def binding_problems(program: Path, bindings: dict[str, str], library: Path) -> list[str]:
    problems = [f"{symbol} was bound to {bound}"
                for symbol, bound in bindings.items() if bound != str(library)]
    routine = program.name.removeprefix(PREFIX)
    if routine not in {ROUTINE.findall(symbol)[0].lower() for symbol in bindings}:
        problems.append(f"the loader shows no binding of {routine}")
    return problems


def run(program: Path, library: Path, options: list[str]) -> Outcome:
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        command = loader.preloaded(f"{library}:{debian_library(program)}", program, folder)
        printed, problems = loader.run([*command, *options], folder)
        bindings = routine_bindings(program, folder)

    output = COLOUR.sub("", printed)
    marks = "".join(MARKS.findall(output))
    cases_passed = sum(mark in PASSED for mark in marks)
    # The exit status alone would not do: a refusal such as NotImplemented counts as a skip there.
    cases_not_passed = sum(mark not in PASSED + NO_REFERENCE for mark in marks)

    problems += binding_problems(program, bindings, library)
    if cases_not_passed or not cases_passed:
        problems.append(f"{cases_not_passed} cases failed or were refused, {cases_passed} passed")
    return Outcome(program, output, cases_passed, len(bindings), problems)


def report(outcome: Outcome) -> None:
    name = outcome.program.name
    if outcome.problems:
        print(outcome.output)
        print(f"FAILED {name}: {'; '.join(outcome.problems)}", flush=True)
    else:
        print(f"ok {name}: {outcome.cases_passed} cases, {outcome.symbols} symbols, all ours",
              flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="oxblast's libclblast.so")
    parser.add_argument("routines", nargs="*", help="such as gemm (default: all)")
    parser.add_argument("--platform", default="0", help="the OpenCL platform's number")
    parser.add_argument("--device", default="0", help="the device's number on that platform")
    parser.add_argument("--jobs", type=int, default=2, help="programs to run at once")
    arguments = parser.parse_args()

    library = arguments.library.resolve()
    if not library.is_file() or b"OxBlastVersion" not in library.read_bytes():
        parser.error(f"{library} is not oxblast")
    programs = [PROGRAMS / (PREFIX + routine) for routine in arguments.routines]
    programs = programs or sorted(PROGRAMS.glob(PREFIX + "*"))
    if not programs or not all(program.exists() for program in programs):
        parser.error(f"no such {PREFIX}* in {PROGRAMS}; is clblast-tests installed?")

    options = ["-platform", arguments.platform, "-device", arguments.device]
    failed = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for outcome in pool.map(lambda program: run(program, library, options), programs):
            report(outcome)
            failed += bool(outcome.problems)
    print(f"{len(programs) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
