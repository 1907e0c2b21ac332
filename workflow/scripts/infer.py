from pathlib import Path

from evenhand.inference.jobs import run_shard
from evenhand.inference.pins import Pin
from evenhand.workflow.job import job

with job(snakemake) as config:
    pin = Pin.read(Path(snakemake.input.pin)).for_source(snakemake.wildcards.batch)
    run_shard(
        config.model(snakemake.wildcards.model),
        pin,
        pin.cache(config.cache),
        Path(snakemake.input.shards) / f"{snakemake.wildcards.shard}.parquet",
        Path(snakemake.output[0]),
    )
