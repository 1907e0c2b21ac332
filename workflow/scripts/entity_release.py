from pathlib import Path

from evenhand.entity.inputs.release import download
from evenhand.stage import stage

with stage(snakemake):
    download(Path(snakemake.output[0]))
