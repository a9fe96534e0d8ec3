# Sourced by bench/run and .ci/run.

# conda_env FOLDER PACKAGE...: make FOLDER a conda-forge environment that has these packages.
conda_env() {
  local folder=$1 package action=create missing=()
  shift
  for package in "$@"; do
    compgen -G "$folder/conda-meta/$package-[0-9]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install ${missing[*]}" >&2
    return 1
  fi
  if [[ -d $folder/conda-meta ]]; then action=install; fi
  micromamba "$action" -y -q -p "$folder" --override-channels -c conda-forge "${missing[@]}" >&2
}

# conda_rscript FOLDER ARGUMENT...: that environment's Rscript, with its compilers and library only.
# CONDA_R_LIBS names a further library to install into.
conda_rscript() {
  env -u R_LIBS_SITE R_LIBS="${CONDA_R_LIBS:-}" R_LIBS_USER="$1/lib/R/library" \
    micromamba run -p "$1" Rscript "${@:2}"
}
