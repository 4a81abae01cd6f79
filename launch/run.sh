#!/usr/bin/env bash
# Usage: run.sh NAME --zone=ZONE --workdir=DIR -- --config=NAME_OR_FILE [ARGUMENT...]
#        run.sh NAME --zone=ZONE --workdir=DIR -- sweep NAME_OR_FILE [ARGUMENT...]
#
# Starts an experiment or a sweep on every worker, detached, in the checkout that setup.sh last
# shipped. What follows -- reaches it unchanged. While it runs, no second copy starts.
#
#   --workdir=DIR      gs://BUCKET/FOLDER or, on one host, a folder relative to the worker's home.

source "$(dirname "$0")/lib/cloud.sh"
parse_cloud 'workdir= --' "$@"
select_machine
check_program

require_ready
! is_sweep || [[ $hosts -le 1 ]] || die "A sweep cannot span $hosts hosts. Use a machine of one."
[[ $workdir == gs://* || $hosts -le 1 ]] ||
  die "The $hosts hosts of $name share no disk. Use --workdir=gs://BUCKET/FOLDER."
on all start "$(date +%s)-$$" "$workdir" "${program[@]}" ||
  die "The run did not start on every worker. See above; a new machine needs setup.sh first."
[[ $dry_run ]] || say "Follow the run with: $(quote "$here/logs.sh" "${machine[@]}")"
