#!/bin/bash
# Takes the arguments of `playlike sweep`. The tasks of an array are shards, and a single job merges them.
#SBATCH --job-name=playlike-sweep
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=96G
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append

# Without a usable GPU the job fails, where `auto` would go on with the CPU. A later `--device` replaces this one.
source "${PLAYLIKE_SLURM:-slurm}/requeue.sh" playlike sweep --device cuda "$@"
