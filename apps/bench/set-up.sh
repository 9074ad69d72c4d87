#!/bin/sh
# Exports the models of compare.py and builds libtorch's side, under BUILD/bench. Run from the root.
set -eu

folder="${1:?usage: $0 BUILD}/bench"
python=$(cmake/set-up-oracle.sh)

# The stamp is written last, so an interrupted export is taken up again.
stamp="$folder/models/complete"
if [ ! -e "$stamp" ] ||
  [ -n "$(find apps/bench/export_models.py tests/parity/silero.py \
    tests/parity/requirements.txt -newer "$stamp")" ]; then
  echo "Exporting the models to $folder/models" >&2
  PYTHONPATH=tests/parity "$python" apps/bench/export_models.py "$folder/models"
  touch "$stamp"
fi

apps/bench/libtorch/build.sh "$folder/libtorch" bench_cases bench_first_result
