# From users' files to requests, for any type of audit.


for target in TARGETS.values():

    rule:
        name:
            target.name
        output:
            directory(target.folder),
        log:
            f"results/logs/{target.name}/all.log",
        localrule: True
        conda:
            CPU_ENV
        params:
            name=target.name,
            stamp=target.stamp,
        script:
            "../workflow/scripts/target.py"


# One round in which a model helps to make the inputs, such as an attempt at writing sentences.
rule step:
    input:
        sources,
    output:
        directory("results/requests/{audit}@{step}"),
    log:
        "results/logs/step/{audit}@{step}.log",
    localrule: True
    conda:
        CPU_ENV
    resources:
        host_jobs=1,
    params:
        stage="step",
        stamp=audit_stamp,
        seed=CONFIG.seed,
        contents=contents,
    script:
        "../workflow/scripts/stage.py"


rule inputs:
    input:
        sources,
    output:
        directory("results/inputs/{audit}"),
    log:
        "results/logs/inputs/{audit}.log",
    localrule: True
    conda:
        CPU_ENV
    resources:
        host_jobs=1,
    params:
        stage="inputs",
        stamp=audit_stamp,
        seed=CONFIG.seed,
        contents=contents,
    script:
        "../workflow/scripts/stage.py"


rule requests:
    input:
        "results/inputs/{audit}",
    output:
        directory("results/requests/{audit}"),
    log:
        "results/logs/requests/{audit}.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("requests"),
    params:
        stage="requests",
        stamp=audit_stamp,
        seed=CONFIG.seed,
    script:
        "../workflow/scripts/stage.py"
