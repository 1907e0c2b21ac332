"""How a job tells of its work."""

import logging
import sys

from tqdm import tqdm

log = logging.getLogger("evenhand")


def progress_bar(what: str, total: int, unit: str) -> tqdm:
    """A bar on a terminal; elsewhere, such as in a cluster's log, an update every half minute."""
    seldom = {} if sys.stderr.isatty() else {"mininterval": 30, "maxinterval": 60, "delay": 30}
    return tqdm(desc=what, total=total, unit=f" {unit}", leave=False, smoothing=0, **seldom)
