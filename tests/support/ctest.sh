#!/usr/bin/env bash
# ctest.sh BUILD-FOLDER [CTEST-OPTION...]
# Runs the tests, and then lists the checks that they skipped: ctest does not show what a test that passes prints.
set -euo pipefail

ctest --test-dir "$1" --output-on-failure --no-tests=error "${@:2}"
{ grep -ao 'SKIPPED: .*' "$1/Testing/Temporary/LastTest.log" || (($? == 1)); } | sort -u |
  while IFS= read -r line; do echo "$line [${1##*/}]"; done
