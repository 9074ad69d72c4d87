#!/bin/sh
# Installs the Debian or Ubuntu packages that the given goals need and this machine lacks.
# Where it cannot, it prints them and succeeds: they may have been installed some other way.
set -eu

usage() {
  echo "usage: $0 {build|python|test|bench|counting|lint|sanitize|opencl|rocm|packing|bare-root|venv}..." >&2
  exit 2
}

packages_for() {
  case "$1" in
    build)
      echo g++ cmake ninja-build ccache pkg-config python3 libboost-dev nlohmann-json3-dev \
        libvalijson-dev libcli11-dev libhwy-dev zlib1g-dev libminizip-dev libkissfft-dev
      ;;
    python) echo python3-dev python3-venv ;;
    test) echo doctest-dev libboost-context-dev clang abigail-tools ;;
    bench) echo libbenchmark-dev clang ;;
    lint)
      # From version 22, clang-tidy leaves the system's headers alone, which halves its time.
      version=$(apt-cache show clang-tidy-22 >/dev/null 2>&1 && echo -22 || :)
      echo clang-format "clang-tidy$version" "libomp$version-dev" python3-venv
      ;;
    sanitize)
      # The symbolizer, in llvm, is what lets a report or a suppression name a function.
      version=$(apt-cache show clang-22 >/dev/null 2>&1 && echo -22 || :)
      echo "clang$version" "libclang-rt$version-dev" "libomp$version-dev" lld "llvm$version"
      ;;
    opencl) echo ocl-icd-opencl-dev pocl-opencl-icd ;;
    rocm) echo hipcc libamdhip64-dev rocm-device-libs ;;
    counting) echo valgrind ;;
    packing) echo dpkg-dev file git ;;
    bare-root) echo debootstrap debian-archive-keyring git ;;
    venv) echo python3-venv ;;
    *) usage ;;
  esac
}

[ $# -gt 0 ] || usage
needed=
for goal in "$@"; do
  needed="$needed $(packages_for "$goal")"
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This step needs the equivalents of these Debian packages:$needed" >&2
  exit 0
fi

# shellcheck disable=SC2086  # One word per package, here and below.
installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package} ' $needed 2>/dev/null || :)
missing=
for package in $needed; do
  case " $installed" in
    *" installed:$package "*) ;;
    *) missing="$missing $package" ;;
  esac
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" -eq 0 ]; then
  as_root=
elif command -v sudo >/dev/null; then
  as_root=sudo
else
  echo "Packages are missing and there is no sudo. As root, run: apt-get install$missing" >&2
  exit 0
fi

echo "Installing$missing" >&2
# One unreachable source fails the update, though the packages may be in another.
$as_root apt-get update -qq >&2 || :
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=120 $missing >&2
