SUMMARIES = [f"results/summary/{audit_type}" for audit_type in CONFIG.by_type]


report: "../workflow/captions/workflow.rst"


rule tables:
    input:
        SUMMARIES,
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
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("tables"),
    params:
        stage="tables",
        stamp=report_stamp,
    script:
        "../workflow/scripts/stage.py"


rule figures:
    input:
        SUMMARIES,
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
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("figures"),
    params:
        stage="figures",
        stamp=report_stamp,
        look=look,
    script:
        "../workflow/scripts/stage.py"


rule report:
    input:
        tables="results/tables",
        figures="results/figures",
        inputs=expand("results/inputs/{audit}", audit=[audit.name for audit in CONFIG.audits]),
        summaries=SUMMARIES,
    output:
        page=report("results/report.html", caption="../workflow/captions/report.rst", category="Findings"),
        findings="results/findings.txt",
    log:
        "results/logs/report/all.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("report"),
    params:
        stage="report",
        options={"configfile": hooks.configfile()},
        stamp=report_stamp,
    script:
        "../workflow/scripts/stage.py"
