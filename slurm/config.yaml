# Edit the account and the partition. docs/cluster.md explains the rest.
executor: slurm
default-resources:
  slurm_account: my-account
  slurm_partition: my-partition
  # gpu_partition: my-gpu-partition # if GPUs have a partition of their own

jobs: 50
local-cores: 2
retries: 2 # each retry asks for more memory and time
keep-going: true
show-failed-logs: true
latency-wait: 60
slurm-status-command: squeue # sacct hangs on a cluster without accounting
