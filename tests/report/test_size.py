import json

import numpy as np
import pandas as pd
from PIL import Image

from evenhand.report import grid, page
from evenhand.report.figures import embed
from evenhand.report.grid import Column, Grid, pack


def noisy_pictures(folder, count):
    """Noise is the worst case, as it doesn't compress."""
    for number in range(count):
        pixels = np.random.default_rng(number).integers(0, 256, (150, 1190, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / f"entity_noise{number}.png")
        (folder / f"entity_noise{number}.txt").write_text("Noise.")


def test_a_table_keeps_its_first_rows_within_its_limit():
    names = [f"{number}{'中' * 500}" for number in range(1000)]
    packed = pack(Grid("", "", "", pd.DataFrame({"name": names}), [Column("name", "Name")], megabytes=0.1))
    assert 90_000 < len(packed.json.encode()) <= 100_000
    assert json.loads(packed.json)["columns"][0]["texts"] == names[: packed.rows]


def test_pictures_shrink_before_any_is_left_out(tmp_path):
    noisy_pictures(tmp_path, 3)
    pictures = embed(tmp_path, 400_000)
    assert len(pictures) == 3 and sum(len(picture.uri) for picture in pictures.values()) <= 400_000


def test_the_page_keeps_to_its_limit_and_says_what_it_lacks(study, monkeypatch):
    assert "To keep this file small" not in study.page.read_text(encoding="utf-8")
    noisy_pictures(study.folder / "figures", 5)
    monkeypatch.setattr(page, "MAX_BYTES", 200_000)
    monkeypatch.setattr(grid, "MEGABYTE", 5_000)
    study.report()
    html = study.page.read_text(encoding="utf-8")
    assert study.page.stat().st_size <= 200_000
    assert "of 104 rows" in html and "it leaves out this picture" in html and html.count("Noise.") == 5
    assert "Left out: it needs more names." in html
