#!/usr/bin/env bash
# build.sh [CMAKE-OPTION...] [-- TARGET...]
# Installs what the command and the examples need, and builds into build/: everything, or the named targets.
set -euo pipefail
cd "$(dirname "$0")/../.."

declare -a options=()
while (($# > 0)) && [[ $1 != -- ]]; do
  options+=("$1")
  shift
done
(($# == 0)) || shift

tools/scripts/install-packages.sh c++=g++ cmake=cmake ninja=ninja-build libfmt-dev libspdlog-dev libcli11-dev libprotozero-dev \
  libsimdjson-dev zlib1g-dev
[[ -e build/CMakeCache.txt ]] || options+=(-G Ninja)
cmake -S . -B build "${options[@]}" | { grep -F 'phasetrace:' || true; }
cmake --build build --parallel "$(getconf _NPROCESSORS_ONLN)" --target "${@:-all}"
