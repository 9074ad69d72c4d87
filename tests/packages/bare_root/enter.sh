#!/bin/sh
# Runs a command as `user` in a root. check.sh calls it, in a mount namespace of its own.
# Usage: enter.sh ROOT WORKING_DIRECTORY COMMAND...
set -eu

root=$1
directory=$2
shift 2

mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty \
  /dev/fd /dev/stdin /dev/stdout /dev/stderr "$root/dev"
mkdir -m 1777 "$root/dev/shm"
mkdir "$root/dev/pts"
mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"

chroot --userspec=user:user "$root" env --ignore-environment --chdir="$directory" \
  HOME=/home/user USER=user PATH=/usr/local/bin:/usr/bin:/bin "$@"
