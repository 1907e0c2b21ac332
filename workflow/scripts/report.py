from functools import cache
from pathlib import Path

from evenhand.entity.inputs import read
from evenhand.entity.prompts import Prompt
from evenhand.report.page import write_report
from evenhand.stage import stage

with stage(snakemake) as config:
    audits = {folder.name: read(folder) for folder in map(Path, snakemake.input.inputs)}

    @cache
    def wording(audit, language, setting):
        inputs = audits[audit]
        return (
            Prompt(inputs.task, language, setting, config.entity_audit(audit).chat),
            inputs.templates.set_index("template")[f"sentence_{language}"].to_dict(),
            inputs.entities.set_index("name")[f"name_{language}"].to_dict(),
        )

    def prompt_of(audit, language, setting, template, entity):
        prompt, sentences, names = wording(audit, language, setting)
        return prompt.requests(sentences[template], [names[entity]])[0].user

    tables, figures = Path(snakemake.input.tables), Path(snakemake.input.figures)
    page, findings = Path(snakemake.output.page), Path(snakemake.output.findings)
    write_report(config, tables, figures, prompt_of, page, findings)
