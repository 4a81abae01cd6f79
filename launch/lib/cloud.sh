# shellcheck shell=bash disable=SC2034 # The variables are read by the other files.
# What the TPU scripts share. lib/tpu.sh and lib/compute.sh each define, for their API:
#   check_type      stops unless the options describe a machine that it can create
#   read_state      sets $state (absent, waiting, ready or lost) and $hosts; fails if gcloud does
#   create_machine, delete_machine, run_on WORKER COMMAND, upload FILE..., download REMOTE LOCAL

source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

zone=${CLOUDSDK_COMPUTE_ZONE-} project='' api=tpu type='' topology='' spot='' queued=''
state='' hosts=0 billed='' scratch=''
poll_seconds=30
# Without these, ssh waits for ever on a host that was preempted.
ssh_flags=(--ssh-flag=-oConnectTimeout=30 --ssh-flag=-oServerAliveInterval=30)

shared_help="
  --zone=ZONE        The zone. Default: \$CLOUDSDK_COMPUTE_ZONE.
  --project=PROJECT  The project. Default: gcloud's.
  --api=API          tpu (the Cloud TPU API, the default) or compute (Compute Engine)."

parse_cloud() {
  parse "NAME zone= project= api= $1" "${@:2}"
  need gcloud "Install the Google Cloud CLI."
}

# Checks the options that name a machine, and loads the functions of its API.
select_machine() {
  local lower=abcdefghijklmnopqrstuvwxyz # In some locales a-z has capitals.
  [[ $name ]] || die "The machine's NAME is missing. See --help."
  [[ $name =~ ^[$lower]([${lower}0-9-]{0,28}[${lower}0-9])?$ ]] ||
    die "NAME must be up to 30 lower-case letters, digits and inner hyphens, a letter first."
  [[ $zone =~ ^[a-z]+-[a-z0-9]+-[a-z0-9]+$ ]] || die "Give a zone, such as --zone=us-east5-b."
  machine=("$name" "--zone=$zone" ${project:+"--project=$project"})
  # shellcheck source=/dev/null
  case $api in
    tpu) source "$here/lib/tpu.sh" ;;
    compute) source "$here/lib/compute.sh" && machine+=(--api=compute) ;;
    *) die "--api must be tpu or compute." ;;
  esac
}

cloud() { call gcloud "$@" ${project:+"--project=$project"} --quiet; }

# rows KEY COLUMNS COMMAND... prints the other columns of the listed rows that start with KEY.
# Unlike `describe`, a list tells a missing resource from a failed request.
rows() {
  cloud "${@:3}" "--format=csv[no-heading]($2)" | sed -n "s/^$1,//p"
}

# Sets $state or stops. A dry run takes it to be $1.
look() {
  read_state || die "gcloud could not look for $name. Check the login, the project and the zone."
  if [[ $dry_run ]]; then state=$1; fi
  if [[ $state != absent ]]; then billed=yes; fi
}

# Sets $state, however long that takes. A failed request says nothing about the machine.
refresh() {
  until read_state; do
    say "gcloud could not look for $name, which may be running and billed. Trying again."
    sleep "$poll_seconds"
  done
}

require_ready() {
  look ready
  case $state in
    absent) die "There is no $name in $zone. Check --zone, --project and --api, or run create.sh." ;;
    waiting) die "$name is not ready yet. Run create.sh again to wait for it." ;;
    lost) die "$name was preempted, was stopped or has failed. Delete it and create it again." ;;
  esac
}

# on WORKER VERB ARGUMENT... runs lib/semix-worker.sh on one worker, or on `all`.
on() { run_on "$1" "$(quote bash semix-worker.sh "${@:2}")" </dev/null; }

make_scratch() { scratch=$(mktemp -d "$1/semix.XXXXXX"); }

finish() {
  if [[ $scratch ]]; then rm -rf "$scratch"; fi
  if [[ $billed && -z $dry_run && -z $SEMIX_SUPERVISED ]]; then
    say "$name may be billed until you delete it: $(quote "$here/delete.sh" "${machine[@]}")"
  fi
}
trap finish EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
