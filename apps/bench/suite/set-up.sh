#!/bin/sh
# Exports the suite's models, once, and builds the peers' hosts under BUILD/bench. Run from the root.
# ONNXRUNTIME_ROOT names an ONNX Runtime to use in place of conda-forge's.
set -eu

folder="${1:?usage: $0 BUILD}/bench"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/keyrail/bench"
requirements=apps/bench/suite/requirements.txt
python=$(cmake/set-up-oracle.sh)

# The copy of the requirements is written last, so an interrupted set-up is taken up again.
if ! cmp -s "$requirements" "$cache/exporter/requirements.txt"; then
  echo "Setting up the ONNX exporter in $cache/exporter" >&2
  rm -rf "$cache/exporter"
  PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --disable-pip-version-check \
    --no-deps --target "$cache/exporter" --requirement "$requirements"
  cp "$requirements" "$cache/exporter"
fi
PYTHONPATH="apps/bench:tests/parity:$cache/exporter" "$python" -m suite.export

apps/bench/libtorch/build.sh "$folder/libtorch" bench_model

onnxruntime="${ONNXRUNTIME_ROOT:-$cache/onnxruntime}"
if [ -z "${ONNXRUNTIME_ROOT:-}" ] && [ ! -e "$onnxruntime/complete" ]; then
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "ONNX Runtime is left out. Install micromamba, mamba or conda to fetch it, or set" \
      "ONNXRUNTIME_ROOT to an unpacked release." >&2
    exit 0
  fi
  echo "Setting up ONNX Runtime in $onnxruntime" >&2
  rm -rf "$onnxruntime"
  "$conda" create --yes --quiet --prefix "$onnxruntime" --override-channels --channel conda-forge \
    'onnxruntime-cpp=*=*cpu' >&2
  touch "$onnxruntime/complete"
fi
cmake -S apps/bench/onnxruntime -B "$folder/onnxruntime" -G Ninja \
  -DONNXRUNTIME_ROOT="$onnxruntime" >/dev/null
cmake --build "$folder/onnxruntime"
