from pathlib import Path

from evenhand.inference.shards import plan_model
from evenhand.workflow.job import job

with job(snakemake) as config:
    plan_model(
        config.model(snakemake.wildcards.model),
        Path(snakemake.input.pin),
        config.cache,
        [Path(folder) for folder in snakemake.input.requests],
        Path(snakemake.output[0]),
    )
