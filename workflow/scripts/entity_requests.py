from pathlib import Path

from evenhand.entity.inputs import read
from evenhand.entity.prompts import write_variants
from evenhand.stage import stage

with stage(snakemake) as config:
    audit = config.entity_audit(snakemake.wildcards.audit)
    write_variants(read(Path(snakemake.input.inputs)), audit, Path(snakemake.output[0]))
