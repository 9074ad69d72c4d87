#!/bin/sh
# The README's first commands, on a machine that has only make and sudo.
set -eux

make demo
make test
