"""Ties a run's jobs, and its lock, to the life of its main process.

Snakemake alone lets its jobs go on when only that process is signalled, and its lock names no owner.
"""

import atexit
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import psutil

from evenhand.signals import STOP_SIGNALS, handle_stop_signals

VARIABLE = "EVENHAND_RUN"  # which jobs inherit: the path of a file that exists while they are to go on
RUNNING = Path(".snakemake/evenhand/running")
LOCKS = Path(".snakemake/locks")  # Snakemake empties it as a run ends, and on `--unlock`
POLL_SECONDS = 0.2
MAX_WAIT_SECONDS = 20  # for a killed run's jobs to store their answers


class Owner(NamedTuple):
    """A run's main process."""

    host: str
    pid: int

    @classmethod
    def this_process(cls) -> "Owner":
        # Containers may share a host's name, and yet not see each other's processes.
        namespace = "".join(filter(str.isdigit, Path("/proc/self/ns/pid").resolve().name))
        return cls(host=f"{socket.gethostname()}+{namespace}", pid=os.getpid())

    @classmethod
    def named(cls, name: str) -> "Owner":
        host, _, pid = name.rpartition("+")
        return cls(host=host, pid=int(pid))

    @property
    def claim(self) -> Path:
        return LOCKS / f"{self.host}+{self.pid}.owner"

    @property
    def lifeline(self) -> Path:
        return RUNNING.absolute() / self.claim.stem

    def is_known_dead(self) -> bool:
        if self.host != Owner.this_process().host:
            return False
        try:
            return psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    def has_jobs_here(self) -> bool:
        environments = (process.info["environ"] or {} for process in psutil.process_iter(["environ"]))
        return any(environment.get(VARIABLE) == str(self.lifeline) for environment in environments)


class Lifeline:
    """The main process's end."""

    def __init__(self) -> None:
        self.owner = Owner.this_process()
        self.stopped_by: int | None = None  # a signal

    def begin(self) -> None:
        """Before Snakemake takes its lock."""
        for path in (self.owner.claim, self.owner.lifeline):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            atexit.register(path.unlink, missing_ok=True)
        os.environ[VARIABLE] = str(self.owner.lifeline)
        self._clear_dead_lock()

    def _clear_dead_lock(self) -> None:
        others = {Owner.named(path.stem) for path in LOCKS.glob("*.owner")} - {self.owner}
        if not others or not all(other.is_known_dead() for other in others):
            return
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        for other in others:
            other.lifeline.unlink(missing_ok=True)  # jobs on other hosts can't see that it has died
            while other.has_jobs_here():
                if time.monotonic() > deadline:
                    return
                time.sleep(POLL_SECONDS)
        for path in (*LOCKS.glob("*.lock"), *(other.claim for other in others)):
            path.unlink(missing_ok=True)

    def cut_on_signals(self, *, is_module: bool) -> None:
        """Once Snakemake has set its own handler of SIGTERM, which waits for the jobs to finish."""
        handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}

        def stop(number: int, frame: FrameType | None) -> None:
            self.owner.lifeline.unlink(missing_ok=True)
            is_first, self.stopped_by = self.stopped_by is None, self.stopped_by or number
            if is_module and callable(theirs := handlers[signal.Signals(number)]):
                theirs(number, frame)
            elif is_first or number == signal.SIGINT:  # a closing terminal sends SIGHUP twice
                raise KeyboardInterrupt  # on which Snakemake cancels a cluster's jobs

        handle_stop_signals(stop)


def stop_with_run() -> None:
    """A job's end: it gets SIGTERM once its run is stopped or dead."""
    if VARIABLE not in os.environ:
        return
    lifeline = Path(os.environ[VARIABLE])
    owner = Owner.named(lifeline.name)

    def is_cut() -> bool:
        return not lifeline.exists() or owner.is_known_dead()

    def watch(job: int) -> None:
        while not is_cut():
            time.sleep(POLL_SECONDS)
        signal.pthread_kill(job, signal.SIGTERM)

    if is_cut():
        sys.exit(128 + signal.SIGTERM)
    threading.Thread(target=watch, args=[threading.get_ident()], daemon=True).start()
