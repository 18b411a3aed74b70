#!/usr/bin/env bash
# Puts one fault at a time into a copy of the tree, and expects check.sh to name it.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/support/cases.sh

# refuses FILE LINE WORDS
refuses() {
  rm -rf "$scratch/tree"
  mkdir "$scratch/tree"
  cp -r --parents include tools tests/layers "$scratch/tree"
  echo "$2" >>"$scratch/tree/$1"
  tests/layers/check.sh "$scratch/tree" >"$scratch/said" && fail "$2 was let into $1"
  grep -F "$3" "$scratch/said" || fail "for $2 in $1 it said: $(<"$scratch/said")"
}

refuses include/phasetrace/runtime/bus/registry.hpp '#include <phasetrace/runtime/recorder/recorder.hpp>' "bus may not include recording/"
refuses include/phasetrace/analysis/report/views/tree.hpp '#include "../formats/csv.hpp"' "views may not include formats/csv.hpp"
refuses include/phasetrace/analysis/export/csv.hpp '#include <phasetrace/format/layout.hpp>' "formats may not include recording/"
refuses include/phasetrace/session.hpp '#include <unistd.h>' "(SYSTEM)"
refuses include/phasetrace/report.hpp '#  include <simdjson.h>' "(SIMDJSON)"
refuses include/phasetrace/abi/link.hpp '#include <string>' "bus/link.hpp > string: too heavy"
refuses include/phasetrace/stray.hpp '#pragma once' "stray.hpp: it is in no layer"
refuses tools/cli/launch/os/child.cpp '#include "command_line.hpp"' "command_os may not include tools/cli/commands/command_line.hpp"
refuses tests/layers/layers.txt 'early early/ : late' "late is not a layer above early"
