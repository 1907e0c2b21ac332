from pathlib import Path

from evenhand.persona.summary import summarise
from evenhand.stage import stage

with stage(snakemake):
    runs = [tuple(run.split("/")) for run in snakemake.params.runs]
    summarise(dict(zip(runs, map(Path, snakemake.input), strict=True)), Path(snakemake.output[0]))
