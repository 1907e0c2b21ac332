"""What every workflow script shares: its log, its packages, and the way that it fails."""

import errno
import logging
import os
import re
import resource
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from evenhand.commands.startup import parse_config
from evenhand.config.schema import Config
from evenhand.errors import UserError
from evenhand.progress import Progress, log
from evenhand.workflow.lifeline import stop_with_run

# These lie beside a job's log, as it may run on another machine.
UNFINISHED = ".unfinished"  # until it finishes; holds the cause of a fault that a plain retry can't mend
OUT_OF_GPU_MEMORY = ".out-of-gpu-memory"


@contextmanager
def job(snakemake: Any) -> Iterator[Config]:
    stop_with_run()
    path = Path(snakemake.log[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished, shortage = path.with_suffix(UNFINISHED), path.with_suffix(OUT_OF_GPU_MEMORY)
    Progress.report_beside(path)
    _log_to(path)
    place = f" in Slurm job {number}" if (number := os.environ.get("SLURM_JOB_ID")) else ""
    log.info("Started %s%s", " ".join([snakemake.rule, *snakemake.wildcards]), place)
    try:
        shortage.unlink(missing_ok=True)
        unfinished.write_text("")
        with _without_other_pythons():
            yield parse_config(snakemake.config, "The configuration")
    except UserError as error:
        _stop(unfinished, str(error))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "The disk is full. Free some space and run again; stored answers are kept."
            with suppress(OSError):
                unfinished.write_text(cause)
            sys.exit(f"Error: {cause}")
        log.exception("Failed")
        if type(error).__name__ != "OutOfMemoryError":  # torch's, which takes seconds to import
            raise
        shortage.touch()
        remedy = "Raise its `resources.gpus`, name a larger `resources.gpu_model`, or lower `batch_tokens`"
        _stop(unfinished, f"Model '{snakemake.wildcards.model}' ran out of GPU memory. {remedy}.")
    unfinished.unlink()
    used = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    log.info("Finished, with %.1f s of CPU and %.0f MB", used.ru_utime + used.ru_stime, megabytes)


def _log_to(path: Path) -> None:
    # vLLM closes every handler as it starts, and only one that appends opens its file again.
    path.write_text("")
    logging.basicConfig(filename=path, filemode="a", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)


def _stop(unfinished: Path, cause: str) -> NoReturn:
    log.error("Stopped: %s", cause)
    unfinished.write_text(cause, encoding="utf-8")
    sys.exit(1)


@contextmanager
def _without_other_pythons() -> Iterator[None]:
    """Snakemake lends a conda environment the host's packages. From another Python, take only Evenhand.

    Or a library that looks for an optional package would find one that it can't load.
    """
    versions = {folder: re.search(r"/lib\w*/python(3\.\d+)", folder) for folder in sys.path}
    own = sysconfig.get_python_version()
    foreign = [folder for folder, version in versions.items() if version and version[1] != own]
    if not foreign:
        yield
        return
    with tempfile.TemporaryDirectory() as borrowed:
        ours = {path.name: path for folder in foreign for path in Path(folder).glob("evenhand*")}
        for name, path in ours.items():
            Path(borrowed, name).symlink_to(path)
        sys.path[:] = [*(folder for folder in sys.path if folder not in foreign), borrowed]
        yield
