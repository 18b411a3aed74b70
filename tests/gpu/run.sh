#!/usr/bin/env bash
# run.sh [--no-build] [CHECK...]
# Builds the command and kernels.cu, and checks the back ends cupti, nsys and ncu by value on a GPU. It downloads
# nothing, and gives up before ten minutes have passed. With no GPU it only builds.
#
# --no-build uses what an earlier run left in bin, lib/phasetrace and gpu under build/, perhaps on another machine.
# nsys and ncu are looked for under NSIGHT_DIR, or else build/oracles/nsight, and then on PATH.
set -euo pipefail
cd "$(dirname "$0")/../.."
JOBS=1 # One tool at a time may use a GPU's counters.
source tests/support/cases.sh

declare -i builds=1
[[ ${1:-} != --no-build ]] || { builds=0 && shift; }
declare -ra all_cases=(cupti cupti_graph cupti_session cupti_fork nsys ncu ncu_filter ncu_threads)
choose_cases "$@"
declare -r program=$build/gpu/kernels nsight=$(realpath -m "${NSIGHT_DIR:-$build/oracles/nsight}")

# in_time COMMAND...
in_time() {
  ((SECONDS < 570)) || fail "the time is up"
  timeout --kill-after 10 $((570 - SECONDS)) "$@"
}

nothing_ran() {
  echo "SKIPPED: the checks on a GPU: $1"
  echo "Nothing ran on a GPU."
  exit 0
}

build_all() {
  [[ -e $build/CMakeCache.txt ]] || cmake -S . -B "$build" -G Ninja >"$scratch/cmake.log" || fail "$(<"$scratch/cmake.log")"
  in_time cmake --build "$build" --parallel "$(getconf _NPROCESSORS_ONLN)" --target phasetrace-cli
  local -r nvcc=$(PATH=${CUDA_HOME:-/usr/local/cuda}/bin:$PATH command -v nvcc)
  [[ -n $nvcc ]] || nothing_ran "there is no nvcc"
  mkdir -p "$build/gpu"
  in_time "$nvcc" -std=c++17 -arch=all-major -Iinclude -c tests/gpu/kernels.cu -o "$build/gpu/kernels.o"
  in_time c++ -std=c++17 -Iinclude -DFMT_HEADER_ONLY -include phasetrace/autostart.hpp -c tests/gpu/session.cpp \
    -o "$build/gpu/session.o"
  in_time "$nvcc" -arch=all-major "$build"/gpu/{kernels,session}.o -o "$program"
  # For a machine that lacks them.
  ldd "$command" | awk '/lib(fmt|simdjson)/ { print $3 }' | xargs -r cp -t "$build/gpu"
  echo "Built $program"
}

# about WHAT NANOSECONDS MILLISECONDS: a kernel waits for the device's clock, so it cannot be shorter. The upper bound
# is only for a wrong unit or clock.
about() { ((${2:-0} >= $3 * 950000 && ${2:-0} <= $3 * 50000000)) || fail "$1 took ${2:-no} ns, not about $3 ms"; }

# tally: counts the names on its input, as "measured=2 tuned=3".
tally() { sort | uniq -c | awk '{ print $2 "=" $1 }' | xargs; }

# CUPTI.

# under_cupti ARGUMENT...
under_cupti() { in_time "$command" run -o prof --backend cupti --sample -- "$program" "$@"; }

# check_recording FOLDER 'KERNEL=COUNT...' PATH=MILLISECONDS...: it has these kernels, in these phases, and lost none.
check_recording() {
  "$command" export --format csv -o rows.csv "$1"
  "$command" export --format folded --no-samples -o stacks.txt "$1"
  same "the kernels" "$(awk -F, '$7 == "phase" && /device_id/ { for (i = 0; i < $10; ++i) print $8 }' rows.csv | tally)" "$2"
  ! grep -E 'lost_kernels|kernel_tracing_errors|captures/failed' rows.csv || fail "something was lost"
  local each
  for each in "${@:3}"; do
    about "${each%=*}" "$(awk -v path="${each%=*}" '$1 == path { print $2 }' stacks.txt)" "${each#*=}"
  done
}

case_cupti() {
  local -ri before=$(date +%s%N)
  under_cupti phases
  local -ri elapsed_us=$((($(date +%s%N) - before) / 1000))
  check_recording prof "measured=2 tuned=4" "tune;tuned=6" "tune;measure;measured=10" "again;tuned=2"

  "$command" export --format proton -o tree.hatchet prof
  grep -E "\"0\":\{\"arch\":\"$arch\",\"bus_width\":[1-9][^}]*\"memory_clock_rate\":[1-9][^}]*\"num_sms\":$multiprocessors\}" \
    tree.hatchet || fail "the table of devices is $(tail -n 1 tree.hatchet)"

  # The timeline starts with the process, so this holds only if CUPTI's clock was converted.
  "$command" export --format chrome -o trace.json prof
  same "the number of kernels inside the run" "$(grep -F launched_in trace.json | sed 's/.*"ts":\([-0-9.]*\).*/\1/' |
    awk -v end="$elapsed_us" '$1 > 0 && $1 < end' | wc -l)" 6
}

