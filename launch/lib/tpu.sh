# shellcheck shell=bash disable=SC2034,SC2154 # The variables are those of cloud.sh.
# The Cloud TPU API. A queued request and its node have the same name.

check_type() {
  [[ -z $topology ]] || die "--topology is for --api=compute. Here the size is in --type."
  [[ $type =~ ^(v4|v5e|v5litepod|v5p|v6e)-[1-9][0-9]*$ ]] ||
    die "--type must be v4-N, v5e-N, v5p-N or v6e-N. A machine type needs --api=compute."
  type=${type/v5e/v5litepod}
  case $type in
    v4-*) runtime=tpu-ubuntu2204-base ;;
    v5litepod-*) runtime=v2-alpha-tpuv5-lite ;;
    v5p-*) runtime=v2-alpha-tpuv5 ;;
    v6e-*) runtime=v2-alpha-tpuv6e ;;
  esac
}

read_state() {
  request=$(rows "$name" 'name.basename(),state.state' \
    compute tpus queued-resources list "--zone=$zone") || return
  node=$(rows "$name" 'name.basename(),state,networkEndpoints.len()' \
    compute tpus tpu-vm list "--zone=$zone") || return
  hosts=${node#*,}
  case $request/${node%,*} in
    /) state=absent ;;
    FAILED/* | SUSPEND*/* | DELETING/* | ACTIVE/) state=lost ;;
    */PREEMPTED | */TERMINATED | */STOP* | */DELETING | */HID* | */UNKNOWN) state=lost ;;
    /READY | ACTIVE/READY) state=ready ;;
    *) state=waiting ;;
  esac
}

create_machine() {
  local flags=("$name" "--zone=$zone" "--accelerator-type=$type" ${spot:+--spot})
  if [[ $queued ]]; then
    cloud compute tpus queued-resources create "${flags[@]}" "--node-id=$name" \
      "--runtime-version=$runtime" "${extra[@]}"
  else
    cloud compute tpus tpu-vm create "${flags[@]}" "--version=$runtime" "${extra[@]}"
  fi
}

send_delete() {
  if [[ $request || $dry_run ]]; then
    cloud compute tpus queued-resources delete "$name" "--zone=$zone" --force || return
  fi
  if [[ -z $request && $node || $dry_run ]]; then
    cloud compute tpus tpu-vm delete "$name" "--zone=$zone"
  fi
}

# Cloud TPU refuses a delete in these states, and a slice in PROVISIONING goes on to be billed.
is_changing() { [[ ${request:-${node%,*}} =~ ^(CREATING|PROVISIONING|SUSPENDING|DELETING)$ ]]; }

# A refused delete is sent again if the state has changed meanwhile, as at a preemption.
delete_machine() {
  local before=''
  until [[ $request/$node == "$before" ]]; do
    if is_changing; then
      say "$name is ${request:-${node%,*}}. Waiting to delete it, so keep this running."
    fi
    while is_changing; do
      sleep "$poll_seconds"
      refresh
    done
    before=$request/$node
    if send_delete; then return; fi
    refresh
  done
  return 1
}

run_on() {
  cloud compute tpus tpu-vm ssh "$name" "--zone=$zone" "--worker=$1" "${ssh_flags[@]}" \
    "--command=$2"
}

upload() { cloud compute tpus tpu-vm scp "$@" "$name:" "--zone=$zone" --worker=all; }

download() { cloud compute tpus tpu-vm scp "$name:$1" "$2" "--zone=$zone" --worker=0; }
