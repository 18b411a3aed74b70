#!/usr/bin/env bash
# check.sh [TREE]
# Names each #include of the library and the tools that goes against layers.txt, or makes a hot header heavy. Also
# holds what the runtime includes to runtime_includes.txt: whoever audits it must read each of those files.
set -euo pipefail
declare -r here=$(dirname "$(realpath "$0")") found=$(mktemp)
trap 'rm -f "$found"' EXIT
cd "${1:-$here/../..}"
find include tools -name '*.[ch]pp' -print0 -o -name '*.h' -print0 | sort -z |
  xargs -0 awk -v list="$found" -f "$here/check.awk" tests/layers/layers.txt
LC_ALL=C sort "$found" | diff tests/layers/runtime_includes.txt - ||
  { echo "What the runtime includes has changed. If that is meant, change tests/layers/runtime_includes.txt." && false; }
