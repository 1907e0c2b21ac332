from pathlib import Path

from evenhand.entity.statistics.summary import summarise
from evenhand.stage import stage

with stage(snakemake) as config:
    summarise(
        config,
        [Path(folder) for folder in snakemake.input.inputs],
        [Path(folder) for folder in snakemake.input.scores],
        [Path(folder) for folder in snakemake.input.statistics],
        Path(snakemake.output[0]),
    )
