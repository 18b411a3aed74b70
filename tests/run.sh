#!/usr/bin/env bash
# Installs what the tests need, builds everything into build/, and runs the tests. Arguments go to ctest, and the
# words in CMAKE_OPTIONS to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/scripts/install-packages.sh catch2 ccache=ccache clang gcc-12-plugin-dev lld-14 llvm-14-dev make=make node=nodejs npm=npm \
  sqlite3=sqlite3 strace=strace
read -ra options <<<"${CMAKE_OPTIONS:-}"
tools/scripts/build.sh -DPHASETRACE_BUILD_TESTS=ON "${options[@]}"

if command -v npm >/dev/null && ! cmp -s tests/oracles/package.json build/oracles/installed.json; then
  echo "Installing the DevTools trace engine, speedscope and TypeScript into build/oracles" >&2
  cp tests/oracles/package.json build/oracles/
  npm install --prefix build/oracles --silent --no-audit --no-fund --ignore-scripts
  cp tests/oracles/package.json build/oracles/installed.json
fi

tests/support/ctest.sh build --parallel "$(getconf _NPROCESSORS_ONLN)" "$@"
