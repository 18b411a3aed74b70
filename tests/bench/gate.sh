#!/usr/bin/env bash
# gate.sh [blocks|cpu_ns|source_bytes]...
# Plants regressions, and prints how often `diff` finds them and how often it flags no change. Each core is kept busy by
# other compiles meanwhile. It uses the command in build/, or in BUILD_DIR, and makes TRIALS trials of each kind (40).
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/support/cases.sh
export LC_ALL=C

declare -ra all_cases=(blocks cpu_ns source_bytes) compilers=(g++ clang++)
declare -ri trials=${TRIALS:-40}
choose_cases "$@"
tools/scripts/install-packages.sh clang++=clang jq=jq
cd "$scratch"

# For each compiler: tinyc with and without the block counter, and with `simplify` done twice for one function in N.
build_compilers() {
  cp -r "$checkout/examples/compiler" .
  sed -e '/PHASETRACE_PHASE("simplify"/d' -e 's/^function simplify(/function simplify_once(/' -e '/^function remove_dead_code(/i \
    function simplify(const function& before) {\
      PHASETRACE_PHASE("simplify", before.name, before.body.size());\
      if (before.line % ONE_IN == 0) simplify_once(before);\
      return simplify_once(before);\
    }' compiler/optimise.cpp >compiler/planted.cpp
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(trial CXX)
add_subdirectory("$checkout" phasetrace)
link_libraries(phasetrace::core phasetrace::autostart)
function(tinyc name one_in)
  add_library(\${name}-rest STATIC compiler/check.cpp compiler/emit.cpp compiler/main.cpp compiler/parse.cpp)
  add_executable(\${name} compiler/optimise.cpp)
  add_executable(\${name}-planted compiler/planted.cpp)
  target_compile_definitions(\${name}-planted PRIVATE ONE_IN=\${one_in})
  target_link_libraries(\${name} PRIVATE \${name}-rest)
  target_link_libraries(\${name}-planted PRIVATE \${name}-rest)
endfunction()
tinyc(plain 10)
link_libraries(phasetrace::block_counter)
tinyc(counted 100)
END
  local compiler
  for compiler in "${compilers[@]}"; do
    CXX=$compiler cmake -S . -B "$compiler" -G Ninja -DCMAKE_CXX_FLAGS=-O2 >>log
    cmake --build "$compiler" >>log
  done
  {
    grep -v '^fn \(chapter\|book\|shelf\|main\)' compiler/sample.tiny
    seq 1000 | sed 's/.*/fn f&(a, b) { return block(a + &, b); }/'
    echo 'fn main() { return f1(1, 2); }'
  } >input.tiny
}

declare -a busy=()
keep_cores_busy() {
  local core
  for core in $(seq "$jobs"); do
    while [[ ! -e stop ]]; do g++ -std=c++17 -O2 -c "$checkout/tests/bench/containers.cpp" -o "busy-$core.o"; done &
    busy+=($!)
  done
  trap 'touch stop; wait "${busy[@]}"; rm -rf "$scratch"' EXIT
}

# record FOLDER PROGRAM OPTION...
record() { "$command" run -o "$1" "${@:3}" -- "$2" input.tiny output.c 2>>log; }

# compare METRIC: prints 1 or 0 for whether `simplify` is found in planted/, and for whether again/ has anything flagged.
compare() {
  "$command" diff base planted --metric "$1" --json | jq '.phases[] | select(.name == "simplify") |
    (if .verdict == "slower" then 1 else 0 end), .change'
  "$command" diff base again --metric "$1" --json | jq '[.total, .phases[], .subjects[] | .verdict] |
    if any(. == "slower" or . == "faster") then 1 else 0 end'
}

summarise() {
  sort -g -k 2 | awk -v row="$1" '{ found += $1; change[NR] = $2; flagged += $3 }
    END { printf "| %s | %+.1f%% | %d of %d | %d of %d |\n", row, 100 * change[int((NR + 1) / 2)], found, NR, flagged, NR }'
}

trial_blocks() {
  local compiler
  for compiler in "${compilers[@]}"; do
    for _ in $(seq "$trials"); do
      rm -rf base planted again
      record base "$compiler/counted" && record planted "$compiler/counted-planted" && record again "$compiler/counted"
      compare blocks | xargs
    done | summarise "\`blocks\`, one run a side, $compiler"
  done
}

trial_cpu_ns() {
  for _ in $(seq "$trials"); do
    rm -rf base planted again
    for _ in 1 2 3 4 5; do
      record base g++/plain --cpu-time && record planted g++/plain-planted --cpu-time && record again g++/plain --cpu-time
    done
    compare wall | xargs >>wall.txt
    compare cpu_ns | xargs
  done | summarise '`cpu_ns`, five runs a side'
  summarise 'Wall time, of the same runs' <wall.txt
}

# Four files share a header, which then includes <regex>.
trial_source_bytes() {
  local compiler side
  for compiler in "${compilers[@]}"; do
    for _ in 1 2 3; do
      for side in base again planted; do
        rm -rf $side
        printf '#include <%s>\n' string vector "$([[ $side == planted ]] && echo regex || echo string)" >common.h
        echo '#include "common.h"' | tee f{1,2,3,4}.cpp >>log
        "$command" run -o $side --hook all -- sh -c "for file in f?.cpp; do $compiler -c \$file; done" 2>>log
      done
      { "$command" diff base planted --metric source_bytes --fail-above 1 --json 2>>log || true; } | jq '(.headers[0] as $first |
        if .gate == "failed" and ($first.name | endswith("/regex")) and ($first.included_by | endswith("/common.h")) then 1 else 0 end),
        .total.change' | xargs | tr '\n' ' '
      "$command" diff base again --metric source_bytes --json | jq 'if .verdict == "same" and .headers == [] then 0 else 1 end'
    done | summarise "\`source_bytes\`, one build a side, $compiler"
  done
}

cpu_ns_of() {
  rm -rf prof && record prof "$1"
  "$command" report prof --json | jq '.runs[0].cpu_ns'
}

cost_of_blocks() {
  local compiler
  for compiler in "${compilers[@]}"; do
    for _ in $(seq 21); do
      echo "$(cpu_ns_of "$compiler/counted") $(cpu_ns_of "$compiler/plain")"
    done | awk '{ print $1 / $2 }' | sort -g | awk -v name="$compiler" 'NR == 11 { printf "Counting blocks with %s: %.2fx the CPU time\n", name, $1 }'
  done
}

! is_chosen blocks && ! is_chosen cpu_ns || build_compilers
! is_chosen blocks || cost_of_blocks
keep_cores_busy
echo '| Trial | Median change | Found | No change flagged |'
echo '|---|---|---|---|'
for name in "${cases[@]}"; do "trial_$name"; done
