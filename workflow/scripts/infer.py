from pathlib import Path

from evenhand.inference.jobs import run_shard
from evenhand.inference.pins import Pin
from evenhand.inference.trial import run_trial
from evenhand.paths import TRIAL
from evenhand.workflow import pilots
from evenhand.workflow.job import job

with job(snakemake) as config:
    name, batch, plan = snakemake.wildcards.model, snakemake.wildcards.batch, Path(snakemake.input.shards)
    model, pin = config.model(name), Pin.read(Path(snakemake.input.pin)).for_source(batch)
    shard, output = plan / f"{snakemake.wildcards.shard}.parquet", Path(snakemake.output[0])
    if batch == TRIAL:
        run_trial(model, pin, pin.cache(config.cache), shard, output)
    else:
        run_shard(
            model, pin, pin.cache(config.cache), shard, output, pilots.checks(config, plan.parents[3], name)
        )
