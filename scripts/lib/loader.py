"""Runs other people's programs with libraries preloaded, and reads what the loader bound."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

SECONDS_ALLOWED = 1200

BINDING = re.compile(r"binding file (.+?) \[\d+\] to (.+?) \[\d+\]: \w+ symbol `(\w+)'")


class Binding(NamedTuple):
    importer: str
    library: str
    symbol: str


def preloaded(libraries: str, program: Path, folder: Path) -> list[str]:
    """A command that runs the program, and has each process log its bindings in the folder."""
    return ["env", f"LD_PRELOAD={libraries}", "LD_BIND_NOW=1", "LD_DEBUG=bindings",
            f"LD_DEBUG_OUTPUT={folder}/loader", str(program)]


def run(command: list[str], folder: Path, given: str = "") -> tuple[str, list[str]]:
    """What a command prints, and its problem if it fails."""
    process = subprocess.run(["timeout", "--foreground", str(SECONDS_ALLOWED), *command],
                             cwd=folder, input=given, text=True, errors="replace",
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    problems = [f"it ended with status {process.returncode}"] if process.returncode else []
    return process.stdout, problems


def bindings(folder: Path) -> list[Binding]:
    log = "".join(path.read_text() for path in folder.glob("loader.*"))
    return [Binding(*found) for found in BINDING.findall(log)]
