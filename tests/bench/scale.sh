#!/usr/bin/env bash
# scale.sh [FILES]: times `phasetrace report` on a build of this many files (1,000), with 10,000 phases each.
# Then it exports the build's web page, and times Chromium opening it. It needs 2 MB a file in TMPDIR.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools/scripts/install-packages.sh libbenchmark-dev libboost-dev chromium=chromium node=nodejs npm=npm
tools/scripts/build.sh -DPHASETRACE_BUILD_BENCHMARKS=ON -- phasetrace-cli phasetrace-scale
declare -r folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
build/bin/phasetrace-scale build/bin/phasetrace "$folder" "${1:-1000}"

mkdir -p build/oracles
cp tests/oracles/package.json tests/bench/open_page.mjs build/oracles/
[[ -d build/oracles/node_modules/playwright-core ]] ||
  npm install --prefix build/oracles --silent --no-audit --no-fund --ignore-scripts
node build/oracles/open_page.mjs "$(command -v chromium)" "$folder"/*.html
