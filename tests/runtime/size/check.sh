#!/usr/bin/env bash
# Holds what the autostart headers cost a program: the size of their code, and no library but the standard ones.
set -euo pipefail
cd "$(dirname "$0")/../../.."
source tests/support/cases.sh

if ! command -v g++ >/dev/null; then
  echo "SKIPPED: the size of the autostart headers: g++ is not installed"
  exit 0
fi

# check_header NAME LIMIT-IN-KB
check_header() {
  echo "#include <phasetrace/$1.hpp>" >start.cpp
  g++ -std=c++17 -O2 -I"$checkout/include" -MD -MF headers.txt -c start.cpp -o start.o
  local -ri bytes=$(size start.o | awk 'NR == 2 { print $1 }')
  if [[ $(g++ -dumpmachine) != x86_64-* ]]; then
    echo "SKIPPED: the size of the autostart headers: the limits are for x86-64"
  elif ((bytes > $2 * 1000)); then
    fail "$1.hpp has $bytes bytes of code, and may have $2 KB"
  fi

  grep -F "phasetrace/$1.hpp" headers.txt
  ! grep -E '/(fmt|spdlog)/' headers.txt || fail "$1.hpp includes fmt or spdlog"
  ! nm --undefined-only --demangle start.o | grep -E 'operator new|__cxa_throw' || fail "$1.hpp may throw"
  g++ -std=c++17 -I"$checkout/include" "$checkout/tests/packaging/project/main.cpp" start.o -pthread -ldl -o app
  PHASETRACE_DIR=prof ./app
  grep -l inline prof/*.phasetrace || fail "a program with $1.hpp did not record its phases"
}

case_autostart() { check_header autostart 220; }
case_autostart_recording() { check_header autostart_recording 130; }

declare -ra all_cases=(autostart autostart_recording)
choose_cases "$@"
run_cases
