"""What the Snakefile does before and after its jobs."""

import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from evenhand.commands.files import require_files
from evenhand.config import Config
from evenhand.errors import UserError
from evenhand.paths import RESULTS
from evenhand.stage import ERROR_MARK
from evenhand.startup import DEFAULT_FILE, parse_config, read_settings

# Snakemake's lines that tell a user nothing. A failed script's cause comes from `print_errors`.
CHATTER = ("Select jobs to execute", " jobs...", "CalledProcessError in file")
_start = 0.0


def configure(settings: dict[str, Any], files: Sequence[Path], overrides: Mapping[str, Any]) -> Config:
    """Check Snakemake's `config`. The default file is read only if no other is given, never merged in."""
    source = ", ".join(map(str, files)) or DEFAULT_FILE
    try:
        # Files are read again by our own rules, under which `no` and `007` are text.
        for file in files or ([] if "models" in settings else [DEFAULT_FILE]):
            settings.update(
                {key: value for key, value in read_settings(Path(file)).items() if key not in overrides}
            )
        config = parse_config(settings, source)
        require_files(config, source)
    except UserError as error:
        sys.exit(f"Error: {error}")
    return config


def start(config: Config) -> None:
    """Read every audit's files before any job runs, so that all mistakes are reported at once.

    As a rule, this would rerun all that waited for it; and behind `ancient`, Snakemake misses real changes.
    """
    from evenhand.commands.check import check, fetch_downloads  # a dry run needn't wait for pandas

    global _start
    _start = time.time() - 2  # file times may be coarser than the clock
    logger.addFilter(lambda record: not any(words in str(record.msg) for words in CHATTER))
    try:
        fetch_downloads(config)
        check(config)
    except UserError as error:
        sys.exit(f"Error: {error}")


def print_findings() -> None:
    findings = RESULTS / "findings.txt"
    if findings.is_file() and findings.stat().st_mtime >= _start:
        print(f"\n{findings.read_text(encoding='utf-8').strip()}\n\nReport: {RESULTS / 'report.html'}\n")


def print_errors() -> None:
    """Say each failed job's cause once, from its log, as the job may have run on another machine."""
    logs = [path for path in sorted(RESULTS.glob("logs/**/*.log")) if path.stat().st_mtime >= _start]
    causes = []
    for path in logs:
        text = path.read_text(encoding="utf-8", errors="replace")
        if ERROR_MARK in text:
            causes.append(text.partition(ERROR_MARK)[2].strip())
        elif not text.rstrip().endswith("Finished"):
            causes.append(
                f"A job was killed or crashed; see {path}. Run again to go on from its stored answers."
            )
    for cause in dict.fromkeys(causes):
        print(f"\nError: {cause}\n", file=sys.stderr)
