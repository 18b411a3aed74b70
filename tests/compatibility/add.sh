#!/usr/bin/env bash
# add.sh FOLDER: makes a new folder of fixtures here, with what the command in build/ reads from them.
# Run it for each release, and read the JSON before you commit it. Never change an existing folder.
set -euo pipefail
cd "$(dirname "$0")"
declare -r checkout=$(realpath ../..) root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
mkdir "${1:?name the new folder}" "$root"/{proc,src,sys}
cd "$1"

# Static, and alone in its own root: so a fixture names one binary, which no reader has, and nothing of this machine.
c++ -std=c++17 -O2 -static -Wl,--eh-frame-hdr -DFMT_HEADER_ONLY -I"$checkout/include" ../every_record.cpp \
  -o "$root/every-record"

# fixture NAME MODE VARIABLE...
fixture() {
  unshare --map-root-user --uts --mount sh -c \
    'hostname build-host && mount --rbind /proc "$0/proc" && mount --rbind /sys "$0/sys" && exec "$@"' "$root" \
    env -i PHASETRACE_DIR="/$1" PHASETRACE_RUN_ID=fixture PHASETRACE_GRANULARITY_US=0 USER=builder "${@:3}" \
    "$(command -v unshare)" --root="$root" --wd=/src /every-record $2 || true
  install -m 644 "$root/$1"/*.phasetrace "$1.phasetrace"
  "$checkout/build/bin/phasetrace" report --json "$1.phasetrace" >"$1.report.json"
  [[ $1 == tree ]] ||
    "$checkout/build/bin/phasetrace" export --format chrome -o - "$1.phasetrace" | grep -v '"filler"' >"$1.chrome.json"
}

fixture finished "" PHASETRACE_SAMPLE=all
fixture died die PHASETRACE_SAMPLE=all PHASETRACE_SAMPLE_MAX_STACK=1 PHASETRACE_GRANULARITY_US=50
fixture tree "" PHASETRACE_DATA=tree PHASETRACE_CPU_TIME=1 PHASETRACE_MEMORY=1
fixture long long

# A manifest: a fork, an exec, a launch that fails, a signal, an error, and a job that outlasts the time limit.
unshare --map-root-user --uts sh -c 'hostname build-host && exec "$@"' sh env -i PATH=/usr/bin \
  "$checkout/build/bin/phasetrace" run -o "$root/jobs" --hook jobs --timeout 0.5 -- \
  sh -c '(:); env true; env absent; sh -c "kill -SEGV \$\$"; /bin/false; sleep 9; :' || true
install -m 644 "$root/jobs"/*.phasetrace-run jobs.phasetrace-run
"$checkout/build/bin/phasetrace" report --json jobs.phasetrace-run >jobs.report.json
