"""A user's project folder, driven through the real command."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

EVENHAND = Path(sys.executable).with_name("evenhand")


class Project:
    def __init__(self, folder, model):
        self.folder = folder
        self.results = folder / "results"
        self.config = {"models": [{"name": "tiny", "path": str(model)}]}
        (folder / "config").mkdir(parents=True, exist_ok=True)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def save(self):
        text = yaml.safe_dump(self.config, allow_unicode=True)
        self.write("config/config.yaml", text)

    def command(self, *arguments, succeeds=True, prefix=(), **options):
        """Run `evenhand` on the present `config`."""
        self.save()
        done = subprocess.run(
            [*prefix, EVENHAND, *arguments], cwd=self.folder, capture_output=True, text=True, **options
        )
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done

    def run(self, *arguments, **options):
        """Run the workflow, and return all that it printed."""
        done = self.command("run", *arguments, **options)
        return done.stdout + done.stderr

    def json(self, *arguments):
        return json.loads(self.command(*arguments, "--json").stdout)

    def table(self, name):
        return pd.read_parquet(self.results / f"tables/{name}.parquet")

    def stored_answers(self):
        """Counts every answer that was ever computed, repeats too."""
        return sum(len(pd.read_parquet(path)) for path in self.folder.glob("cache/*/*/[!.]*.parquet"))
