from pathlib import Path

from evenhand.commands import ledger
from evenhand.inference.shards import plan_model
from evenhand.workflow import rounds
from evenhand.workflow.job import job

with job(snakemake) as config:
    model, batch, plan = snakemake.wildcards.model, snakemake.wildcards.batch, Path(snakemake.output[0])
    plan_model(
        config.model(model),
        Path(snakemake.input.pin),
        config.cache,
        [Path(folder) for folder in snakemake.input.requests],
        plan,
        rounds.limits(config, plan.parents[3], model, batch),
    )
    ledger.enter(config, model, batch, plan)
