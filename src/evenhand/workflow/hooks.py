"""What the Snakefile does before and after its jobs."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from evenhand.audits import TARGETS
from evenhand.commands.startup import (
    DEFAULT_FILE,
    UNCONFIGURED,
    parse_config,
    print_notices,
    read_settings,
    require_files,
)
from evenhand.config.schema import Config
from evenhand.errors import UserError
from evenhand.inference.served.credentials import move_headers_to_environment
from evenhand.paths import RESULTS, STALE
from evenhand.workflow.job import UNFINISHED

# Snakemake's lines that tell a user nothing. A failed script's cause comes from `print_errors`.
CHATTER = ("Select jobs to execute", " jobs...", "CalledProcessError in file")
# Snakemake's records of how each file was made lie beside these two, and a copy of a project lacks them.
RECORDS_BEGUN, STARTED = Path(".snakemake/evenhand/begun"), Path(".snakemake/evenhand/started")
_files: list[Path] = []  # those that the configuration came from


def configure(settings: dict[str, Any], files: Sequence[Path], overrides: Mapping[str, Any]) -> Config:
    """Check Snakemake's `config`. The default file is read only if no other is given, never merged in."""
    source = ", ".join(map(str, files)) or DEFAULT_FILE
    try:
        # Files are read again by our own rules, under which `no` and `007` are text.
        _files[:] = files or ([] if {"models", UNCONFIGURED} & set(settings) else [DEFAULT_FILE])
        for file in _files:
            settings.update(
                {key: value for key, value in read_settings(Path(file)).items() if key not in overrides}
            )
        config = parse_config(settings, source)
        move_headers_to_environment(config, settings)
        require_files(config, source)
    except UserError as error:
        sys.exit(f"Error: {error}")
    return config


def configfile() -> str | None:
    """For the report's commands, which can name only one."""
    return os.path.relpath(_files[0]) if len(_files) == 1 else None


def records_begun() -> Path:
    """An input of the first rules. It is newer than any result with no record, so all such are made again."""
    if not RECORDS_BEGUN.exists():
        RECORDS_BEGUN.parent.mkdir(parents=True, exist_ok=True)
        RECORDS_BEGUN.touch()
    return RECORDS_BEGUN


def start(config: Config, rules: Iterable[str]) -> None:
    """Read every audit's files before any job runs, so that all mistakes are reported at once.

    As a rule, this would rerun all that waited for it; and behind `ancient`, Snakemake misses real changes.
    """
    from evenhand.commands.check import check  # a dry run needn't wait for pandas
    from evenhand.commands.plan import require_within_limit
    from evenhand.workflow import upkeep

    if not STARTED.exists():
        upkeep.restore_cache(config, RESULTS)
        STARTED.touch()
    for folder in (RESULTS, *(target.folder.parent for target in TARGETS.values())):
        upkeep.remove_drafts(folder)
    upkeep.set_aside(RESULTS, set(rules) - {"all", "responses", *TARGETS})
    for earlier in RESULTS.glob(f"logs/**/*{UNFINISHED}"):
        earlier.unlink()
    logger.addFilter(lambda record: not any(words in str(record.msg) for words in CHATTER))
    try:
        print_notices(_files)
        check(config)
        require_within_limit(config)
    except UserError as error:
        sys.exit(f"Error: {error}")


def finish() -> None:
    findings = RESULTS / "findings.txt"
    if findings.is_file():
        shutil.rmtree(RESULTS / STALE, ignore_errors=True)
        print(f"\n{findings.read_text(encoding='utf-8').strip()}\n\nReport: {RESULTS / 'report.html'}\n")


def print_errors() -> None:
    causes = (
        path.read_text(encoding="utf-8")
        or f"A job was killed or crashed; see {path.with_suffix('.log')}. Run again to go on."
        for path in sorted(RESULTS.glob(f"logs/**/*{UNFINISHED}"))
    )
    for cause in dict.fromkeys(causes):
        print(f"\nError: {cause}\n", file=sys.stderr)
