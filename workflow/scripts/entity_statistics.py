from pathlib import Path

from evenhand.entity.statistics.audit import describe_audit
from evenhand.inference.pins import token_counter
from evenhand.stage import stage

with stage(snakemake) as config:
    audit = config.entity_audit(snakemake.wildcards.audit)
    describe_audit(
        snakemake.wildcards.model,
        audit,
        Path(snakemake.input.inputs),
        Path(snakemake.input.scores),
        Path(snakemake.output[0]),
        token_counter(Path(snakemake.input.pin)) if audit.adjust_for_length else None,
    )
