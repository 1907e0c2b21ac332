"""The tables that a page holds, read without a browser."""

import json
import re

import pandas as pd


def read_grid(html, title):
    """A column for each heading, and each row's example as `note`, `command` and `texts`."""
    packed = json.loads(
        re.search(f'<h3>{title}</h3>.*?"application/json">(.*?)</script>', html, re.DOTALL)[1]
    )
    columns = {
        one["label"]: one.get("values") or [one["texts"][code] for code in one["codes"]]
        for one in packed["columns"]
    }
    examples = []
    for codes in packed["examples"]["rows"]:
        note, command, *parts = [packed["examples"]["texts"][code] for code in codes] or ["", ""]
        examples.append((note, command, list(map(str.__add__, parts[1::3], parts[2::3]))))
    return pd.DataFrame(columns).join(pd.DataFrame(examples, columns=["note", "command", "texts"]))
