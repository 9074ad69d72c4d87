#!/bin/sh
# Sets up an old PyTorch to write archives with, once, and prints the path of its Python.
set -eu

release="${1:?usage: $0 1.5|1.12}"
folder="${XDG_CACHE_HOME:-$HOME/.cache}/keyrail/pytorch-$release"

create() {
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "error: PyTorch $release needs an old Python: install micromamba, mamba or conda"
    exit 1
  fi
  rm -rf "$folder"
  "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
}

# The stamp is written last, so an interrupted set-up is taken up again.
if [ ! -e "$folder/complete" ]; then
  echo "Setting up PyTorch $release in $folder (a few minutes, once)"
  case "$release" in
    1.12)
      create python=3.10 'pytorch=1.12*=cpu*' 'torchvision=0.13*=cpu*' 'numpy<2' safetensors
      ;;
    1.5)
      create python=3.8 pip
      PIP_ROOT_USER_ACTION=ignore "$folder/bin/python" -m pip install --quiet --no-compile \
        torch==1.5.1 'numpy<1.24' safetensors
      ;;
    *)
      echo "error: the release must be 1.5 or 1.12"
      exit 2
      ;;
  esac
  touch "$folder/complete"
fi >&2

echo "$folder/bin/python"
