from pathlib import Path

from evenhand.inference.collect import collect
from evenhand.inference.pins import Pin
from evenhand.workflow.job import job

with job(snakemake) as config:
    cache = Pin.read(Path(snakemake.input.pin)).for_source(snakemake.wildcards.source).cache(config.cache)
    collect(Path(snakemake.input.requests), cache, Path(snakemake.input.shards), Path(snakemake.output[0]))
