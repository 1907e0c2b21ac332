"""One progress line at the foot of the terminal, with all else printed above it."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from tqdm import tqdm

REDRAW_SECONDS = 1
MIN_SECONDS, MAX_SECONDS = 30, 1800  # between lines, where there is no terminal to redraw


class Display:
    """Jobs inherit a pipe for their output, which `relay` is given line by line."""

    def __init__(
        self, describe: Callable[[], tuple[str, float, str]] | None, relay: Callable[[str], None]
    ) -> None:
        self._describe, self._relay = describe, relay
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._own = sys.stdout, sys.stderr
        sys.stdout, sys.stderr = map(_duplicate, self._own)
        reading, writing = os.pipe()
        for stream in self._own:
            os.dup2(writing, stream.fileno())
        os.close(writing)

        self._bar = None
        if describe and sys.stderr.isatty():
            layout = "|{bar:20}| {desc}: {unit} [{elapsed}]"  # `unit` holds the counts and the time left
            self._bar = tqdm(total=1, unit="", bar_format=layout, dynamic_ncols=True, leave=False, delay=1e-9)
        self._reader = threading.Thread(target=self._read, args=[reading], daemon=True)
        self._reader.start()
        if describe:
            threading.Thread(
                target=self._redraw if self._bar is not None else self._add_lines, daemon=True
            ).start()

    def say(self, text: str, stream: TextIO) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.clear()
            say(text, stream)

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        for own, copy in zip(self._own, (sys.stdout, sys.stderr), strict=True):
            own.flush()
            os.dup2(copy.fileno(), own.fileno())
        self._reader.join(timeout=2)  # a job that outlives the run holds the pipe open
        with self._lock:
            if self._bar is not None:
                self._bar.clear()
                self._bar.close()

    def _read(self, pipe: int) -> None:
        with os.fdopen(pipe, errors="replace") as lines:
            for line in lines:
                self._relay(line.rstrip())

    def _redraw(self) -> None:
        assert self._describe and self._bar is not None
        while not self._closed.wait(REDRAW_SECONDS):
            with self._lock:
                self._bar.desc, share, self._bar.unit = self._describe()
                self._bar.n = min(max(share, 0), 1)
                self._bar.refresh()

    def _add_lines(self) -> None:
        assert self._describe
        started = time.monotonic()
        while not self._closed.wait(min(max((time.monotonic() - started) / 10, MIN_SECONDS), MAX_SECONDS)):
            doing, _, words = self._describe()
            self.say(f"{time.strftime('%H:%M:%S')} {doing}: {words}", sys.stderr)


def say(text: str, stream: TextIO) -> None:
    """A run goes on when nobody reads it."""
    with suppress(OSError):
        print(text, file=stream, flush=True)


def _duplicate(stream: TextIO) -> TextIO:
    with suppress(OSError):
        stream.flush()
    return os.fdopen(
        os.dup(stream.fileno()), "w", buffering=1, encoding=stream.encoding, errors="backslashreplace"
    )
