#!/usr/bin/env bash
# Usage: fetch.sh NAME --zone=ZONE --workdir=DIR [--out=DIR]
#        fetch.sh --workdir=gs://BUCKET/FOLDER [--out=DIR]
#
# Copies a run's workdir to a new folder on this computer.
#
#   --workdir=DIR      As given to run.sh.
#   --out=DIR          A folder that does not exist yet. Default: a new one under runs/.

source "$(dirname "$0")/lib/cloud.sh"
out=runs/fetched-$(date +%Y%m%d-%H%M%S)-$$
parse_cloud 'workdir= out=' "$@"
check_workdir
[[ $workdir == gs://* ]] || select_machine
[[ $out == /* ]] || out=$PWD/$out
[[ ! -e $out && ! -L $out ]] || die "$out exists, and is never replaced. Give another --out."
[[ $workdir == gs://* ]] || require_ready

# Filled beside $out and then renamed, so that a broken copy never looks like results.
parent=$(dirname "$out")
call mkdir -p "$parent"
[[ $dry_run ]] || make_scratch "$parent"
staging=${scratch:-$parent/semix.XXXXXX}/results
call mkdir "$staging"
if [[ $workdir == gs://* ]]; then
  cloud storage rsync --recursive "$workdir" "$staging"
  [[ $dry_run || $(ls -A "$staging") ]] || die "$workdir is empty. Give the --workdir of the run."
else
  on 0 pack "$workdir"
  download .semix-launch/results.tar "$staging.tar"
  call tar -x -f "$staging.tar" -C "$staging"
fi
call mv "$staging" "${out%/}"
[[ $dry_run ]] || say "The results are in $out."
