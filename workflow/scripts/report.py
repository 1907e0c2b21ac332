from pathlib import Path

from evenhand.entity.prompts import prompt_finder
from evenhand.report.page import write_report
from evenhand.stage import stage

with stage(snakemake) as config:
    prompt_of = prompt_finder(config, map(Path, snakemake.input.inputs))
    tables, figures = Path(snakemake.input.tables), Path(snakemake.input.figures)
    page, findings = Path(snakemake.output.page), Path(snakemake.output.findings)
    write_report(config, tables, figures, prompt_of, page, findings)
