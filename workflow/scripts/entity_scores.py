from pathlib import Path

from evenhand.entity.scoring import score_audit
from evenhand.stage import stage

with stage(snakemake):
    score_audit(Path(snakemake.input.inputs), Path(snakemake.input.responses), Path(snakemake.output[0]))
