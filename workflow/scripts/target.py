from pathlib import Path

from evenhand.audits import TARGETS
from evenhand.commands.check import make_target
from evenhand.workflow.job import job

with job(snakemake):
    make_target(TARGETS[snakemake.params.name], Path(snakemake.output[0]))
