#!/usr/bin/env bash
# Usage: logs.sh NAME --zone=ZONE
#
# Follows the run's output until it ends, then prints each worker's exit status. Ctrl-C leaves
# the run going.
#
#   --worker=N         Only this worker, counted from 0. Default: all.
#   --lines=N          How many earlier lines to show. Default: 100.
#   --no-follow        Print the lines and the run's state, and return.

source "$(dirname "$0")/lib/cloud.sh"
worker=all lines=100 no_follow=''
parse_cloud 'worker= lines= no-follow' "$@"
select_machine
[[ $worker == all ]] || check_count --worker "$worker" 0
check_count --lines "$lines" 0

require_ready
[[ $worker == all || $dry_run ]] || ((worker < hosts)) ||
  die "$name has no worker $worker. Choose one below $hosts."
if [[ $no_follow ]]; then on "$worker" logs "$lines" ''; else on "$worker" logs "$lines" follow; fi
