from pathlib import Path

from evenhand.workflow import stages
from evenhand.workflow.job import job

with job(snakemake) as config:
    log = Path(snakemake.log[0])
    root = next(folder.parent for folder in log.parents[1:] if folder.match("results/logs"))
    options = snakemake.params.get("options", {})
    getattr(stages, snakemake.params.stage)(config, root, **snakemake.wildcards, **options)
