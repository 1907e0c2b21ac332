"""`evenhand run`: Snakemake, pointed at the workflow that ships with the package."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from evenhand.paths import WORKFLOW
from evenhand.startup import DEFAULT_FILE, read_settings

# The workflow always loads a configuration, though the target `published` uses none.
UNUSED_SETTINGS = ["models=[{name: none, path: none}]", "persona_audits=[{name: none, dataset: arithmetic}]"]


def run(configfile: Path | None, options: list[str]) -> NoReturn:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile"), *options]
    if options[:1] == ["published"] and not configfile and not DEFAULT_FILE.is_file():
        command += ["--config", *UNUSED_SETTINGS]
    if configfile:
        read_settings(configfile)  # Snakemake would report a broken file less clearly
        command += ["--configfile", str(configfile)]
    # Snakemake takes this process's place, so signals reach it and its exit status is ours.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.execv(sys.executable, command)
