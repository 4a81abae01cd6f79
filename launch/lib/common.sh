# shellcheck shell=bash
# Options, messages and dry runs, for every script. Keep to bash 3.2, which macOS ships.

# No `set -u`: before bash 4.4 it takes an empty array for an unset one.
set -eo pipefail
exec 3>&1 # A dry run prints here, even from inside $(...).

here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
name='' workdir='' dry_run='' shared_help='' extra=() program=()

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

need() {
  [[ $dry_run ]] || command -v "$1" >/dev/null || die "$1 is not on PATH. $2"
}

# Prints its arguments as one line of ASCII that bash reads back as the same words.
quote() {
  local LC_ALL=C word line='' escaped="'\\''"
  for word; do
    case $word in
      *[![:print:]]*) printf -v word %q "$word" ;;
      '' | *[!A-Za-z0-9_@%+=:,./-]*) word=\'${word//\'/$escaped}\' ;;
    esac
    line+=" $word"
  done
  printf '%s\n' "${line# }"
}

call() {
  if [[ $dry_run ]]; then quote "$@" >&3; else "$@" 3>&-; fi
}

# The comment at the top of the script is its help.
usage() {
  sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0"
  printf '%s\n' "$shared_help" \
    '  --dry-run          Print the commands and run none.' \
    '  --help             Print this text.'
}

# parse ACCEPTED "$@" stores each option in the variable of its name. In ACCEPTED, `spot` is a
# switch, `zone=` takes a value, `NAME` allows a name and `--` allows the program's arguments.
parse() {
  local accepted=" $1 dry-run " given=' ' word key value
  shift
  while (($#)); do
    word=$1
    shift
    key=${word%%=*}
    key=${key#--}
    if [[ $word == --help || $word == -h ]]; then
      usage
      exit 0
    elif [[ $word == -- && $accepted == *' -- '* ]]; then
      program=("$@")
      return
    elif [[ $word != -* && -z $name && $accepted == *' NAME '* ]]; then
      name=$word
    elif [[ $word == --[a-z]* && $accepted == *" ${word#--} "* && $word != *[=\ ]* ]]; then
      printf -v "${key//-/_}" yes
    elif [[ $word == --* && $accepted == *" $key= "* && $key != *' '* ]]; then
      value=''
      if [[ $word == *=* ]]; then
        value=${word#*=}
      elif [[ $# -gt 0 && $1 != --* ]]; then
        value=$1
        shift
      fi
      [[ $value ]] || die "--$key needs a value. Write --$key=VALUE."
      [[ $given != *" $key "* ]] || die "--$key is given twice. Keep one."
      if [[ $key == extra ]]; then
        extra+=("$value")
      else
        given+="$key "
        printf -v "${key//-/_}" %s "$value"
      fi
    elif [[ $word == --config* && $accepted == *' -- '* ]]; then
      die "$(quote "$word") is for the program. Put it after a lone --."
    else
      die "Unexpected argument $(quote "$word"). See --help."
    fi
  done
}

check_count() {
  [[ $2 =~ ^(0|[1-9][0-9]{0,5})$ && $2 -ge $3 ]] || die "$1 must be a whole number, $3 or more."
}

check_workdir() {
  case $workdir in
    '') die "--workdir is missing. Name a folder or gs://BUCKET/FOLDER." ;;
    gs://[a-z0-9]*) ;;
    *://*) die "--workdir must be a folder or gs://BUCKET/FOLDER." ;;
  esac
}

is_sweep() { [[ ${program[0]} == sweep ]]; }

check_program() {
  local word config=''
  if is_sweep; then
    config=yes
    [[ $workdir != gs://* ]] || die "A sweep writes to local folders. Give one to run.sh or slurm.sh."
  fi
  for word in "${program[@]}"; do
    case $word in
      --workdir | --workdir=*) die "--workdir is an option of this script. Put it before the --." ;;
      --config | --config=*) config=yes ;;
    esac
  done
  [[ $config ]] || die "The program has no config. End the command with: -- --config=NAME_OR_FILE"
  check_workdir
}

# Writes the checkout as it is on disk to the tar file $1, less what git ignores.
pack_checkout() (
  cd "$here/.."
  [[ -e .git ]] || die "$PWD is not a git checkout. Run git init there."
  [[ $dry_run ]] || git ls-files -z --cached --others --exclude-standard |
    while IFS= read -r -d '' file; do
      if [[ -e $file ]]; then printf './%s\0' "$file"; fi
    done | COPYFILE_DISABLE=1 tar -c -f "$1" --null -T -
)
