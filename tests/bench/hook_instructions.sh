#!/usr/bin/env bash
# hook_instructions.sh [COMPILER...]
# Prints the instructions that `run --hook all` adds to one compile, counted by cachegrind in all of its processes.
# It uses the command in build/, and takes about a minute for each compiler.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/support/cases.sh
export LC_ALL=C

(($# > 0)) || set -- clang++-14 clang++-19 clang++-22 g++
tools/scripts/install-packages.sh googletest jq=jq valgrind=valgrind
declare -r gtest=/usr/src/googletest/googletest
cd "$scratch"
seq 1500 | sed 's/.*/int f&(int a) { return a + &; }/' >one_line_functions.cpp

# count NAME LAUNCHER...: runs `compile`, and leaves its counts in the files NAME.*.
count() {
  "${@:2}" valgrind --quiet --tool=cachegrind --cache-sim=no --trace-children=yes --cachegrind-out-file="$1.%p" \
    "${compile[@]}" -o "$1-object.o" 2>"$1-log" || fail "$(<"$1-log")"
}
total() { awk '$1 == "summary:" { sum += $2 } END { printf "%.0f\n", sum }' "$1".*; }

# cell COMPILER LEVEL FILE
cell() {
  local -ra compile=("$1" "$2" -I"$gtest/include" -I"$gtest" -c "$3")
  rm -rf plain.* hooked.* prof
  count plain &
  count hooked "$command" run -o prof --hook all --
  wait $!
  cmp plain-object.o hooked-object.o
  "$command" report prof --json >report.json 2>>log
  holds report.json '.build.front_end_ns > 0 and .build.back_end_ns > 0'
  awk -v plain="$(total plain)" -v hooked="$(total hooked)" \
    'BEGIN { printf " %.1f%% of %.0f M |", 100 * (hooked / plain - 1), plain / 1e6 }'
}

echo '| Compiler | `sample1_unittest.cc`, `-O2` | `gtest-printers.cc`, `-O0` | 1,500 one-line functions, `-O0` |'
echo '|---|---|---|---|'
for compiler in "$@"; do
  printf '| `%s` |' "$compiler"
  cell "$compiler" -O2 "$gtest/samples/sample1_unittest.cc"
  cell "$compiler" -O0 "$gtest/src/gtest-printers.cc"
  cell "$compiler" -O0 one_line_functions.cpp
  echo
done
