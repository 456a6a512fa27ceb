#!/bin/bash
# Takes the arguments of `playlike train`, with one rank for each GPU. It needs a build with `--features cuda,mpi`.
#SBATCH --job-name=playlike-train
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=8
#SBATCH --mem=0
#SBATCH --time=24:00:00
#SBATCH --signal=B:USR1@180
#SBATCH --requeue
#SBATCH --open-mode=append

# Without a usable GPU the job fails, where `auto` would go on with the CPU. A later `--device` replaces this one.
source "${PLAYLIKE_SLURM:-slurm}/requeue.sh" --mpi=pmix playlike train --device cuda "$@"
