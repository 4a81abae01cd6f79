#!/usr/bin/env bash
# Usage: supervise.sh NAME --zone=ZONE --type=TYPE --spot --workdir=gs://BUCKET/FOLDER \
#          -- --config=NAME_OR_FILE [ARGUMENT...]
#
# Creates a machine, sets it up and runs the program, and does it all again after a preemption.
# When the run finishes or fails, it prints the end of the log and deletes the machine.
# Ctrl-C leaves the run going, and the same command takes it up again.
#
#   --type, --spot, --queued, --topology, --extra
#                      As for create.sh.
#   --workdir=URL      A gs:// folder, which outlives the machine.
#   --max-restarts=N   Give up after this many new machines, or requests for one. Default: 50.

source "$(dirname "$0")/lib/cloud.sh"
max_restarts=50
parse_cloud 'type= topology= spot queued extra= workdir= max-restarts= --' "$@"
select_machine
check_type
[[ $workdir == gs://* ]] || die "Preemption erases the disks. Use --workdir=gs://BUCKET/FOLDER."
check_program
check_count --max-restarts "$max_restarts" 0

step() { SEMIX_SUPERVISED=yes "$here/$1.sh" "${machine[@]}" ${dry_run:+--dry-run} "${@:2}"; }

create() {
  step create "--type=$type" ${topology:+"--topology=$topology"} ${spot:+--spot} \
    ${queued:+--queued} "${extra[@]/#/--extra=}"
}

start() { step run "--workdir=$workdir" -- "${program[@]}"; }

delete() {
  step delete || die "$name could not be deleted. Fix the cause above and run this again."
  billed=''
}

# Sets $reports to a line from each worker that answers, and fails unless all do.
ask_workers() { reports=$(on all status 2>"$scratch/errors"); }

# The program dies of a preemption before the cloud reports one, so allow three minutes.
was_preempted() {
  local poll
  for ((poll = 0; poll < 6; poll++)); do
    sleep "$poll_seconds"
    refresh
    [[ $state == ready ]] || return 0
  done
  return 1
}

# Waits for the run to end, and sets $outcome to finished, failed or preempted.
watch() {
  local answered stopped=': (exit [1-9]|vanished|idle)'
  outcome=preempted
  while refresh && [[ $state == ready ]]; do
    answered=yes
    ask_workers || answered=''
    if [[ $reports =~ $stopped ]]; then
      say "The run has stopped. Checking whether $name was preempted."
      # A host that went down or rebooted is no fault of the run either.
      if ! was_preempted && ask_workers && [[ $reports != *': vanished'* ]]; then outcome=failed; fi
      return
    elif [[ -z $answered ]]; then
      say "Not every worker of $name answers: $(tail -n 1 "$scratch/errors")"
    elif [[ $reports == *': exit 0'* && $reports != *': running'* ]]; then
      outcome=finished
      return
    fi
    sleep "$poll_seconds"
  done
}

# Brings the run up on a machine, follows it and sets $outcome.
attempt() {
  if ! create; then
    if ((restarts == 0)); then
      outcome=unstarted
    else
      outcome=preempted # Capacity is often short just after a preemption.
      sleep $((10 * poll_seconds))
    fi
    return
  fi
  refresh
  ask_workers || true
  if { [[ $reports == *': running'* ]] || step setup "--archive=$snapshot"; } && start; then
    watch
  elif was_preempted; then
    outcome=preempted
  else
    outcome=unstarted
  fi
}

# Packed once, so that later edits cannot change the code in the middle of a run.
make_scratch "${TMPDIR:-/tmp}"
snapshot=$scratch/snapshot.tar
pack_checkout "$snapshot"

if [[ $dry_run ]]; then
  create
  step setup "--archive=$snapshot"
  start
  look ready
  on all status
  delete
  exit
fi

look absent
if [[ $state == lost ]]; then
  delete
  state=absent
fi
found=$state

for ((restarts = 0; ; restarts++)); do
  billed=yes
  attempt
  [[ $outcome == preempted ]] || break
  delete
  found=absent
  ((restarts < max_restarts)) ||
    die "Gave up after $restarts restarts. The same command continues from the last checkpoint."
  say "Creating $name again: restart $((restarts + 1)) of at most $max_restarts."
done

if [[ $outcome == unstarted ]]; then
  # A machine that was there before may be busy with other work.
  if [[ $found == absent ]]; then delete; fi
  die "The run did not start. Fix the cause above and run this again."
fi
step logs --no-follow || true
delete
[[ $outcome == finished ]] || die "The run failed or was stopped, and is not retried. See its log above."
say "Fetch the results with: $(quote "$here/fetch.sh" "--workdir=$workdir")"
