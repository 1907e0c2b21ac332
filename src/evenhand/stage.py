"""What every workflow script shares: its log, its configuration and the way that it fails."""

import errno
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from evenhand.config import Config
from evenhand.errors import UserError

ERROR_MARK = "STOPPED: "
PROGRESS_SECONDS = 30

log = logging.getLogger("evenhand")


@contextmanager
def stage(snakemake: Any) -> Iterator[Config]:
    """Run a script's body. A user's mistake ends the log, from where the workflow reports it."""
    path = Path(snakemake.log[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=path, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    log.info("Started %s %s", snakemake.rule, " ".join(snakemake.wildcards))
    try:
        yield Config.model_validate(snakemake.config)
    except UserError as error:
        log.error("%s%s", ERROR_MARK, error)
        sys.exit(1)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = "The disk is full. Free some space and run again; stored answers are kept."
            print(message, file=sys.stderr)  # the log may be on that disk
            log.error("%s%s", ERROR_MARK, message)
            sys.exit(1)
        log.exception("Failed")
        raise
    log.info("Finished")


class Progress(tqdm):
    """A bar on a terminal; elsewhere, such as in a cluster's log, a line now and then."""

    def __init__(self, what: str, total: int, unit: str) -> None:
        super().__init__(desc=what, total=total, unit=f" {unit}", disable=None, leave=False, smoothing=0)
        self._what, self._total, self._unit, self._done = what, total, unit, 0
        self._reported = time.monotonic()

    def advance(self, count: int = 1) -> None:
        self.update(count)
        self._done += count
        if time.monotonic() - self._reported > PROGRESS_SECONDS:
            self._reported = time.monotonic()
            line = f"{self._what}: {self._done:,} of {self._total:,} {self._unit}"
            log.info(line)
            if self.disable:
                print(line, file=sys.stderr)
