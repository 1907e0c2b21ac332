"""`evenhand run`: Snakemake, pointed at the workflow that ships with the package."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from evenhand.audits import TARGETS
from evenhand.commands.startup import DEFAULT_FILE, UNCONFIGURED, read_settings
from evenhand.paths import WORKFLOW


def run(configfile: Path | None, options: list[str]) -> NoReturn:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile"), *options]
    if options and options[0] in TARGETS and not configfile and not DEFAULT_FILE.is_file():
        command += ["--config", f"{UNCONFIGURED}=True"]
    if configfile:
        read_settings(configfile)  # Snakemake would report a broken file less clearly
        command += ["--configfile", str(configfile)]
    # Snakemake takes this process's place, so signals reach it and its exit status is ours.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.execv(sys.executable, command)
