#!/usr/bin/env bash
# Builds the command and the example compiler, profiles a compile, and prints the report.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/scripts/build.sh -- phasetrace-cli tinyc
rm -rf build/demo
set -x
build/bin/phasetrace run -o build/demo -- build/bin/tinyc examples/compiler/sample.tiny build/sample.c
build/bin/phasetrace report build/demo
