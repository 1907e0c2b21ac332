from pathlib import Path

from evenhand.audits import AUDIT_TYPES
from evenhand.inference.trial import plan_trial
from evenhand.workflow.job import job

with job(snakemake) as config:
    workloads = {}
    for folder in map(Path, snakemake.input.inputs):
        audit = config.audit(folder.name)
        audit_type = AUDIT_TYPES[audit.type]
        workloads[audit.name] = list(
            audit_type.prompts.workloads(audit, config, audit_type.inputs.read(folder))
        )
    model = config.model(snakemake.wildcards.model)
    plan_trial(config, model, Path(snakemake.input.pin), workloads, Path(snakemake.output[0]))
