#!/usr/bin/env bash
# Usage: tests/install/from_git.sh PYTHON FOLDER
# Builds the last commit from its git URL, by FetchContent and by pip, unoptimised to save time. Both must print
# the same digest.
set -euo pipefail
python=$1 folder=$2
here=$(cd "$(dirname "$0")" && pwd)
url=file://$(git -C "$here" rev-parse --show-toplevel)
commit=$(git -C "$here" rev-parse HEAD)
export HEXACT_BACKEND=cpu

cmake -S "$here/fetched" -B "$folder/fetched" -G Ninja -DURL="$url" -DTAG="$commit" -DHEXACT_SHAPES=few \
  -DHEXACT_SIMD=OFF -DCMAKE_BUILD_TYPE=None
cmake --build "$folder/fetched" --target first

"$python" -m venv --system-site-packages "$folder/venv"
"$folder/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$folder" "git+$url@$commit" \
  --config-settings cmake.define.HEXACT_SHAPES=few --config-settings cmake.define.HEXACT_SIMD=OFF \
  --config-settings cmake.build-type=None
"$folder/venv/bin/pip" install --quiet "$folder"/hexact-*.whl
"$folder/fetched/first" | tee "$folder/digest"
"$folder/venv/bin/python" "$here/consumers/first.py" | diff "$folder/digest" -
