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

declare -r library=include/phasetrace
refuses $library/runtime/bus/registry.hpp '#include <phasetrace/runtime/recorder/recorder.hpp>' "bus may not include runtime/recorder/"
refuses $library/runtime/recorder/lane.hpp '#include "../../analysis/model/model.hpp"' "runtime may not include analysis/model/"
refuses $library/analysis/export/csv.hpp '#include <phasetrace/analysis/read/lane_tables.hpp>' "answers may not include analysis/read/"
refuses $library/session.hpp '#include <unistd.h>' "(SYSTEM)"
refuses $library/session.hpp '#include <phasetrace/platform/posix/files.hpp>' "(system)"
refuses $library/report.hpp '#  include <simdjson.h>' "(SIMDJSON)"
refuses $library/abi/link.hpp '#include <atomic>' "abi/link.hpp > <atomic>: too heavy"
refuses $library/support/parse.hpp '#include <string>' "support/parse.hpp > <string>: the runtime has no"
refuses $library/autostart.hpp '#include <phasetrace/report.hpp>' "autostart.hpp > report.hpp > analysis/"
refuses $library/abi/bus.h '#include <cstdint>' "plain C"
refuses $library/support/hash.hpp '#include <cmath>' "> autostart_recording.hpp <cmath>"
refuses $library/phase.hpp '__builtin_trap();' "belong in platform/"
refuses $library/phase.hpp '__declspec(noinline) void f();' "belong in platform/"
refuses $library/platform/windows/api.hpp '#include <Windows.h>' "break users' code"
refuses $library/phase.hpp '// größe' "keep to ASCII"
refuses tools/stray.hpp '#pragma once' "stray.hpp: it is in no layer"
refuses tools/cli/launch/os/child.cpp '#include "commands/command_line.hpp"' "launching may not include tools/cli/commands/"
refuses tests/layers/layers.txt 'early early/ : late' "late is not a layer above early"
