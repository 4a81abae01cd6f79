#!/usr/bin/env bash
# Usage: delete.sh NAME --zone=ZONE
#
# Deletes the machine and its disks without asking, along with its queued request, or its group,
# template and policy. Fetch a workdir that is on the machine first. A dry run prints the commands
# for every kind of machine; a real one runs those that apply. While Cloud TPU is creating or
# suspending the machine it refuses a delete, so this waits.

source "$(dirname "$0")/lib/cloud.sh"
parse_cloud '' "$@"
select_machine

billed=yes
look ready
found=$state
delete_machine
billed=''
if [[ $found == absent ]]; then
  say "There is no $name in $zone with --api=$api. If you expected one, check --zone, --project and --api."
elif [[ -z $dry_run ]]; then
  say "$name is deleted."
fi
