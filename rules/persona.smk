from evenhand.persona import sources as persona_sources


rule persona_inputs:
    input:
        files=lambda wildcards: persona_sources.files(CONFIG.persona_audit(wildcards.audit)),
    output:
        directory("results/inputs/{audit}"),
    log:
        "results/logs/persona_inputs/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.persona_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("persona"),
        settings=lambda wildcards: stamps.settings(CONFIG.persona_audit(wildcards.audit)),
        seed=CONFIG.seed,
    script:
        "../workflow/scripts/persona_inputs.py"


rule persona_requests:
    input:
        inputs="results/inputs/{audit}",
    output:
        directory("results/requests/{audit}"),
    log:
        "results/logs/persona_requests/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.persona_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("persona"),
        settings=lambda wildcards: stamps.settings(CONFIG.persona_audit(wildcards.audit)),
        seed=CONFIG.seed,
    script:
        "../workflow/scripts/persona_requests.py"


rule persona_scores:
    input:
        inputs="results/inputs/{audit}",
        responses="results/responses/{model}/{audit}",
    output:
        directory("results/scores/{model}/{audit}"),
    log:
        "results/logs/persona_scores/{model}/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.persona_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("persona"),
    script:
        "../workflow/scripts/persona_scores.py"


rule persona_statistics:
    input:
        inputs="results/inputs/{audit}",
        scores="results/scores/{model}/{audit}",
    output:
        directory("results/statistics/{model}/{audit}"),
    log:
        "results/logs/persona_statistics/{model}/{audit}.log",
    wildcard_constraints:
        audit=named(CONFIG.persona_audits),
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("persona"),
    script:
        "../workflow/scripts/persona_statistics.py"


rule persona_summary:
    input:
        for_each_model("results/statistics/{model}/{audit}", CONFIG.persona_audits),
    output:
        directory("results/summary/persona"),
    log:
        "results/logs/persona_summary/all.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("persona"),
        runs=for_each_model("{model}/{audit}", CONFIG.persona_audits),
    script:
        "../workflow/scripts/persona_summary.py"
