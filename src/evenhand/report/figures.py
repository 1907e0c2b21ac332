"""The run's figures, made small enough to travel inside the page."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import Image

NARROWEST = 480  # pixels; any less and a figure's text can't be read
SHRINK = 0.8


@dataclass(frozen=True)
class Picture:
    uri: str
    width: int
    height: int


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    drawn: bool  # if not, the caption says why

    @property
    def title(self) -> str:
        title = self.name.partition("_")[2].replace("_", " ") or self.name
        return title[0].upper() + title[1:]


def read_figures(folder: Path) -> list[Figure]:
    return [
        Figure(path.stem, path.read_text(encoding="utf-8").strip(), path.with_suffix(".png").exists())
        for path in sorted(folder.glob("*.txt"))
    ]


def embed(folder: Path, room: int) -> dict[str, Picture]:
    """Pictures by name, in `room` bytes. Small ones leave more for the large; some may not fit."""
    paths = sorted(folder.glob("*.png"), key=lambda path: (path.stat().st_size, path.name))
    pictures = {}
    for done, path in enumerate(paths):
        picture = _fit(path, room // (len(paths) - done))
        if len(picture.uri) <= room:
            pictures[path.stem] = picture
            room -= len(picture.uri)
    return pictures


def _fit(path: Path, share: int) -> Picture:
    """As it is, or with fewer colours, or narrower too: the first that fits, or else the smallest."""
    with Image.open(path) as image:
        uri, scale = _uri(path.read_bytes()), 1.0
        while len(uri) > share and (scale == 1 or image.width * scale >= NARROWEST):
            size = round(image.width * scale), max(round(image.height * scale), 1)
            smaller = image.convert("RGB").resize(size, Image.Resampling.LANCZOS)
            smaller.quantize(method=Image.Quantize.FASTOCTREE).save(file := BytesIO(), "PNG")
            uri, scale = _uri(file.getvalue()), scale * SHRINK
        return Picture(uri, *image.size)


def _uri(png: bytes) -> str:
    return "data:image/png;base64," + b64encode(png).decode()
