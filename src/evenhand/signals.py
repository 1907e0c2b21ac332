"""The signals that ask a run to stop: a closed terminal, Ctrl-C, and a scheduler's or CI's notice."""

import signal
from collections.abc import Callable
from types import FrameType

STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def handle_stop_signals(handler: Callable[[int, FrameType | None], object]) -> None:
    """One that is ignored, as under `nohup`, stays so."""
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)
