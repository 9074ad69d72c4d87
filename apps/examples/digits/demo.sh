#!/bin/sh
# Shows a handwritten digit and has the model read it. Usage: demo.sh KEYRAIL DIGIT
set -eu

here=$(dirname "$0")
keyrail=$1
sample="$here/samples/$2"
if [ ! -f "$sample.npy" ]; then
  echo "error: there is no sample of \"$2\": choose a digit from 0 to 9" >&2
  exit 2
fi

echo
echo "\$ $keyrail run $here/digits.pt2 $sample.npy --mode logging"
result=$("$keyrail" run "$here/digits.pt2" "$sample.npy" --mode logging)

printf '\nThe input, a handwritten digit of 8 by 8 pixels that the model was not trained on:\n\n'
cat "$sample.txt"
printf '\nThe output, the digit that the model reads and its confidence:\n\n%s\n' "$result"
