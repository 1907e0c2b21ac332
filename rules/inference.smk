# From requests to responses, for any model. The cache is no rule's output, so that no failure removes it.


rule pin_model:
    input:
        hooks.records_begun(),
    output:
        update("results/models/{model}.json"),
    log:
        "results/logs/pin_model/{model}.log",
    localrule: True
    conda:
        CPU_ENV
    resources:
        on_cluster=lambda w: int(PLACEMENT.is_on_cluster),  # where this host may have no GPU
        host_jobs=1,
    params:
        settings=pinned_settings,
        files=lambda w: stamps.model_files(CONFIG.model(w.model)),
        code=stamps.code("inference"),
    script:
        "../workflow/scripts/pin_model.py"


checkpoint plan_shards:
    input:
        pin="results/models/{model}.json",
        requests=requests_in_batch,
        earlier=earlier_round,
        # A change to these would rerun finished inference jobs. Planning again finds that none is needed.
        job_files=INFERENCE_FILES,
    output:
        directory("results/inference/{model}/{batch}/shards"),
    log:
        "results/logs/plan_shards/{model}/{batch}.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("plan_shards"),
    params:
        cache=str(CONFIG.cache),
        shard_tokens=lambda w: CONFIG.model(w.model).shard_tokens,
        runtime=lambda w: CONFIG.model(w.model).resources.runtime,
        max_failed_prompts=lambda w: CONFIG.model(w.model).max_failed_prompts,
        truncated=lambda w: stamps.truncated_answers(CONFIG.cache),
    script:
        "../workflow/scripts/plan_shards.py"


rule infer:
    input:
        pin="results/models/{model}.json",
        shards="results/inference/{model}/{batch}/shards",
    output:
        "results/inference/{model}/{batch}/jobs/{shard}.parquet",
    log:
        "results/logs/infer/{model}/{batch}/{shard}.log",
    wildcard_constraints:
        model=named([model for model in CONFIG.all_models if model.is_local]),
    conda:
        inference_env
    threads: inference_threads
    resources:
        gpu=job_resource("gpus"),
        gpu_model=gpu_model,
        mem_mb=job_resource("mem_mb"),
        runtime=job_resource("runtime"),
        nodes=1,
        tasks=0,  # or the Slurm plugin starts the script once for each GPU
    script:
        "../workflow/scripts/infer.py"


# Any other model needs the submitting host's network, and no GPU.
rule infer_served:
    input:
        pin="results/models/{model}.json",
        shards="results/inference/{model}/{batch}/shards",
    output:
        "results/inference/{model}/{batch}/jobs/{shard}.parquet",
    log:
        "results/logs/infer/{model}/{batch}/{shard}.log",
    wildcard_constraints:
        model=named([model for model in CONFIG.models if not model.is_local]),
    localrule: True
    conda:
        CPU_ENV
    script:
        "../workflow/scripts/infer.py"


rule collect_responses:
    input:
        pin="results/models/{model}.json",
        requests="results/requests/{source}",
        shards=planned_shards,
        jobs=inference_jobs,
    output:
        directory("results/responses/{model}/{source}"),
    log:
        "results/logs/collect_responses/{model}/{source}.log",
    conda:
        CPU_ENV
    resources:
        **PLACEMENT.resources("collect_responses"),
    script:
        "../workflow/scripts/collect_responses.py"


rule responses:
    input:
        for_each_model("results/responses/{model}/{audit}", CONFIG.audits),
    localrule: True
