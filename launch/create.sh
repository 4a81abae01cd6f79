#!/usr/bin/env bash
# Usage: create.sh NAME --zone=ZONE --type=TYPE [--spot] [--queued]
#
# Creates a TPU VM or slice and waits until it is ready. One of that name is kept as it is.
#
#   --type=TYPE        v4-N, v5e-N, v5p-N or v6e-N. With --api=compute, a machine type such as
#                      ct6e-standard-8t or ct5p-hightpu-4t.
#   --spot             Cheaper, and may be preempted at any time: see supervise.sh.
#   --queued           Wait for capacity instead of failing. Only with --api=tpu.
#   --topology=AxB     The chips of a slice of several hosts. Only with --api=compute.
#   --extra=FLAG       One more flag for gcloud, such as --extra=--network=NET. May be repeated.

source "$(dirname "$0")/lib/cloud.sh"
parse_cloud 'type= topology= spot queued extra=' "$@"
select_machine
check_type

look absent
if [[ $state == absent ]]; then
  billed=yes # Even a request that fails or is interrupted may leave a machine.
  create_machine
  look ready
elif [[ $state != lost ]]; then
  say "$name exists, and is kept with the type that it has."
fi

if [[ $state == waiting ]]; then say "Waiting for $name. Ctrl-C leaves the request in place."; fi
while [[ $state == waiting ]]; do
  sleep "$poll_seconds"
  refresh
done
[[ $state == ready ]] ||
  die "$name was preempted, was stopped or has failed. Delete it and create it again."
[[ $dry_run ]] || say "$name is ready."
