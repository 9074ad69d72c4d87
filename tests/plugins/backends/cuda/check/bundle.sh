#!/bin/sh
# bundle.sh [ARCHIVE] packs all that run.py needs, with the paths that it has here.
# Run it from the top of the checkout. The other machine needs this one's C library or a newer one.
set -eu

archive=${1:-build/keyrail-gpu-check.tar.gz}
check=tests/plugins/backends/cuda/check
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
top=$work/keyrail-gpu-check
mkdir -p "$top/build/carried"

programs="build/bin/keyrail build/bin/keyrail-conform"
programs="$programs build/tests/bin/test_gpu build/tests/bin/gpu_timer"
# The other vendors' plugins would bring their runtimes.
for manifest in build/lib/keyrail/*.keyrail.json; do
  plugin=$(basename "$manifest" .keyrail.json)
  case $plugin in opencl | rocm) continue ;; esac
  programs="$programs build/lib/keyrail/libkeyrail_$plugin.so"
  cp --parents "$manifest" "$top"
done
cp -P --parents $programs build/lib/libkeyrail*.so* "$top"
cp -r --parents $check tests/parity/*.py tests/parity/models tests/fixtures/pt2 "$top"
# The Python package is links to its sources, and two to the folders that are packed above.
find -L build/python/keyrail \( -name bin -o -name lib \) -prune -o -type f \
  -exec cp -L --parents -t "$top" {} +
cp -P --parents build/python/keyrail/bin build/python/keyrail/lib "$top"

# Every system has the libraries that are left out, and PyTorch may need newer ones than ours.
ldd $programs |
  sed -n 's/^.* => \(\/.*\) (0x.*$/\1/p' | sort -u |
  grep -v -E '/lib(keyrail[a-z_]*|c|m|dl|rt|pthread|gcc_s|stdc\+\+|gomp|z)\.so' |
  while IFS= read -r library; do cp -L "$library" "$top/build/carried"; done

printf '#!/bin/sh\nexec "${PYTHON:-python3}" "$(dirname "$0")/%s/run.py" "$@"\n' $check \
  >"$top/gpu-check"
chmod +x "$top/gpu-check"
tar -I "gzip -1" -cf "$archive" --exclude=__pycache__ -C "$work" keyrail-gpu-check
echo "Wrote $archive ($(du -h "$archive" | cut -f1))."
echo "On the machine with the GPU, unpack it and run keyrail-gpu-check/gpu-check."
