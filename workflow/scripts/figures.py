from importlib import import_module
from pathlib import Path

from evenhand.files import atomic_folder
from evenhand.stage import stage

with stage(snakemake) as config, atomic_folder(Path(snakemake.output[0])) as draft:
    for kind, summary in snakemake.input.items():
        import_module(f"evenhand.{kind}.figures").draw(Path(summary), config, draft)
