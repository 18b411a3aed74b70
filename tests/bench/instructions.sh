#!/usr/bin/env bash
# Holds the instructions that a recorded phase takes, with its loop. Unlike times, they are the same on every run.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ $(g++ -dumpmachine) != x86_64-* ]]; then
  echo "SKIPPED: the instructions of a phase: the limits are for x86-64"
  exit 0
fi
tools/scripts/install-packages.sh valgrind=valgrind libfmt-dev
declare -r folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
g++ -std=c++17 -O2 -Iinclude -DFMT_HEADER_ONLY tests/bench/instructions.cpp -o "$folder/host" -pthread

status=0
while read -r workload data limit; do
  valgrind --quiet --tool=callgrind --toggle-collect=measured --callgrind-out-file="$folder/counts" \
    "$folder/host" "$workload" "$data" "$folder"
  each=$(awk '$1 == "totals:" { print int($2 / 300000) }' "$folder/counts")
  echo "$workload, $data: $each instructions, of at most $limit"
  ((each > 0 && each <= limit)) || status=1
done <<END
one-name tree 190
one-name timeline 220
300-sites tree 190
300-sites timeline 225
pipeline default 545
END
exit $status
