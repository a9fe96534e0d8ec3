# Sourced by the tools that build outside the checkout. Makes $scratch, which goes on exit, with a
# copy of the sources in $scratch/kernridge, and moves there.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/kernridge"
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -C "$scratch/kernridge" -xf -
cd "$scratch/kernridge"

# new_library NAME: put an empty R library first on the search path.
new_library() {
  mkdir "$scratch/$1"
  export R_LIBS=$scratch/$1${R_LIBS:+:$R_LIBS}
}

# use_makevars LINE...: compile with these settings in place of the user's.
use_makevars() {
  export R_MAKEVARS_USER=$scratch/Makevars
  printf '%s\n' "$@" >"$R_MAKEVARS_USER"
}

# run_r_under COMMAND... -- ARGUMENT...: start the R binary itself, not its shell script, that way.
run_r_under() {
  local command=()
  while [[ $1 != -- ]]; do command+=("$1") && shift; done
  R CMD "${command[@]}" "$(R RHOME)/bin/exec/R" --vanilla --no-echo "${@:2}"
}

new_library dependencies
Rscript -e 'source("tools/helpers.R"); install_missing(requirements(c("Imports", "LinkingTo")))'
