from evenhand.entity import sources as entity_sources
from evenhand.entity.writing.steps import answered


rule entity_release:
    output:
        directory(entity_sources.DOWNLOADED_RELEASE),
    log:
        "results/logs/entity_release/download.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        commit=entity_sources.resource(entity_sources.RELEASE)["commit"],
    script:
        "../workflow/scripts/entity_release.py"


rule entity_inputs:
    input:
        files=lambda wildcards: entity_sources.files(CONFIG.entity_audit(wildcards.audit), CONFIG),
        downloads=lambda wildcards: entity_sources.downloads(CONFIG.entity_audit(wildcards.audit), CONFIG),
        responses=lambda wildcards: expand(
            "results/responses/{folder}", folder=answered(CONFIG.entity_audit(wildcards.audit))
        ),
    output:
        directory("results/inputs/{audit}"),
    log:
        "results/logs/entity_inputs/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.entity_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("entity"),
        settings=lambda wildcards: stamps.settings(CONFIG.entity_audit(wildcards.audit)),
        seed=CONFIG.seed,
    script:
        "../workflow/scripts/entity_inputs.py"


rule entity_requests:
    input:
        inputs="results/inputs/{audit}",
    output:
        directory("results/requests/{audit}"),
    log:
        "results/logs/entity_requests/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.entity_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("entity"),
        settings=lambda wildcards: stamps.settings(CONFIG.entity_audit(wildcards.audit)),
    script:
        "../workflow/scripts/entity_requests.py"
