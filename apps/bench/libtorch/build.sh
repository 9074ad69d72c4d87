#!/bin/sh
# Builds some of libtorch's side in FOLDER, against the oracle's libtorch. Run from the root.
set -eu

folder="${1:?usage: $0 FOLDER TARGET...}"
shift
if [ ! -f "$folder/build.ninja" ]; then
  torch=$("$(cmake/set-up-oracle.sh)" -c 'import torch; print(torch.__path__[0])')
  cmake -S apps/bench/libtorch -B "$folder" -G Ninja -DTORCH_ROOT="$torch"
fi
cmake --build "$folder" --target "$@"
