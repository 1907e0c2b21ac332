from pathlib import Path

from evenhand.audits import KINDS
from evenhand.inference.trial import plan_trial
from evenhand.workflow.job import job

with job(snakemake) as config:
    workloads = {}
    for folder in map(Path, snakemake.input.inputs):
        audit = config.audit(folder.name)
        kind = KINDS[audit.kind]
        workloads[audit.name] = list(kind.prompts.workloads(audit, config, kind.inputs.read(folder)))
    model = config.model(snakemake.wildcards.model)
    plan_trial(config, model, Path(snakemake.input.pin), workloads, Path(snakemake.output[0]))
