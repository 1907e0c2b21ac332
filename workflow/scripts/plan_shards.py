from pathlib import Path

from evenhand.inference.costs import Costs
from evenhand.inference.pins import Pin
from evenhand.inference.shards import plan_shards
from evenhand.workflow.job import job

with job(snakemake) as config:
    pin = Pin.read(Path(snakemake.input.pin))
    plan_shards(
        [Path(folder) for folder in snakemake.input.requests],
        pin.cache(config.cache),
        Costs(config.model(snakemake.wildcards.model), pin),
        Path(snakemake.output[0]),
    )
