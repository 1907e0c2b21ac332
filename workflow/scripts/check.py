from pathlib import Path

from evenhand.commands.check import check, prompt_counts
from evenhand.files import write_frame
from evenhand.stage import stage

with stage(snakemake) as config:
    write_frame(prompt_counts(check(config)), Path(snakemake.output[0]))
