"""`evenhand run`: Snakemake, pointed at the workflow that ships with the package."""

import os
import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from typing import NoReturn

from snakemake.cli import args_to_api, parse_args
from snakemake.logging import logger

from evenhand.audits import TARGETS
from evenhand.commands.startup import DEFAULT_FILE, UNCONFIGURED, read_settings
from evenhand.errors import UserError
from evenhand.paths import WORKFLOW


def run(configfile: Path | None, options: list[str]) -> NoReturn:
    """In this process, so that signals reach Snakemake and its exit status is ours."""
    arguments = ["--snakefile", str(WORKFLOW / "Snakefile"), *options]
    if options and options[0] in TARGETS and not configfile and not DEFAULT_FILE.is_file():
        arguments += ["--config", f"{UNCONFIGURED}=True"]
    if configfile:
        read_settings(configfile)  # Snakemake would report a broken file less clearly
        arguments += ["--configfile", str(configfile)]
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])

    # Snakemake names its profiles, and its file system, before the run begins and our logger takes charge.
    logger.addFilter(lambda record: not str(record.msg).startswith("Assuming unrestricted"))
    try:
        with redirect_stderr(said := StringIO()):
            parser, settings = parse_args(arguments)
    except SystemExit:
        print(said.getvalue().rstrip().rpartition("\n")[2], file=sys.stderr)  # without its page of usage
        raise
    except Exception as error:  # a profile can be wrong in many ways
        raise UserError(f"Snakemake can't use these options or their profile: {error}") from error
    sys.exit(0 if args_to_api(settings, parser) else 1)
