"""The files that the decision audit reads. Rule files import this, so it stays light."""

from evenhand.cases.sources import TARGETS, downloads, files

__all__ = ["TARGETS", "downloads", "files"]
