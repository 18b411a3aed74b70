#!/usr/bin/env bash
# compile_cost.sh [REPEATS]
# Prints what it costs to compile a file that uses the library, at -O2, beside the same file with release 1.0's headers.
# The two are compiled in turn, REPEATS times (5), and each time is the least CPU time, user and system together.
set -euo pipefail
cd "$(dirname "$0")/../.."
export LC_ALL=C

declare -r release=01fd878 compiler=${CXX:-g++} repeats=${1:-5}
[[ $repeats =~ ^[1-9][0-9]*$ ]] || { echo "usage: compile_cost.sh [REPEATS]" >&2 && exit 2; }
declare -r scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/old" "$scratch/new"
git archive "$release" include | tar -x -C "$scratch/old"
cp -r include "$scratch/new"
cd "$scratch"

# A row is a title, a file for the present headers, and a file for 1.0's if that has one.
declare -a titles=() files=() old_files=()
# row TITLE NAME OLD-NAME, with the source on standard input.
row() {
  titles+=("$1") files+=("$2") old_files+=("$3")
  cat >"$2.cpp"
}

row '`autostart.hpp`' autostart autostart <<<'#include <phasetrace/autostart.hpp>'
row '`autostart_recording.hpp`, beside 1.0'\''s `autostart.hpp`' recording autostart \
  <<<'#include <phasetrace/autostart_recording.hpp>'
row 'One `PHASETRACE_TRACE`' trace trace <<'END'
#include <phasetrace/trace.hpp>
int fold(int depth, const char* name) {
  PHASETRACE_TRACE(depth, name);
  PHASETRACE_RETURN(depth + 1);
}
END
row 'One `PHASETRACE_PHASE`' phase phase <<'END'
#include <phasetrace/phase.hpp>
void work();
void parse() { PHASETRACE_PHASE("parse"); work(); }
END
row 'An empty file' empty '' <<<''
row '`<string_view>` and `<atomic>`' standard '' <<<$'#include <atomic>\n#include <string_view>'
declare -a flags=(-std=c++17 -O2)
if llvm=$(llvm-config-14 --includedir 2>/dev/null); then
  flags+=(-isystem "$llvm")
  row 'One `llvm::TimeTraceScope`' llvm '' <<'END'
#include <llvm/Support/TimeProfiler.h>
void work();
void parse() { llvm::TimeTraceScope scope{"parse"}; work(); }
END
fi

# compile VERSION NAME: adds a line to VERSION/NAME.times.
compile() {
  local -r TIMEFORMAT='%3U %3S'
  { time "$compiler" "${flags[@]}" -I"$1/include" -MD -MF "$1/$2.d" -c "$2.cpp" -o "$1/$2.o" 2>&3; } 3>&2 2>>"$1/$2.times"
}

for ((repeat = 1; repeat <= repeats; ++repeat)); do
  echo "Round $repeat of $repeats" >&2
  for at in "${!files[@]}"; do
    [[ ${old_files[at]} != "${files[at]}" ]] || compile old "${files[at]}"
    compile new "${files[at]}"
  done
done

# figures VERSION NAME: seconds, bytes of code, and the count and the lines of our headers.
figures() {
  local -a headers
  mapfile -t headers < <(grep -oE "$1/include/phasetrace/[^ ]+" "$1/$2.d" | sort -u)
  echo "$(awk '{ print $1 + $2 }' "$1/$2.times" | sort -g | sed -n 1p)" "$(size "$1/$2.o" | awk 'NR == 2 { print $1 }')" \
    "${#headers[@]}" "$(cat "${headers[@]}" </dev/null | wc -l)"
}

echo "$("$compiler" --version | sed -n 1p), the least of $repeats. In brackets: release 1.0, and the ratio to it."
printf '\n| File | CPU time | Code | Our headers | Their lines |\n|---|---|---|---|---|\n'
for at in "${!files[@]}"; do
  awk -v title="${titles[at]}" '
    function cell(column, format, unit) {
      printf " " format, $column / unit
      if (NF > 4)
        printf " (" format ", %.2fx)", $(column + 4) / unit, $column / $(column + 4)
      printf " |"
    }
    { printf "| %s |", title; cell(1, "%.2f s", 1); cell(2, "%.1f KB", 1000); cell(3, "%d", 1); cell(4, "%d", 1); print "" }
  ' <<<"$(figures new "${files[at]}") $([[ -z ${old_files[at]} ]] || figures old "${old_files[at]}")"
done
