from pathlib import Path

from evenhand.inference.collect import collect
from evenhand.inference.pins import Pin
from evenhand.workflow import rounds
from evenhand.workflow.job import job

with job(snakemake) as config:
    source, plan = snakemake.wildcards.source, Path(snakemake.input.shards)
    cache = Pin.read(Path(snakemake.input.pin)).for_source(source).cache(config.cache)
    collect(Path(snakemake.input.requests), cache, plan, Path(snakemake.output[0]))
    rounds.record_stop(config, plan.parents[3], snakemake.wildcards.model, source, plan)
