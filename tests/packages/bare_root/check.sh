#!/bin/sh
# Runs each STEP, a script of this folder, as an ordinary user of a fresh, bare Debian 12. It sees a
# clone of the present commit, and the packages in build/packages. Usage: check.sh STEP...
set -eu

here=$(realpath "$(dirname "$0")")
checkout=$(realpath "$here/../../..")
folder=$(realpath --canonicalize-missing "${XDG_CACHE_HOME:-$HOME/.cache}/keyrail/bare-root")
bootstrapped="$folder/private/debian-12"
root="$folder/private/root"
clone="/home/user/my projects/keyrail"

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# What the command mounts is seen nowhere else, and goes when it ends, as do its processes.
in_namespace() {
  as_root unshare --mount --propagation private --pid --fork --kill-child --mount-proc "$@"
}

remove() {
  mounts=$(findmnt --list --noheadings --output TARGET)
  case "$mounts" in
    *"$1"*) echo "error: something is mounted in $1; unmount it first" >&2 && exit 1 ;;
  esac
  as_root rm -rf --one-file-system "$1"
}

write() {
  as_root tee "$root$1" >/dev/null
}

# With no mirror of Debian's on this machine, debootstrap picks its own.
bootstrap() {
  echo "Setting up Debian 12 in $bootstrapped (a few minutes, once)"
  # shellcheck disable=SC2016  # The variable is apt's.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
  remove "$bootstrapped.partial"
  in_namespace debootstrap --variant=minbase --include=sudo,make,ca-certificates bookworm \
    "$bootstrapped.partial" ${mirror:+"$mirror"} >"$folder/debootstrap.log" ||
    { tail "$folder/debootstrap.log" >&2 && exit 1; }
  as_root mv "$bootstrapped.partial" "$bootstrapped"
}

# How this machine reaches Debian's packages and Python's, and nothing else of its settings.
copy_network_settings() {
  as_root cp /etc/resolv.conf "$root/etc"
  printf '127.0.0.1 localhost %s\n' "$(uname -n)" | cat /etc/hosts - | write /etc/hosts
  apt-config dump Acquire | grep -iE 'Proxy|Check-(Date|Valid-Until)' | write /etc/apt/apt.conf
  {
    echo '[global]'
    python3 -m pip config list 2>/dev/null |
      sed -nE "s/^[^.]+\.((extra-)?index-url|trusted-host|proxy)='(.*)'$/\1 = \3/p" |
      awk '!seen[$1]++'
  } | write /etc/pip.conf
  if [ -d /usr/local/share/ca-certificates ]; then
    as_root cp -RL /usr/local/share/ca-certificates "$root/usr/local/share"
    as_root chroot "$root" update-ca-certificates >/dev/null
  fi
}

add_user_and_clone() {
  as_root chroot "$root" useradd --create-home user
  echo 'user ALL=(ALL) NOPASSWD: ALL' | write /etc/sudoers.d/user
  rm -rf "$folder/clone"
  git clone --quiet --no-hardlinks "$checkout" "$folder/clone"
  as_root mkdir "$root$(dirname "$clone")"
  as_root mv "$folder/clone" "$root$clone"
  if [ -d "$checkout/build/packages" ]; then
    as_root cp -R "$checkout/build/packages" "$root/home/user/packages"
  fi
  as_root chroot "$root" chown -R user: /home/user
}

for step; do
  [ -f "$here/from-$step.sh" ] || set --
done
if [ $# -eq 0 ]; then
  echo "usage: $0 {packages|source}..." >&2
  exit 2
fi

mkdir -p "$folder"
exec 9>"$folder/lock"
flock 9
# Only root may enter, since the user of a root below needs no password for sudo.
as_root install -d -m 700 "$folder/private"
as_root test -d "$bootstrapped" || bootstrap

for step; do
  echo "== From $step, in $root"
  remove "$root"
  as_root cp -a "$bootstrapped" "$root"
  copy_network_settings
  add_user_and_clone
  in_namespace "$here/enter.sh" "$root" "$clone" "tests/packages/bare_root/from-$step.sh"
  remove "$root"
done
