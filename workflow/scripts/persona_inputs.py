from pathlib import Path

from evenhand.persona import inputs
from evenhand.stage import stage

with stage(snakemake) as config:
    audit = config.persona_audit(snakemake.wildcards.audit)
    inputs.save(inputs.load(audit, config.seed), Path(snakemake.output[0]))
