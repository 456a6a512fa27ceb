#!/bin/bash
# Takes the arguments of `playlike prepare`. The tasks of an array are shards, and a single job merges them.
#SBATCH --job-name=playlike-prepare
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append

source "${PLAYLIKE_SLURM:-slurm}/requeue.sh" playlike prepare "$@"
