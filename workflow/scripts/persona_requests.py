from pathlib import Path

from evenhand.persona import inputs, prompts
from evenhand.stage import stage

with stage(snakemake) as config:
    audit = config.persona_audit(snakemake.wildcards.audit)
    prompts.write(audit, inputs.read(Path(snakemake.input.inputs)), config.seed, Path(snakemake.output[0]))
