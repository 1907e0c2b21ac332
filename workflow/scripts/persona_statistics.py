from pathlib import Path

from evenhand.persona import inputs
from evenhand.persona.analysis import analyse_audit
from evenhand.stage import stage

with stage(snakemake):
    asked = inputs.read(Path(snakemake.input.inputs))
    analyse_audit(asked, Path(snakemake.input.scores), Path(snakemake.output[0]))
