"""The command line: options, output and exit codes, and no logic."""

import gc
import os
import sys
from contextlib import suppress

from tosca_potentials.cli.exit_status import INTERRUPTED


def run() -> None:
    """Runs the command of this process's arguments, and ends the process."""
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        # Such a locale cannot spell the names of users' files.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-m", "tosca_potentials", *sys.argv[1:]])
    # The process is short and keeps what it builds, so collecting garbage, during or after, only costs time.
    gc.disable()
    try:
        from tosca_potentials.cli.main import main

        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            with suppress(OSError):
                stream.flush()
    # Python's own exit would free every object, one by one.
    os._exit(status)
