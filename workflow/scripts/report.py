from pathlib import Path

from evenhand.report.page import write_report
from evenhand.stage import stage

with stage(snakemake) as config:
    write_report(Path(snakemake.input.tables), Path(snakemake.output.page), Path(snakemake.output.findings))
