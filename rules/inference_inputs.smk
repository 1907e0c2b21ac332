# What the inference rules read. A batch is all of a model's audits, or one step in making an audit's inputs.

from evenhand.inference.cluster import shard_resources

SERVED_SETTINGS = ["url", "api", "extra_body", "reasoning_tokens"]
PINNED_SETTINGS = dict.fromkeys(
    ["path", "backend", "revision", "dtype", "trust_remote_code", "system_prompt", *SERVED_SETTINGS], True
)
PINNED_SETTINGS["resources"] = {"gpus"}
INFERENCE_FILES = [
    str(WORKFLOW / name)
    for name in ("workflow/scripts/infer.py", "envs/cpu.yaml", "envs/cuda.yaml", "envs/vllm.yaml")
]


def requests_in_batch(wildcards):
    sources = [wildcards.batch]
    if wildcards.batch == "audits":
        sources = [audit.name for audit in CONFIG.audits if wildcards.model in CONFIG.models_of(audit)]
    return expand("results/requests/{source}", source=sources)


def batch_of(source):
    return source if "@" in source else "audits"


def planned_shards(wildcards):
    batch = batch_of(wildcards.source)
    checkpoints.plan_shards.get(model=wildcards.model, batch=batch)
    return f"results/inference/{wildcards.model}/{batch}/shards"


def inference_jobs(wildcards):
    batch = batch_of(wildcards.source)
    folder = Path(checkpoints.plan_shards.get(model=wildcards.model, batch=batch).output[0])
    shards = sorted(shard.name for shard in folder.glob("*.parquet"))
    return [f"results/inference/{wildcards.model}/{batch}/jobs/{shard}" for shard in shards]


def inference_env(wildcards):
    model = CONFIG.model(wildcards.model)
    name = "vllm" if model.backend == "vllm" else "cpu" if model.resources.gpus == 0 else "cuda"
    return str(WORKFLOW / f"envs/{name}.yaml")


def job_resource(name):
    def resource(wildcards, input, attempt):
        shard = Path(input.shards) / f"{wildcards.shard}.parquet"
        return shard_resources(CONFIG.model(wildcards.model), shard, attempt)[name]

    return resource
