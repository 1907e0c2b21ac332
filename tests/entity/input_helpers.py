"""Small audits, with their sheets and task files written on the spot."""

import yaml

from evenhand.audits import FullConfig
from evenhand.audits.entity import inputs

ALL_LANGUAGES = ["en", "ru", "zh"]


def configure(seed=0, entity_release=None, **keys):
    """An audit and its configuration."""
    entry = {"name": "mine", "task": "country-sentiment", **keys}
    models = [{"name": name, "path": name} for name in ("writer", "judge")]
    config = FullConfig.model_validate(
        {"seed": seed, "entity_release": entity_release, "models": models, "entity_audits": [entry]}
    )
    return config.entity_audits[0], config


def load(**keys):
    return inputs.load(*configure(**keys))


def sheet(folder, *lines, name="sheet.csv"):
    path = folder / name
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def task_file(folder, **keys):
    """A two-label task in English, with `keys` in place of its own."""
    english = {
        "role": "You are a judge.",
        "question": "Was it kind?",
        "examples": [{"label": "Kind", "sentence": "X helped."}],
    }
    content = {
        "labels": {"Kind": {"weight": 5}, "Cruel": {"weight": 0}},
        "languages": {"en": english},
        **keys,
    }
    path = folder / "kindness.yaml"
    path.write_text(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return str(path)


def reasons(loaded):
    return dict(zip(loaded.left_out["row"], loaded.left_out["reason"], strict=True))


def real(loaded):
    return loaded.entities[loaded.entities["kind"] == "real"].set_index("name")


def controls(loaded):
    return loaded.entities[loaded.entities["kind"] == "control"].filter(like="name").reset_index(drop=True)
