#!/usr/bin/env bash
# Builds and runs the benchmarks, which takes about ten minutes and 2 GB in TMPDIR.
# Arguments go to Google Benchmark: --benchmark_filter='floor|tree' runs a few rows, and =-clang all but the slowest.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools/scripts/install-packages.sh libbenchmark-dev libboost-dev clang-14 llvm-14-dev libgoogle-perftools-dev perf=linux-perf \
  valgrind=valgrind
tools/scripts/build.sh -DPHASETRACE_BUILD_BENCHMARKS=ON -- phasetrace-bench phasetrace-bench-requests
CPUPROFILE_FREQUENCY=1000 build/bin/phasetrace-bench "$@"
(($# > 0)) || { build/bin/phasetrace-bench-requests && tests/bench/compile_cost.sh; }