case_cupti_graph() {
  under_cupti graph
  check_recording prof "replayed=6" "graph;replayed=6"
}

case_cupti_session() {
  under_cupti session own
  check_recording own "held=1 tuned=3" "tune;tuned=6" "tune;held=20"
}

case_cupti_fork() {
  under_cupti fork
  check_recording prof "held=1 tuned=3" "tune;tuned=6" "tune;held=20"
}

# Nsight.

# find_tool NAME: sets `tool` to its path.
find_tool() {
  local -a where=()
  [[ ! -d $nsight ]] || where=(--install-dir "$nsight")
  local -r verdict=$(in_time "$command" backends "${where[@]}" | grep "^$1 ")
  [[ $verdict =~ ^$1\ +usable.*\((/.*)\)$ ]] || fail "$verdict"
  tool=${BASH_REMATCH[1]}
}

# under_tool NAME MODE OPTION...
under_tool() {
  find_tool "$1"
  in_time "$command" run -o prof --backend "$1" --install-dir "$(dirname "$tool")" "${@:3}" -- "$program" "$2"
}

# nsys_rows REPORT TABLE: prints the name, the count and the nanoseconds of each row.
nsys_rows() {
  in_time "$tool" stats --quiet --force-export=true --report "$2" --format csv "$1" |
    awk -F, '$3 ~ /^[0-9]+$/ { gsub(/"|\(\)/, ""); print $NF, $3, $2 }' | sort
}

# nsys_counts REPORT TABLE
nsys_counts() { nsys_rows "$@" | awk '{ print $1 "=" $2 }' | xargs; }

case_nsys() {
  under_tool nsys phases --backend-args --resolve-symbols=false --region-args "--sample=none --cpuctxsw=none"
  same "the number of reports" "$(ls prof/*.nsys-rep | wc -l)" 2
  same "the first ranges" "$(nsys_counts prof/*-1-tune.nsys-rep nvtx_sum)" "phasetrace:measure=1 phasetrace:tune=1"
  same "the first kernels" "$(nsys_counts prof/*-1-tune.nsys-rep cuda_gpu_kern_sum)" "measured=2 tuned=3"
  same "the second kernels" "$(nsys_counts prof/*-2-again.nsys-rep cuda_gpu_kern_sum)" "tuned=1"
  about measured "$(nsys_rows prof/*-1-tune.nsys-rep cuda_gpu_kern_sum | awk '$1 == "measured" { print $3 }')" 10
}

# ncu_kernels REPORT: those with the 32 threads that kernels.cu asks for.
ncu_kernels() {
  in_time "$tool" --import "$1" --csv --page raw --metrics launch__block_size |
    awk -F '","' '$1 == "\"ID" { for (i = 1; i <= NF; ++i) if ($i == "Kernel Name") name = i } $NF == "32\"" { print $name }' |
    sed 's/(.*//' | tally
}

case_ncu() {
  under_tool ncu phases --backend-args "--section LaunchStats"
  same "the first kernels" "$(ncu_kernels prof/*-1-tune.ncu-rep)" "measured=2 tuned=3"
  same "the second kernels" "$(ncu_kernels prof/*-2-again.ncu-rep)" "tuned=1"
  same "all kernels" "$(ncu_kernels prof/ncu-????????.ncu-rep)" "measured=2 tuned=4"
}

# A kernel in a range of that name comes first, outside the profiled phases. It must not use up the count.
case_ncu_filter() {
  under_tool ncu phases --backend-args "--section LaunchStats --nvtx-include phasetrace@measure/ --launch-count 2"
  same "the first kernels" "$(ncu_kernels prof/*-1-tune.ncu-rep)" "measured=2"
  same "all kernels" "$(ncu_kernels prof/ncu-????????.ncu-rep)" "measured=2"
}

case_ncu_threads() {
  under_tool ncu threads --backend-args "--section LaunchStats"
  same "the kernels" "$(ncu_kernels prof/*-1-first.ncu-rep)" "overlapped=3"
  same "all kernels" "$(ncu_kernels prof/ncu-????????.ncu-rep)" "overlapped=3"
}

((!builds)) || build_all
[[ -x $program && -x $command ]] || fail "there is no $program, or no $command"
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$build/gpu

declare device tool arch multiprocessors name
if ! device=$(in_time "$program" probe 2>&1); then
  [[ ! -e /dev/nvidiactl ]] || fail "there is a driver, but: $device"
  nothing_ran "there is no GPU"
fi
read -r arch multiprocessors name <<<"$device"
echo "On $name, of compute capability $arch"
run_cases
