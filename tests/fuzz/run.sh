#!/usr/bin/env bash
# run.sh [SECONDS]: fuzzes the reader under ASan and UBSan, for ten minutes by default.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools/scripts/install-packages.sh clang libclang-rt-14-dev libfmt-dev
declare -r out=build/fuzz
mkdir -p "$out/corpus"
cp tests/compatibility/v2/{died,finished,tree}.phasetrace "$out/corpus"
clang++ -std=c++17 -Iinclude -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  tests/fuzz/reader_fuzzer.cpp -lfmt -o "$out/reader-fuzzer"
"$out/reader-fuzzer" -max_total_time="${1:-600}" -timeout=5 -malloc_limit_mb=64 -artifact_prefix="$out/" "$out/corpus"
