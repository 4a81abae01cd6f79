#!/usr/bin/env bash
# Runs on each worker, where setup.sh puts it. gcloud repeats a command whose connection broke,
# so every verb may come twice, even while the first is at work.
set -euo pipefail

root=$HOME/.semix-launch
archive=$HOME/semix-checkout.tar
mkdir -p "$root"
cd "$root"

say() { printf '%s: %s\n' "$HOSTNAME" "$*"; }

die() {
  say "$*" >&2
  exit 1
}

# A live run holds the lock on `alive`. Unlike a process id, that cannot outlast a reboot.
run_state() {
  if [[ ! -e token ]]; then
    echo idle
  elif [[ ! -s status ]] && ! flock -n alive true; then
    echo running
  elif [[ -s status ]]; then
    echo "exit $(<status)"
  else
    echo vanished
  fi
}

# Relative folders start at home, since install replaces the checkout.
locate() {
  case $1 in
    gs://* | /*) workdir=$1 ;;
    *) workdir=$HOME/${1#\~/} ;;
  esac
}

# install [ALL] With any argument, it adds what the augmenters and TreeMix need.
verb_install() {
  if cmp -s "$archive" installed.tar && [[ -z ${1-} || -e has-all ]]; then
    say "set up already"
    return
  fi
  [[ $(run_state) != running ]] || die "A run is using the old code. Wait, or use stop.sh."
  rm -rf installed.tar code
  mkdir code
  tar -x -f "$archive" -C code
  # The images' own Python is too old for JAX, and uv fetches a newer one.
  PATH=$PATH:$root/uv
  if ! command -v uv >/dev/null; then
    curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL=$root/uv sh
  fi
  uv venv --quiet --allow-existing --python 3.12 venv
  uv pip install --quiet --python venv/bin/python --reinstall-package semix-jax './code[tpu]'
  if [[ ${1-} && ! -e has-all ]]; then
    sudo apt-get -qq update
    sudo apt-get -qq install wordnet-base
    uv pip install --quiet --python venv/bin/python --torch-backend cpu './code[tpu,all]' pip
    venv/bin/python -m spacy download en_core_web_sm
    touch has-all
  fi
  cp "$archive" installed.tar
  say "set up"
}

# start TOKEN WORKDIR ARGUMENT... The token tells gcloud's retry from a new request.
verb_start() {
  [[ -e installed.tar ]] || die "Nothing is installed. Run setup.sh."
  locate "$2"
  local command=("$root/venv/bin/python" -m semix_jax.main "--workdir=$workdir" "${@:3}")
  if [[ $3 == sweep ]]; then command=("${command[0]}" -m semix_jax "${@:3}" "--workdir=$workdir"); fi
  if [[ $(run_state) == running ]]; then
    printf '%s\0' "${command[@]}" | cmp -s - arguments ||
      die "Another command is running. Wait, or use stop.sh."
    echo "$1" >token
    say "running already"
  elif [[ -e token && $(<token) == "$1" ]]; then
    say "started already"
  else
    printf '%s\0' "${command[@]}" >arguments
    rm -f token status alive
    if [[ -e log ]]; then mv log log.previous; fi
    touch log
    exec 8>alive
    flock 8
    cd code
    # The trap lets the shell outlive a SIGTERM and record how the program ended.
    # shellcheck disable=SC2016
    PYTHONUNBUFFERED=1 setsid nohup bash -c 'trap : TERM; "$@"; echo $? >../status' semix \
      "${command[@]}" </dev/null >../log 2>&1 9>&- &
    echo $! >../pid
    echo "$1" >../token
    say started
  fi
}

verb_status() { say "$(run_state)"; }

verb_stop() {
  if [[ $(run_state) == running ]]; then
    kill -TERM -- "-$(<pid)"
    flock -w 300 alive true || die "The run has not ended 300 s after SIGTERM. See logs.sh."
  fi
  verb_status
}

# logs LINES FOLLOW
verb_logs() {
  [[ -e log ]] || die "Nothing has run here. Use run.sh."
  local follow=()
  if [[ $2 && $(run_state) == running ]]; then follow=(-f -s 0.2 "--pid=$(<pid)"); fi
  flock -u 9
  tail -n "$1" "${follow[@]}" log | sed -u "s/^/$HOSTNAME: /"
  flock 9
  verb_status
}

verb_pack() {
  locate "$1"
  [[ -d $workdir ]] || die "There is no folder $workdir. Give the --workdir of the run."
  # Status 1 means that a live run changed a file meanwhile.
  tar -c -f results.tar -C "$workdir" . || (($? == 1))
}

exec 9>turn
flock 9
"verb_$1" "${@:2}"
