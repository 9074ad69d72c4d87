#!/bin/sh
# Sets up the environment that builds and tests the Python package, once, and prints its Python.
set -eu

here=$(dirname "$0")
requirements="$here/../sdk/python/requirements.txt"
key=$( (cat "$requirements" && python3 -VV) | cksum | cut -d' ' -f1)
folder="${XDG_CACHE_HOME:-$HOME/.cache}/keyrail/python-$key"
python="$folder/bin/python"

mkdir -p "$(dirname "$folder")"
(
  flock 9
  if [ ! -x "$python" ] || [ ! -f "$folder/complete" ]; then
    echo "Setting up nanobind, NumPy and pytest in $folder"
    python3 -m venv --clear "$folder"
    "$python" -m pip install --quiet --disable-pip-version-check --requirement "$requirements"
    touch "$folder/complete"
  fi
) >&2 9>"$folder.lock"

echo "$python"
