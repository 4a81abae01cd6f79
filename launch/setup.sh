#!/usr/bin/env bash
# Usage: setup.sh NAME --zone=ZONE
#
# Copies this checkout to every worker, with uncommitted files but not those that git ignores,
# and installs it. Run it again after each edit.
#
#   --archive=FILE     Ship this tar file of a checkout instead.
#   --all              Install WordNet, PyTorch and spaCy's parser too, so that every method runs.

source "$(dirname "$0")/lib/cloud.sh"
archive='' all=''
parse_cloud 'archive= all' "$@"
select_machine
[[ -z $archive || -f $archive || $dry_run ]] || die "There is no file $archive. Check --archive."

make_scratch "${TMPDIR:-/tmp}"
shipped=$scratch/semix-checkout.tar
if [[ $archive ]]; then call cp -- "$archive" "$shipped"; else pack_checkout "$shipped"; fi

require_ready
upload "$shipped" "$here/lib/semix-worker.sh" ||
  die "The copy failed. If gcloud asks for ssh-add above, do that and run this again."
on all install ${all:+all} || die "The installation failed. Fix the cause above and run this again."
