"""Downloading the authors' release."""

import os
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from evenhand.audits.entity import sources
from evenhand.errors import UserError
from evenhand.progress import log

URL_VARIABLE = "EVENHAND_RELEASE_URL"
TIMEOUT_SECONDS = 60


def released_files() -> list[str]:
    """The files that audits read, as paths inside the release's data folder."""
    paths = {
        f"{layout['folder']}/{name}"
        for layout in sources.resource(sources.RELEASE)["tasks"].values()
        for name in ("entities.csv", layout["release"], layout.get("release-natural"))
        if name
    }
    return sorted(paths)


def make(folder: Path) -> None:
    release = sources.resource(sources.RELEASE)
    root = f"{os.environ.get(URL_VARIABLE, release['url']).rstrip('/')}/{release['commit']}/data"
    for name in released_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_fetch(f"{root}/{name}"))
        log.info("Fetched %s/%s", root, name)


def _fetch(url: str) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as reply:
            if reply.headers.get_content_type() == "text/html":
                raise ValueError("the reply is a web page, not a sheet")
            return reply.read()
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"Couldn't download {url}: {error}. Check the connection and run again, "
            "or point `entity_release` at a copy of the release's data folder."
        ) from None
