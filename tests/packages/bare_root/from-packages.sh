#!/bin/sh
# Each kind of package, on a machine that has no compiler and none of the -dev packages.
set -eux

digits=$PWD/apps/examples/digits
reads_seven() {
  "$1" run "$digits/digits.pt2" "$digits/samples/7.npy" | grep -F 'digit: tensor([7])'
}
install() {
  sudo DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}
clone=$PWD
cd "$HOME"

mkdir 'an archive'
tar -xf packages/keyrail-[0-9]*.tar.gz -C 'an archive' --strip-components=1
reads_seven 'an archive/bin/keyrail'

sudo apt-get update -qq
install python3-venv
python3 -m venv 'a wheel'
'a wheel/bin/pip' install --quiet packages/*.whl
reads_seven 'a wheel/bin/keyrail'

if 'a wheel/bin/pip' install "$clone" >pip.log 2>&1; then
  exit 1
fi
grep -F 'sudo apt-get install g++' pip.log

install ./packages/*.deb
reads_seven keyrail
keyrail devices
if ldd /usr/lib/keyrail/*.so | grep 'not found'; then
  exit 1
fi
