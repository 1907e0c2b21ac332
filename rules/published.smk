from evenhand.persona.sources import PUBLISHED


# The DIF paper's Figure 1 and tables, from its own numbers. It needs no model and no configuration.
rule published:
    input:
        list(PUBLISHED.values()),
    output:
        directory("results/published"),
    log:
        "results/logs/published/all.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        code=stamps.code("persona"),
    script:
        "../workflow/scripts/persona_published.py"
