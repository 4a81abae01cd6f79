# shellcheck shell=bash disable=SC2034,SC2154 # The variables are those of cloud.sh.
# Compute Engine. One host is an instance; several are a managed instance group, with a template
# and a workload policy. The label semix=NAME finds the hosts of both.

region=${zone%-*}
blueprint=semix-$name-$zone # Templates and policies are shared between zones.

check_type() {
  [[ -z $queued ]] || die "--queued is for --api=tpu. Leave it out."
  [[ $type =~ ^(ct5p-hightpu|ct6e-standard)-([148])t$ ]] ||
    die "--type must be like ct6e-standard-8t or ct5p-hightpu-4t. For v4 and v5e use --api=tpu."
  [[ $topology ]] || return 0
  local per_host=${BASH_REMATCH[2]} chips
  [[ $topology =~ ^[1-9][0-9]*(x[1-9][0-9]*){1,2}$ ]] || die "--topology must be like 4x4 or 2x2x4."
  chips=$((${topology//x/*}))
  ((chips > per_host && chips % per_host == 0)) ||
    die "--topology=$topology is not several whole hosts of $type. For one host, leave it out."
  size=$((chips / per_host))
}

read_state() {
  local listed running
  group_size=$(rows "$name" name,targetSize \
    compute instance-groups managed list "--zones=$zone") || return
  listed=$(rows "$name" labels.semix,name,status \
    compute instances list "--zones=$zone" --sort-by=name) || return
  read -r -a instances <<<"$(cut -d, -f1 <<<"$listed" | tr '\n' ' ')"
  if [[ $dry_run ]]; then instances=("$name"); fi
  hosts=${#instances[@]}
  running=$(grep -c ',RUNNING$' <<<"$listed" || true)
  if [[ -z $group_size$listed ]]; then
    state=absent
  elif [[ $listed =~ ,(STOP|SUSPEND|TERMINATED) ]]; then
    state=lost
  elif ((running > 0 && running >= ${group_size:-1})); then
    state=ready
  else
    state=waiting
  fi
}

create_machine() {
  local policy flags=(
    "--machine-type=$type" "--labels=semix=$name" --maintenance-policy=TERMINATE
    --image-project=ubuntu-os-accelerator-images
    --image-family=ubuntu-accel-2204-amd64-tpu-v5e-v5p-v6e
    --boot-disk-size=100GB --scopes=cloud-platform
    ${spot:+--provisioning-model=SPOT} ${spot:+--instance-termination-action=STOP} "${extra[@]}"
  )
  if [[ -z $topology ]]; then
    cloud compute instances create "$name" "--zone=$zone" "${flags[@]}"
    return
  fi
  # Those that a failed attempt left may describe another slice.
  [[ $dry_run ]] || delete_blueprint
  cloud compute instance-templates create "$blueprint" "${flags[@]}"
  cloud compute resource-policies create workload-policy "$blueprint" "--region=$region" \
    --type=HIGH_THROUGHPUT "--accelerator-topology=$topology"
  policy=$(cloud compute resource-policies describe "$blueprint" "--region=$region" \
    '--format=value(selfLink)')
  cloud compute instance-groups managed create "$name" "--zone=$zone" "--size=$size" \
    "--template=$blueprint" "--workload-policy=${policy:-POLICY_URL}" \
    --target-size-policy-mode=bulk --default-action-on-vm-failure=do-nothing
}

delete_blueprint() {
  local found
  found=$(rows "$blueprint" name,id compute instance-templates list)
  if [[ $found || $dry_run ]]; then cloud compute instance-templates delete "$blueprint"; fi
  found=$(rows "$blueprint" name,id compute resource-policies list)
  if [[ $found || $dry_run ]]; then
    cloud compute resource-policies delete "$blueprint" "--region=$region"
  fi
}

delete_machine() {
  if [[ $group_size || $dry_run ]]; then
    cloud compute instance-groups managed delete "$name" "--zone=$zone"
  fi
  if [[ -z $group_size && $hosts -gt 0 ]]; then
    cloud compute instances delete "$name" "--zone=$zone"
  fi
  delete_blueprint
}

run_on() {
  local targets=("${instances[@]}")
  local ssh=(gcloud compute ssh "--zone=$zone" ${project:+"--project=$project"} --quiet
    "${ssh_flags[@]}" "--command=$2")
  if [[ $1 != all && -z $dry_run ]]; then targets=("${instances[$1]}"); fi
  if ((${#targets[@]} == 1)); then
    call "${ssh[@]}" "${targets[0]}"
  else
    # Jobs started with & would ignore Ctrl-C.
    printf '%s\n' "${targets[@]}" | call xargs -n 1 -P "${#targets[@]}" "${ssh[@]}"
  fi
}

upload() {
  local instance attempt
  for instance in "${instances[@]}"; do
    # An instance is RUNNING before it accepts ssh.
    for ((attempt = 1; ; attempt++)); do
      if cloud compute scp "$@" "$instance:" "--zone=$zone"; then break; fi
      ((attempt < 6)) || return 1
      sleep "$poll_seconds"
    done
  done
}

download() { cloud compute scp "${instances[0]}:$1" "$2" "--zone=$zone"; }
