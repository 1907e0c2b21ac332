"""What every workflow script shares: its log, and the way that it fails."""

import errno
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evenhand.commands.startup import parse_config
from evenhand.config.schema import Config
from evenhand.errors import UserError
from evenhand.progress import Progress, log

# Beside its log until a job finishes, as it may run on another machine. It holds the cause, if that is known.
UNFINISHED = ".unfinished"


@contextmanager
def job(snakemake: Any) -> Iterator[Config]:
    path = Path(snakemake.log[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    Progress.report_beside(path)
    unfinished = path.with_suffix(UNFINISHED)
    logging.basicConfig(filename=path, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    log.info("Started %s %s", snakemake.rule, " ".join(snakemake.wildcards))
    try:
        unfinished.write_text("")
        yield parse_config(snakemake.config, "The configuration")
    except UserError as error:
        log.error("Stopped: %s", error)
        unfinished.write_text(str(error), encoding="utf-8")
        sys.exit(1)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.exit("Error: The disk is full. Free some space and run again; stored answers are kept.")
        log.exception("Failed")
        raise
    unfinished.unlink()
    log.info("Finished")
