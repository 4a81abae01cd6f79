#!/usr/bin/env bash
# Usage: stop.sh NAME --zone=ZONE
#
# Sends the run SIGTERM and waits until it has saved a checkpoint and ended. The machine stays.

source "$(dirname "$0")/lib/cloud.sh"
parse_cloud '' "$@"
select_machine

require_ready
on all stop
