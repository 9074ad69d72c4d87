#!/bin/sh
# Runs fuzz targets, all by default, each for so many seconds of processor time, one on each core.
# What they have learnt stays in the user's cache, so runs add up. Fails if any has a finding.
set -eu

if [ $# -lt 2 ]; then
  echo "usage: $0 FUZZER SECONDS [TARGET...]" >&2
  exit 2
fi
fuzzer=$1
seconds=$2
shift 2
# shellcheck disable=SC2046  # One word per target.
[ $# -gt 0 ] || set -- $("$fuzzer")

if [ $# -gt 1 ]; then
  printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" "$0" "$fuzzer" "$seconds" || exit 1
  exit 0
fi

target=$1
folder="${XDG_CACHE_HOME:-$HOME/.cache}/keyrail/fuzz/$target"
"$fuzzer" "$target" --seed "$folder"
mkdir -p "$folder/corpus" "$folder/findings"
# The fuzzer ends in good order at the soft limit. Scripts may print, so their output is dropped.
# shellcheck disable=SC3045  # Debian's sh has these options.
if (ulimit -S -t "$seconds" && exec "$fuzzer" "$target" -rss_limit_mb=1024 -close_fd_mask=1 \
  -dict="$folder/dictionary" -artifact_prefix="$folder/findings/" -print_final_stats=1 \
  -print_funcs=0 "$folder/corpus" "$folder/seeds") 2>"$folder/log"; then
  awk -v target="$target" '
    $3 == "cov:" { edges = $4 }
    /^stat::number_of_executed_units/ { inputs = $2 }
    END { print target ": " inputs " inputs, " edges " edges, no finding" }' "$folder/log"
else
  echo "$target: a finding. The report is in $folder/log"
  grep -a -E 'FINDING|SUMMARY|Test unit written' "$folder/log" || :
  exit 1
fi
