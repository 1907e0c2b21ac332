# snakemake --profile slurm    (or: evenhand run --profile slurm)
#
# Only inference is submitted. As it is, this uses your default account and partition.
# Where your cluster wants them named, fill in the two commented lines.
executor: slurm
jobs: 100
retries: 2 # each retry asks for more memory and time
latency-wait: 60
slurm-status-command: squeue # sacct hangs on clusters with no accounting

set-threads:
  infer: 4
set-resources:
  pin_model:
    on_cluster: 1 # so `dtype: auto` is bfloat16, though this host may have no GPU
  infer:
    nodes: 1
    # slurm_account: my-account
    # slurm_partition: gpu
