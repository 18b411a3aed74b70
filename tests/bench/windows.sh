#!/usr/bin/env bash
# Prints what a phase costs under Wine, beside the same program built for Linux.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/support/cases.sh
source tests/toolchains/windows.sh

declare -r kept=$build/toolchains
set_up_windows
declare -ra mingw_clang_linking=(-static -fuse-ld=lld -L"$(mingw_gcc_folder)")
declare -ra flags=(-std=c++17 -O2 -I"$checkout/include" -isystem "$kept/windows-libraries" -DFMT_HEADER_ONLY -pthread
  "$checkout/tests/bench/windows.cpp" -o "$scratch/bench.exe")

# row TITLE LAUNCHER COMPILER...
row() {
  "${@:3}" "${flags[@]}"
  local figures
  figures=$(cd "$scratch" && "$2" ./bench.exe prof && rm -r prof)
  printf '| %s |%s\n' "$1" "$figures"
}

echo '| Build | The floor | Nobody listening | A literal name | A pass on a new function |'
echo '|---|---|---|---|---|'
row 'Linux, g++' env g++-12
row 'Wine, g++' wine "$mingw-g++-posix" -static
row 'Wine, clang' wine mingw_clang "${mingw_clang_linking[@]}"
row "Wine, clang with MSVC's forms" wine mingw_clang "${mingw_clang_linking[@]}" -fms-extensions "-Wno-#warnings" \
  -DPHASETRACE_DETAIL_WITHOUT_GNU
