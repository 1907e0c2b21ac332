"""Whether a figure's text lies on the page, with none over another."""

from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

NO_FONT = "\U00010c00\U000f0000"


def text_boxes(figure):
    boxes, show = {}, Text.draw

    def note(text, renderer):
        show(text, renderer)
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_text(), text.get_window_extent(renderer).padded(-1)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", note)
        FigureCanvasAgg(figure).draw()
    return list(boxes.values())


def assert_legible(figures):
    assert figures
    for name, (figure, boxes) in figures.items():
        page = figure.bbox
        assert not [text for text, box in boxes if not all(page.contains(*at) for at in box.corners())], name
        assert not [(a[0], b[0]) for a, b in combinations(boxes, 2) if a[1].overlaps(b[1])], name
