"""Rewrites config/schema.json, which editors read, from the classes that check a configuration."""

import json

from evenhand.audits import FullConfig
from evenhand.paths import WORKFLOW

SCHEMA_FILE = WORKFLOW / "config/schema.json"

if __name__ == "__main__":
    SCHEMA_FILE.write_text(json.dumps(FullConfig.model_json_schema(), indent=1) + "\n")
