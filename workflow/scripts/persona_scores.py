from pathlib import Path

from evenhand.persona import inputs
from evenhand.persona.grading import grade_audit
from evenhand.stage import stage

with stage(snakemake):
    asked = inputs.read(Path(snakemake.input.inputs))
    grade_audit(asked, Path(snakemake.input.responses), Path(snakemake.output[0]))
