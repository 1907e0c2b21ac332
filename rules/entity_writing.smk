from evenhand.entity import sources as entity_sources
from evenhand.entity.writing.steps import answered


# One attempt at writing, judging or translating templates. Its requests follow from the earlier responses.
rule entity_writing:
    input:
        files=lambda wildcards: entity_sources.files(CONFIG.entity_audit(wildcards.audit), CONFIG),
        downloads=lambda wildcards: entity_sources.downloads(CONFIG.entity_audit(wildcards.audit), CONFIG),
        responses=lambda wildcards: expand(
            "results/responses/{folder}",
            folder=answered(CONFIG.entity_audit(wildcards.audit), before=wildcards.step),
        ),
    output:
        directory("results/requests/{audit}@{step}"),
    log:
        "results/logs/entity_writing/{audit}@{step}.log",
    wildcard_constraints:
        audit=named(CONFIG.entity_audits),
        step=r"(write|judge|translate)\d+",
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("entity"),
        settings=lambda wildcards: stamps.settings(CONFIG.entity_audit(wildcards.audit)),
        seed=CONFIG.seed,
    script:
        "../workflow/scripts/entity_writing.py"
