#!/usr/bin/env bash
# hooks.sh [COMPILER...]
# Prints what `run --hook all` adds to a process, and to a build of GoogleTest with its samples; and how much of that build
# the phases explain. It uses the command in build/. Each build runs beside the same one without hooks, on one core each,
# so that both meet the same machine. It fails if their objects differ.
set -euo pipefail
cd "$(dirname "$0")/../.."
export LC_ALL=C

(($# > 0)) || set -- clang++-14 clang++-22 g++
tools/scripts/install-packages.sh googletest jq=jq make=make
declare -r phasetrace=$PWD/build/bin/phasetrace scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# seconds FORMAT COMMAND...: prints the sum of the times that the format names.
seconds() {
  local TIMEFORMAT=$1
  { time "${@:2}" >>log 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}

declare -ri processes=2000
declare -r loop="for n in \$(seq $processes); do /bin/true; done"
for _ in 1 2 3 4 5; do
  echo "$(seconds %R sh -c "$loop") $(seconds %R "$phasetrace" run -o loop --hook all -- sh -c "$loop")"
done | awk -v count=$processes 'NR == 1 || $1 < plain { plain = $1 } NR == 1 || $2 < hooked { hooked = $2 }
  END { printf "A process that no hook concerns: %.2f ms added to %.2f ms\n\n", (hooked - plain) * 1000 / count, plain * 1000 / count }'

echo "| Compiler | Jobs | CPU time without hooks | With | Coverage |"
echo "|---|---|---|---|---|"
for compiler in "$@"; do
  for level in -O0 -O2; do
    rm -rf plain hooked prof
    for side in plain hooked; do
      cmake -S /usr/src/googletest -B $side -Dgtest_build_samples=ON -DCMAKE_CXX_COMPILER="$compiler" \
        -DCMAKE_CXX_FLAGS="$level -g -fdebug-prefix-map=$scratch/$side=." >>log
    done
    seconds '%U %S' make -C plain >plain.seconds &
    seconds '%U %S' "$phasetrace" run -o prof --hook all -- make -C hooked >hooked.seconds
    wait $!
    (cd plain && find . -name '*.cc.o') | xargs -I FILE cmp plain/FILE hooked/FILE
    "$phasetrace" report prof --json | jq -r '"\(.jobs | length) \(.coverage)"' | cat - plain.seconds hooked.seconds | xargs |
      awk -v row="$compiler $level" '{ printf "| `%s` | %d | %.0f s | %.2fx | %.1f%% |\n", row, $1, $3, $4 / $3, 100 * $2 }'
  done
done
