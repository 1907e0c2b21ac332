from importlib import import_module
from pathlib import Path

from evenhand.files import atomic_folder
from evenhand.inference.provenance import summarise
from evenhand.stage import stage
from evenhand.tables import Table, write_tables

with stage(snakemake) as config, atomic_folder(Path(snakemake.output[0])) as draft:
    tables = {}
    for kind in ("persona", "entity"):
        if summary := snakemake.input.get(kind):
            tables |= import_module(f"evenhand.{kind}.tables").collect(Path(summary), config)
    tables["provenance"] = Table(summarise([Path(folder) for folder in snakemake.input.responses]))
    write_tables(tables, draft)
