# `evenhand run trial`. A trial is a batch with one shard, so the inference rules run it, with their resources.

import time


ruleorder: plan_trial > plan_shards


checkpoint plan_trial:
    input:
        pin="results/models/{model}.json",
        inputs=lambda w: expand("results/inputs/{audit}", audit=audits_of(w.model)),
    output:
        directory("results/inference/{model}/trial/shards"),
    log:
        "results/logs/plan_trial/{model}.log",
    localrule: True
    conda:
        CPU_ENV
    params:
        asked_at=time.time(),  # so that each trial is a new one, perhaps on other hardware
    script:
        "../workflow/scripts/plan_trial.py"


rule trial:
    input:
        [trial_job(model.name) for model in CONFIG.models if audits_of(model.name) and not model.is_batch],
    localrule: True
