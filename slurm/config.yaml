# snakemake --profile slurm    (or: evenhand run --profile slurm)
#
# As it is, this uses your default account and partition.
# Where your cluster wants them named, fill in the commented lines.
executor: slurm
jobs: 100
retries: 2 # each asks for more memory and time; a pre-emption doesn't count as one
latency-wait: 60
slurm-status-command: squeue # sacct hangs on clusters with no accounting

resources:
  local_prompts: 1000000 # a run of more submits its scoring, statistics and the like, besides inference
  host_jobs: 2 # models being fetched, or sheets being read, at once on this host

# default-resources:
#   slurm_account: my-account
#   slurm_partition: cpu
# set-resources:
#   infer:
#     slurm_partition: gpu
