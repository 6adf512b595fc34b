"""Starts the `oxblast` command that is inside the package."""

import os
import signal
import subprocess
import sys

from . import _loader


def main() -> None:
    command = [str(_loader.NATIVE / "bin" / "oxblast"), *sys.argv[1:]]
    if sys.platform == "win32":
        # Ctrl-C is the command's to answer.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    # Python ignores these, and a program that it starts would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execve(command[0], command, _loader.environment())


if __name__ == "__main__":
    main()
