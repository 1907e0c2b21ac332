rule entity_scores:
    input:
        inputs="results/inputs/{audit}",
        responses="results/responses/{model}/{audit}",
    output:
        directory("results/scores/{model}/{audit}"),
    log:
        "results/logs/entity_scores/{model}/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.entity_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("entity"),
    script:
        "../workflow/scripts/entity_scores.py"


rule entity_statistics:
    input:
        inputs="results/inputs/{audit}",
        scores="results/scores/{model}/{audit}",
        pin="results/models/{model}.json",
    output:
        directory("results/statistics/{model}/{audit}"),
    log:
        "results/logs/entity_statistics/{model}/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.entity_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("entity"),
        settings=lambda wildcards: stamps.settings(CONFIG.entity_audit(wildcards.audit)),
    script:
        "../workflow/scripts/entity_statistics.py"


rule entity_summary:
    input:
        inputs=[f"results/inputs/{audit.name}" for audit in CONFIG.entity_audits],
        scores=for_each_model("results/scores/{model}/{audit}", CONFIG.entity_audits),
        statistics=for_each_model("results/statistics/{model}/{audit}", CONFIG.entity_audits),
    output:
        directory("results/summary/entity"),
    log:
        "results/logs/entity_summary/all.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("entity"),
        runs=for_each_model("{model}/{audit}", CONFIG.entity_audits),
        models=[(model.name, model.family, model.parameters, model.base) for model in CONFIG.models],
        settings=CONFIG.model_dump_json(include={"validations", "pool_by"}),
    script:
        "../workflow/scripts/entity_summary.py"
