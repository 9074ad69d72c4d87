#!/bin/sh
# Exports the benchmark's models and builds libtorch's side, under BUILD/bench. Run from the root.
set -eu

folder="${1:?usage: $0 BUILD}/bench"
python=$(cmake/set-up-oracle.sh)

# The stamp is written last, so an interrupted export is taken up again.
stamp="$folder/models/complete"
if [ ! -e "$stamp" ] ||
  [ -n "$(find apps/bench/export_models.py tests/parity/*.py tests/parity/models/*.py \
    tests/parity/requirements.txt -newer "$stamp")" ]; then
  echo "Exporting the models to $folder/models" >&2
  PYTHONPATH=tests/parity "$python" apps/bench/export_models.py "$folder/models"
  touch "$stamp"
fi

if [ ! -f "$folder/libtorch/build.ninja" ]; then
  torch=$("$python" -c 'import torch; print(torch.__path__[0])')
  cmake -S apps/bench/libtorch -B "$folder/libtorch" -G Ninja -DTORCH_ROOT="$torch"
fi
cmake --build "$folder/libtorch"
