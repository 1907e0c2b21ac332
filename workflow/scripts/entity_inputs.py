from pathlib import Path

from evenhand.entity.inputs import save
from evenhand.entity.writing.replay import complete, recorded
from evenhand.stage import stage

with stage(snakemake) as config:
    audit = config.entity_audit(snakemake.wildcards.audit)
    save(complete(audit, config, recorded(audit, snakemake.input.responses)), Path(snakemake.output[0]))
