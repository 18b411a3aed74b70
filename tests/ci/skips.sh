#!/usr/bin/env bash
# The gate in .ci/run fails for a check that a passing test skipped, unless the machine cannot do that check.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/support/cases.sh

# passes FOLDER WHAT: whether the gate lets a test in that build folder skip it.
passes() {
  mkdir -p "$1"
  echo "SKIPPED: $2" >"$1/printed.txt"
  echo 'add_test(suite cat printed.txt)' >"$1/CTestTestfile.cmake"
  "$checkout/tests/support/ctest.sh" "$1" >output.txt || fail "ctest did not pass"
  "$checkout/.ci/check-skips" <output.txt >copy.txt 2>errors.txt
}

case_missing_tool() {
  ! passes build "promtool is not installed" || fail "a missing tool passed"
  grep -F "promtool is not installed [build]" errors.txt
  cmp output.txt copy.txt
}

case_limit_of_machine() { passes build "sampling on cycles: there are no hardware counters"; }

case_limit_of_one_build() {
  local -r what="counting system calls needs strace, and no sanitizer"
  passes sanitize-thread "$what"
  ! passes build "$what" || fail "a missing strace passed"
}

declare -ra all_cases=(missing_tool limit_of_machine limit_of_one_build)
choose_cases "$@"
run_cases
