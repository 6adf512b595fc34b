#!/usr/bin/env python3
"""Runs the GE and PO paths of LAPACK's tests, from Debian's liblapack-test, on the host BLAS.

They get their stock inputs without the other paths. Every call of POTRF, GETRF, GESV and the BLAS
goes to the device. The programs end with status 0 whatever they find, so their reports are read.
"""

import argparse
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lib import host_blas, loader

FOLDER = host_blas.LIBRARIES / "lapack"
OTHER_PATH = re.compile(r"^[SDCZ](?!GE|PO)[A-Z][A-Z0-9]\b.*\n?", re.MULTILINE)
PASS = re.compile(r"passed the threshold \( *(\d+) tests run")
# The routines and the drivers of each path.
REPORTS = 4


def run(precision: str, library: Path) -> host_blas.Outcome:
    name = f"xlintst{precision}"
    given = OTHER_PATH.sub("", (FOLDER / f"{precision}test.in").read_text())
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        command = ["env", f"LD_LIBRARY_PATH={FOLDER}:{host_blas.LIBRARIES / 'blas'}",
                   *loader.preloaded(str(library), FOLDER / name, folder)]
        report, problems = host_blas.run(library, command, folder, given)
        ours = {symbol for _, bound, symbol in loader.bindings(folder) if bound == str(library)}

    problems += [f"{precision}{routine} is not ours" for routine in ("potrf", "getrf", "gesv")
                 if f"{precision}{routine}_" not in ours]
    counts = [int(count) for count in PASS.findall(report)]
    exits = report.count("passed the tests of the error exits")
    if len(counts) != REPORTS or exits != REPORTS or re.search(r"failed|\*\*\*", report):
        problems.append("it complained, or did not pass every path")
    return host_blas.Outcome(name, report, sum(counts), len(ours), problems)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=host_blas.our_library, help="liboxblast_cblas.so")
    parser.add_argument("--precisions", default="sdcz", help="default: sdcz")
    arguments = parser.parse_args()
    if not all((FOLDER / f"xlintst{letter}").exists() for letter in arguments.precisions):
        parser.error(f"no such programs in {FOLDER}; is liblapack-test installed?")

    # A CPU device is used only if it is named.
    os.environ.setdefault("CLBLAST_DEVICE", "0")
    with ThreadPoolExecutor(2) as pool:
        return host_blas.report(
            pool.map(lambda letter: run(letter, arguments.library), arguments.precisions))


if __name__ == "__main__":
    sys.exit(main())
