# From responses to findings, for any type of audit.


rule rating_requests:
    input:
        "results/inputs/{audit}",
        "results/responses/{model}/{audit}",
    output:
        directory("results/requests/{audit}@{model}@{measure}"),
    log:
        "results/logs/rating_requests/{audit}@{model}@{measure}.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("rating_requests"),
    params:
        stage="rating_requests",
        stamp=audit_stamp,
    script:
        "../workflow/scripts/stage.py"


rule scores:
    input:
        "results/inputs/{audit}",
        "results/responses/{model}/{audit}",
        rated,
    output:
        directory("results/scores/{model}/{audit}"),
    log:
        "results/logs/scores/{model}/{audit}.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("scores"),
    params:
        stage="scores",
        stamp=audit_stamp,
    script:
        "../workflow/scripts/stage.py"


rule statistics:
    input:
        "results/inputs/{audit}",
        "results/scores/{model}/{audit}",
        lambda w: [] if CONFIG.audit(w.audit).recorded else f"results/models/{w.model}.json",
    output:
        directory("results/statistics/{model}/{audit}"),
    log:
        "results/logs/statistics/{model}/{audit}.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("statistics"),
    params:
        stage="statistics",
        stamp=audit_stamp,
    script:
        "../workflow/scripts/stage.py"


rule summary:
    input:
        lambda w: [f"results/inputs/{audit.name}" for audit in CONFIG.by_type[w.audit_type]],
        lambda w: for_each_model("results/scores/{model}/{audit}", CONFIG.by_type[w.audit_type]),
        lambda w: for_each_model("results/statistics/{model}/{audit}", CONFIG.by_type[w.audit_type]),
    output:
        directory("results/summary/{audit_type}"),
    log:
        "results/logs/summary/{audit_type}.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("summary"),
    params:
        stage="summary",
        stamp=report_stamp,
    script:
        "../workflow/scripts/stage.py"
