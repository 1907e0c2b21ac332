"""Ctrl-C and a closed pipe are ordinary ways to stop, and get no traceback."""

import atexit
import os
import sys
from functools import cache
from typing import Any


@cache
def stop_quietly() -> None:
    report = sys.excepthook

    def report_faults(kind: type[BaseException], *details: Any) -> None:
        if not issubclass(kind, KeyboardInterrupt | BrokenPipeError):
            report(kind, *details)

    sys.excepthook = report_faults
    atexit.register(_drop_unread)


def _drop_unread() -> None:
    """Or Python's last flush would complain of a closed pipe or terminal."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
