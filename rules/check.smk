from evenhand.commands.files import audit_downloads, audit_files


# Reads every audit's files before anything else runs, so that all mistakes are reported at once.
rule check:
    input:
        files=audit_files(CONFIG),
        downloads=audit_downloads(CONFIG),
    output:
        "results/prompts.parquet",
    log:
        "results/logs/check/all.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        audits=[(CONFIG.models_of(audit), stamps.settings(audit)) for audit in CONFIG.audits],
        max_prompts=CONFIG.max_prompts,
    script:
        "../workflow/scripts/check.py"
