#!/usr/bin/env bash
# Usage: slurm.sh --workdir=DIR [--nodes=N] [--gpus-per-node=N] -- --config=NAME_OR_FILE [ARGUMENT...]
#        slurm.sh --workdir=DIR [--gpus-per-node=N] -- sweep NAME_OR_FILE [ARGUMENT...]
#
# Submits an experiment to Slurm, one task a GPU, or a sweep as one task with all its GPUs, unless
# a job for that workdir is in the queue.
# At a preemption or near the time limit, the job saves a checkpoint and is requeued.
#
#   --workdir=DIR      A folder that all nodes see, or gs://BUCKET/FOLDER.
#   --nodes=N          Default: 1.
#   --gpus-per-node=N  Default: 1.
#   --time=LIMIT       For each turn, in sbatch's format, and well over 5 minutes. Default: 4:00:00.
#   --python=PATH      A Python with ".[cuda]" installed. Default: the python on PATH.
#   --max-restarts=N   Stop requeueing after this many. Default: 50.
#   --extra=FLAG       One more flag for sbatch, such as --extra=--partition=gpu. May be repeated.

source "$(dirname "$0")/lib/common.sh"
nodes=1 gpus_per_node=1 time=4:00:00 python=python max_restarts=50
parse 'workdir= nodes= gpus-per-node= time= python= max-restarts= extra= --' "$@"
check_program
check_count --nodes "$nodes" 1
check_count --gpus-per-node "$gpus_per_node" 1
check_count --max-restarts "$max_restarts" 0
[[ $time =~ ^([0-9]+-)?[0-9]+(:[0-9]+){0,2}$ ]] || die "--time must be like 90, 4:00:00 or 1-12."
need sbatch "Run this on the cluster's login node."
need "$python" "Activate the environment, or give --python."

tasks=$gpus_per_node command=(semix_jax.main "--workdir=$workdir" "${program[@]}")
if is_sweep; then
  ((nodes == 1)) || die "A sweep cannot span nodes. Submit each --part with its own --workdir."
  tasks=1 command=(semix_jax "${program[@]}" "--workdir=$workdir")
fi

case $workdir in
  gs://* | /*) folder=$workdir ;;
  *) folder=$PWD/${workdir#./} ;;
esac
job=semix-$(cksum <<<"${folder%/}" | cut -d' ' -f1)
waiting=$(call squeue --noheader "--user=$(id -un)" "--name=$job" --format=%i)
if [[ $waiting ]]; then
  say "Job $waiting has this workdir already. To replace it, first run: scancel $waiting"
  exit
fi

# Not --gpus-per-task: JAX picks a task's GPU by its rank on the node, so each must see them all.
call sbatch "--job-name=$job" "--nodes=$nodes" "--ntasks-per-node=$tasks" \
  "--gpus-per-node=$gpus_per_node" "--time=$time" --signal=TERM@180 --requeue --open-mode=append \
  "${extra[@]}" "$here/lib/slurm-job.sh" "$max_restarts" \
  "$python" -u -m "${command[@]}"
[[ $dry_run ]] || say "The job holds its GPUs until it ends, or until you run: scancel --name=$job"
