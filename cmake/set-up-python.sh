#!/bin/sh
# Sets up the environment that builds and tests the Python package, once, and prints its Python.
# Given a requirements file, it does so for an environment that holds those instead.
set -eu

here=$(dirname "$0")
requirements="${1:-$here/../sdk/python/requirements.txt}"
key=$( (cat "$requirements" && python3 -VV) | cksum | cut -d' ' -f1)
folder="${XDG_CACHE_HOME:-$HOME/.cache}/keyrail/python-$key"
python="$folder/bin/python"

mkdir -p "$(dirname "$folder")"
(
  flock 9
  if [ ! -x "$python" ] || [ ! -f "$folder/complete" ]; then
    echo "Setting up the Python packages of $requirements in $folder"
    python3 -m venv --clear "$folder"
    "$python" -m pip install --quiet --disable-pip-version-check --requirement "$requirements"
    touch "$folder/complete"
  fi
) >&2 9>"$folder.lock"

echo "$python"
