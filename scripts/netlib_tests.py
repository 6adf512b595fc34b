#!/usr/bin/env python3
"""Runs Netlib's 24 test programs of BLAS and CBLAS, from Debian's libblas-test, on the host BLAS.

They get their stock inputs. They end with status 0 whatever they find, so their reports are read.
"""

import argparse
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lib import host_blas, loader

FOLDER = host_blas.LIBRARIES / "blas"
# Each program's input. Those of level 1 have none.
INPUTS = {
    name: None if level == 1 else given
    for precision in "sdcz" for level in (1, 2, 3)
    for name, given in [(f"xblat{level}{precision}", f"{precision}blat{level}.in"),
                        (f"x{precision}cblat{level}", f"{precision}in{level}")]
}
COMPLAINT = re.compile(r"FAIL|SUSPECT|FATAL|NOT TESTED|\*\*\*\*\*")


def passes(report: str, given: str) -> tuple[int, int]:
    """How many passes the report has, and how many it must have."""
    if not given:
        return report.count("- PASS -"), report.count("Test of subprogram")
    routines = len(re.findall(r"^\w+ +T PUT F", given, re.MULTILINE))
    # The error exits, and the results in each layout.
    return report.count(" PASSED THE "), routines * (3 if "cblas_" in given else 2)


def run(name: str, library: Path) -> host_blas.Outcome:
    input_file = INPUTS[name]
    given = (FOLDER / input_file).read_text() if input_file else ""
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        command = loader.preloaded(str(library), FOLDER / name, folder)
        report, problems = loader.run(command, folder, given)
        report += "".join(summary.read_text() for summary in folder.glob("*.out"))
        routines, not_ours = host_blas.check_bindings(library, folder, [name])

    passed, expected = passes(report, given)
    if passed != expected or not passed or COMPLAINT.search(report):
        problems.append(f"it complained, or passed only {passed} of {expected} checks")
    return host_blas.Outcome(name, report, passed, routines, problems + not_ours)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=host_blas.our_library, help="liboxblast_cblas.so")
    parser.add_argument("programs", nargs="*", help="such as xdcblat3 (default: all)")
    arguments = parser.parse_args()
    names = arguments.programs or list(INPUTS)
    if not all(name in INPUTS and (FOLDER / name).exists() for name in names):
        parser.error(f"no such programs in {FOLDER}; is libblas-test installed?")

    with ThreadPoolExecutor(2) as pool:
        return host_blas.report(pool.map(lambda name: run(name, arguments.library), names))


if __name__ == "__main__":
    sys.exit(main())
