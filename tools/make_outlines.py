"""Makes resources/maps/outlines.json from world-atlas's countries-50m.json. See the README beside it."""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

MAPS = Path(__file__).resolve().parents[1] / "resources/maps"
TOLERANCE = 0.05  # degrees: a tenth of a point on a map as wide as a page

# Shapes that have no ISO number. Antarctica is left out.
UNNUMBERED = {
    "Kosovo": "XKX",
    "Somaliland": "SOMALILAND",
    "N. Cyprus": "NORTHERN-CYPRUS",
    "Siachen Glacier": "SIACHEN",
    "Indian Ocean Ter.": "CXR",
}
# Places with their own ISO code that the source puts in another: owner, west, east, south, north.
DETACHED = {
    "GUF": ("FRA", -56, -50, 1, 7),
    "GLP": ("FRA", -62, -60, 15.5, 17),
    "MTQ": ("FRA", -62, -60, 14, 15.2),
    "MYT": ("FRA", 44, 46, -14, -12),
    "REU": ("FRA", 54, 57, -22, -20),
    "BES": ("NLD", -70, -62, 11, 18),
    "TKL": ("NZL", -173, -170, -10, -8),
    "CCK": ("CXR", 96, 98, -13, -11),
}
# Parts that lists often name separately. They stay in their whole as well.
PARTS = {"GAZA": ("PSE", 34, 34.7, 31, 31.7), "WEST-BANK": ("PSE", 34.7, 36, 31, 33)}
# Too small for the source: longitude and latitude.
POINTS = {"GIB": (-5.35, 36.14), "TUV": (179.2, -8.52)}


def simplify(line: np.ndarray) -> np.ndarray:
    """Douglas and Peucker's algorithm."""
    if len(line) < 3:
        return line
    chord, offsets = line[-1] - line[0], line - line[0]
    along = np.clip(offsets @ chord / (chord @ chord or 1), 0, 1)
    distances = np.hypot(*(offsets - np.outer(along, chord)).T)
    farthest = int(distances.argmax())
    if distances[farthest] < TOLERANCE:
        return line[[0, -1]]
    return np.vstack([simplify(line[: farthest + 1])[:-1], simplify(line[farthest:])])


def unwrapped(line: np.ndarray) -> np.ndarray:
    """Longitudes that run on past 180 degrees, in place of jumping."""
    return np.column_stack([np.unwrap(line[:, 0], period=360), line[:, 1]])


def cut(ring: np.ndarray) -> list[np.ndarray]:
    """A ring's pieces on either side of the antimeridian."""
    ring = unwrapped(ring)
    if ring[:, 0].min() < -180.001:
        ring[:, 0] += 360
    if ring[:, 0].max() <= 180.001:
        return [ring]
    pieces = []
    for side, shift in ((-1, 0), (1, 360)):
        points = []
        for start, end in zip(ring, np.roll(ring, -1, axis=0), strict=True):
            if side * (start[0] - 180) >= 0:
                points.append(start)
            if (start[0] - 180) * (end[0] - 180) < 0:
                points.append(start + (end - start) * (180 - start[0]) / (end[0] - start[0]))
        pieces.append(np.array(points) - [shift, 0])
    return pieces


def read_shapes(topology: dict[str, Any], keys: dict[str, str]) -> dict[str, list[np.ndarray]]:
    scale, shift = topology["transform"]["scale"], topology["transform"]["translate"]
    # Neighbours share arcs, so simplifying arcs leaves no gaps along borders.
    arcs = [simplify(unwrapped(np.cumsum(arc, axis=0) * scale + shift)) for arc in topology["arcs"]]
    shapes: dict[str, list[np.ndarray]] = defaultdict(list)
    for shape in topology["objects"]["countries"]["geometries"]:
        name = shape["properties"]["name"]
        if name == "Antarctica":
            continue
        key = keys[shape["id"]] if "id" in shape else UNNUMBERED[name]
        for polygon in shape["arcs"] if shape["type"] == "MultiPolygon" else [shape["arcs"]]:
            for indexes in polygon:
                ring = np.vstack([(arcs[i] if i >= 0 else arcs[~i][::-1])[:-1] for i in indexes])
                shapes[key] += cut(ring)
    return shapes


def inside(ring: np.ndarray, box: list[float]) -> bool:
    west, east, south, north = box
    longitude, latitude = ring.mean(axis=0)
    return bool(west < longitude < east and south < latitude < north)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topojson", type=Path)
    topology = json.loads(parser.parse_args().topojson.read_text(encoding="utf-8"))
    with (MAPS / "countries.csv").open(encoding="utf-8") as file:
        shapes = read_shapes(topology, {row["numeric"]: row["key"] for row in csv.DictReader(file)})
    for key, (owner, *box) in (DETACHED | PARTS).items():
        shapes[key] = [ring for ring in shapes[owner] if inside(ring, box)]
        if key in DETACHED:
            shapes[owner] = [ring for ring in shapes[owner] if not inside(ring, box)]
    shapes |= {key: [np.array([point])] for key, point in POINTS.items()}
    lines = []
    for key, rings in sorted(shapes.items()):
        # Islets that shrank to a point or a line go, unless there is nothing else to put a dot on.
        rings = [ring for ring in rings if len(ring) > 2] or rings[:1]
        steps = [
            np.diff(np.rint(ring * 100).astype(int), axis=0, prepend=0).ravel().tolist() for ring in rings
        ]
        lines.append(f'"{key}":{json.dumps(steps, separators=(",", ":"))}')
    (MAPS / "outlines.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
