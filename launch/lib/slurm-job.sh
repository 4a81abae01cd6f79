#!/usr/bin/env bash
# The batch script that slurm.sh submits: slurm-job.sh MAX_RESTARTS COMMAND...
set -u

# Slurm signals the tasks itself. Stay until they have saved their checkpoint.
trap : TERM

# Killing the other tasks at the first exit would cut their checkpoint short, and could make an
# error look like a SIGTERM. Some versions of srun do not inherit --cpus-per-task.
srun --kill-on-bad-exit=0 --wait=300 \
  ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} "${@:2}"
status=$?

# A job that is no longer RUNNING was cancelled, or Slurm is requeueing it already.
if ((status == 143)) && [[ $(squeue --noheader "--jobs=$SLURM_JOB_ID" --format=%T) == RUNNING ]]; then
  if ((${SLURM_RESTART_COUNT:-0} < $1)); then
    scontrol requeue "$SLURM_JOB_ID"
  else
    echo "Stopped after $1 restarts. Submit the same command to continue." >&2
  fi
fi
exit "$status"
