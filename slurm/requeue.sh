# Sourced by each sbatch file. Runs its arguments under srun, and requeues the job if time runs out first.
# The warning is SIGUSR1 to this shell. srun passes it on, and playlike saves and leaves.

is_warned=false
srun --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "$@" &
step=$!
trap 'is_warned=true; kill -USR1 "$step"' USR1

wait "$step"
status=$?
if $is_warned; then
    # The first wait ended at the signal.
    wait "$step"
    status=$?
    # 1 and 2 are playlike's own failures, which another try would repeat.
    if [ "$status" -gt 2 ]; then
        # One task of an array has the id of the whole array.
        scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
    fi
fi
exit "$status"
