SUMMARIES = {
    kind: f"results/summary/{kind}"
    for kind, audits in {"persona": CONFIG.persona_audits, "entity": CONFIG.entity_audits}.items()
    if audits
}
REPORTED_SETTINGS = CONFIG.model_dump_json(exclude={"cache", "max_prompts"})


report: "../workflow/captions/workflow.rst"


rule tables:
    input:
        **SUMMARIES,
        responses=for_each_model("results/responses/{model}/{audit}", CONFIG.audits),
    output:
        report(
            directory("results/tables"),
            patterns=["{name}.xlsx"],
            caption="../workflow/captions/tables.rst",
            category="Tables",
        ),
    log:
        "results/logs/tables/all.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        code=[stamps.code(folder) for folder in [*SUMMARIES, "inference"]],
        settings=lambda _: REPORTED_SETTINGS,
    script:
        "../workflow/scripts/tables.py"


rule figures:
    input:
        **SUMMARIES,
    output:
        report(
            directory("results/figures"),
            patterns=["{name}.png"],
            caption="../workflow/captions/figure.rst",
            category="Figures",
            labels={"figure": "{name}"},
        ),
    log:
        "results/logs/figures/all.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        code=[stamps.code(folder) for folder in SUMMARIES],
        settings=lambda _: REPORTED_SETTINGS,
    script:
        "../workflow/scripts/figures.py"


rule report:
    input:
        tables="results/tables",
        figures="results/figures",
        inputs=expand("results/inputs/{audit}", audit=[audit.name for audit in CONFIG.entity_audits]),
    output:
        page=report("results/report.html", caption="../workflow/captions/report.rst", category="Findings"),
        findings="results/findings.txt",
    log:
        "results/logs/report/all.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("report"),
        settings=lambda _: REPORTED_SETTINGS,
    script:
        "../workflow/scripts/report.py"
