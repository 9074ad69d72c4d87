#!/bin/sh
# Sets up the PyTorch that Keyrail is compared with, once, and prints the path of its Python.
set -eu

here=$(dirname "$0")
requirements="$here/../tests/parity/requirements.txt"
oracle="${XDG_CACHE_HOME:-$HOME/.cache}/keyrail/oracle"
python="$oracle/bin/python"

pinned() {
  sed -n "s/^$1==//p" "$requirements"
}

# Preferred because it has a CPU build: on Linux, PyPI's brings gigabytes of CUDA libraries.
create_from_conda_forge() {
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  # The same version as builds the Python package, which the oracle imports.
  version=$(python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
  rm -rf "$oracle"
  "$conda" create --yes --quiet --prefix "$oracle" --override-channels --channel conda-forge \
    "python=$version" pip "pytorch=$(pinned torch)=cpu*" "torchvision=$(pinned torchvision)=cpu*"
}

create_venv() {
  "$here/install-dependencies.sh" venv
  python3 -m venv --clear "$oracle"
}

# The copy of the requirements is written last, so an interrupted set-up is taken up again.
if [ ! -x "$python" ] || ! cmp -s "$requirements" "$oracle/requirements.txt"; then
  echo "Setting up PyTorch $(pinned torch) in $oracle (a few minutes, once)"
  if ! "$python" -m pip --version >/dev/null 2>&1; then
    mkdir -p "$(dirname "$oracle")"
    create_from_conda_forge || create_venv
  fi
  PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --disable-pip-version-check \
    --requirement "$requirements"
  cp "$requirements" "$oracle/requirements.txt"
fi >&2

echo "$python"
