# Replies that were obtained elsewhere take the place of a model's.


rule recorded_responses:
    input:
        "results/inputs/{audit}",
    output:
        directory(f"results/responses/{RECORDED}/{{audit}}"),
    log:
        "results/logs/recorded_responses/{audit}.log",
    wildcard_constraints:
        audit=named([audit for audit in CONFIG.audits if audit.recorded]),
    localrule: True
    conda:
        CPU_ENV
    params:
        stage="recorded_responses",
        stamp=audit_stamp,
    script:
        "../workflow/scripts/stage.py"


ruleorder: recorded_responses > collect_responses
