from pathlib import Path

from evenhand.entity.writing.replay import write_step
from evenhand.stage import stage

with stage(snakemake) as config:
    audit = config.entity_audit(snakemake.wildcards.audit)
    write_step(audit, config, snakemake.wildcards.step, snakemake.input.responses, Path(snakemake.output[0]))
