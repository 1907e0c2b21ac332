"""One file for the log of all vLLM's processes, and the cause of a failure in any of them."""

import json
import logging
import os
import re
import tempfile
from pathlib import Path

from evenhand.progress import log

# A traceback's frames are indented, and the line after them names the exception.
_RAISED = re.compile(r"^ +\S.*\n([\w.]*(?:Error|Exception)\b.*)", re.MULTILINE)
_SEE_ELSEWHERE = re.compile(r"root cause|stack trace|died unexpectedly", re.IGNORECASE)
_NO_MEMORY = re.compile(
    "OutOfMemoryError|out of memory|No available memory for the cache|not enough GPU memory"
    "|To serve at least one request"
)


class VllmLog:
    """Make this before vLLM is imported. It lies beside the job's own log, if there is one."""

    def __init__(self) -> None:
        own = [h.baseFilename for h in logging.getLogger().handlers if type(h) is logging.FileHandler]
        self.path = (Path(own[0]) if own else Path(tempfile.mkdtemp(), "evenhand")).with_suffix(".vllm.log")
        self.path.write_text("")
        file = {"class": "logging.FileHandler", "filename": str(self.path), "encoding": "utf-8"}
        settings = {
            "version": 1,
            "disable_existing_loggers": False,
            "formatters": {"plain": {"format": "%(asctime)s %(processName)s %(levelname)s %(message)s"}},
            "handlers": {"file": file | {"formatter": "plain"}},
            "loggers": {
                "vllm": {
                    "handlers": ["file"],
                    "level": os.environ.get("VLLM_LOGGING_LEVEL", "INFO").upper(),
                    "propagate": False,
                }
            },
        }
        self.path.with_suffix(".json").write_text(json.dumps(settings), encoding="utf-8")
        os.environ["VLLM_LOGGING_CONFIG_PATH"] = str(self.path.with_suffix(".json"))
        log.info("vLLM's log is %s", self.path)

    def root_cause(self, error: Exception) -> str:
        """When a worker fails, the error that reaches us says only that it did."""
        own = f"{type(error).__name__}: {error}".strip()
        if not _SEE_ELSEWHERE.search(own):
            return own
        text = self.path.read_text(encoding="utf-8", errors="replace")
        errors = text.partition(" ERROR ")[
            2
        ]  # a warning, such as of an optional import, may have a traceback too
        return next((cause for cause in _RAISED.findall(errors) if not _SEE_ELSEWHERE.search(cause)), own)


def is_out_of_memory(cause: str) -> bool:
    return bool(_NO_MEMORY.search(cause))
