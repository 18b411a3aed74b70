#!/usr/bin/env bash
# run.sh [WAY...]
# Gets phasetrace in each way that the manual offers, builds a project with it outside the checkout, and profiles
# that. It installs and packs what is built in build/, or in BUILD_DIR.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/support/cases.sh

declare -ra all_cases=(deb tar find_package pkg_config subdirectory fetch_content plain tree_package
  tree_subdirectory without_spdlog)
choose_cases "$@"
tools/scripts/install-packages.sh clang++=clang git=git jq=jq make=make pkg-config=pkgconf dpkg-shlibdeps=dpkg-dev file=file
[[ -x $command ]] || fail "there is no $command; run tools/scripts/build.sh first"
export CXX=${CXX:-clang++}
declare -r version=$("$command" --version | cut -d ' ' -f 2)

# Runs a command that sees the checkout and the build tree as empty folders.
alone() {
  if unshare --map-root-user --mount true 2>/dev/null; then
    unshare --map-root-user --mount sh -ec 'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; exec "$@"' \
      sh "$build" "$checkout" "$@"
  else
    echo "SKIPPED: hiding the build tree, which needs a mount namespace" >&2
    "$@"
  fi
}

new_project() { cp "$checkout"/tests/packaging/project/* "$checkout/tools/packaging/autostart.cpp" .; }

install_and_move() {
  cmake --install "$build" --prefix "$PWD/first prefix"
  mv "first prefix" "moved prefix"
}

# profile_app PROGRAM LAUNCHER...
profile_app() {
  same "the version in the headers" "$("${@:2}" run -o prof -- "$1")" "$version"
  "${@:2}" report prof --json >report.json
  holds report.json '[.processes[].state] == ["finished"]' '.tree | row("compile") | .children | row("inline").count == 3' \
    '[.subjects[] | select(.phase == "inline").subject] | sort == ["f", "g", "main"]'
}

# With the installed command, hook and plugin, on a clang of the plugin's version.
profile_clang() {
  local -r launcher=$1/bin/phasetrace plugin=$(compgen -G "$build/lib/phasetrace/phasetrace-llvm-[0-9]*.so" | head -n 1)
  [[ -n $plugin ]] || { echo "SKIPPED: the installed LLVM plugin, which was not built" && return; }
  local -r clang=clang-$(basename "${plugin##*-}" .so)
  echo 'int twice(int x) { return x + x; }' >a.c
  alone "$launcher" run -o clang-prof --hook llvm -- "$clang" -O2 -c a.c
  alone "$launcher" report clang-prof --json >clang.json
  holds clang.json 'any(.subjects[]; .phase == "InstCombinePass" and .subject == "twice" and .mean_size > 0)' \
    'any(.subjects[]; .phase == "OptFunction" and .subject == "twice")'
}

use_installation() {
  local -r prefix=$PWD/$1
  new_project
  alone cmake -S . -B out -G Ninja -DWAY=package -DVERSION="$version" -DCMAKE_PREFIX_PATH="$prefix"
  grep -Fx "phasetrace_DIR:PATH=$prefix/share/cmake/phasetrace" out/CMakeCache.txt
  alone cmake --build out --parallel 1
  same "the installed command's version" "$(alone "$prefix/bin/phasetrace" --version)" "phasetrace $version"
  profile_app out/app alone "$prefix/bin/phasetrace"
  profile_clang "$prefix"
}

pack() { cpack --config "$build/CPackConfig.cmake" -G "$1" -B "$PWD/packages"; }

case_deb() {
  pack DEB
  local -r package=$(echo packages/phasetrace_"$version"_*.deb)
  local needed
  for needed in libfmt-dev libspdlog-dev libc6 libsimdjson; do
    dpkg-deb --field "$package" Depends | grep -F "$needed" || fail "the package does not depend on $needed"
  done
  dpkg-deb --extract "$package" root
  use_installation root/usr
}

case_tar() {
  pack TGZ
  mkdir unpacked
  tar -x -C unpacked --strip-components 1 -f packages/phasetrace-"$version"-*.tar.gz
  use_installation unpacked
}

case_find_package() {
  install_and_move
  use_installation "moved prefix"
  cmake -S . -B out -DVERSION=99 >refusal.txt 2>&1 && fail "version $version was taken for version 99"
  grep -F "version: $version" refusal.txt
}

case_pkg_config() {
  install_and_move
  new_project
  export PKG_CONFIG_PATH="$PWD/moved prefix/share/pkgconfig"
  same "pkg-config's version" "$(pkg-config --modversion phasetrace)" "$version"
  alone make
  profile_app ./app alone "moved prefix/bin/phasetrace"
}

# What a parent project gets: its commands, CMake's own variables, and the files that its build and install make.
configure_and_describe() {
  local package
  local -a options=(-DWAY="$1" -DOWN_DEPENDENCIES=ON)
  for package in fmt spdlog CLI11 simdjson Catch2 benchmark; do
    options+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON")
  done
  rm -rf out
  cmake -S . -B out -G Ninja --no-warn-unused-cli "${options[@]}" >&2
  ninja -C out -t commands all bystander
  grep '^CMAKE_' out/CMakeCache.txt | grep -v NUMBER_OF_MAKEFILES
  find out -path out/CMakeFiles -prune -o -type f -not -name cmake_install.cmake -print | sort
  cmake --install out --prefix "$PWD/prefix"
}

case_subdirectory() {
  new_project
  copy_checkout phasetrace
  configure_and_describe none >without.txt
  configure_and_describe subdirectory >with.txt
  grep -e '-DOWN_fmt -DOWN_spdlog' with.txt
  diff without.txt with.txt || fail "as a subproject, phasetrace changes its parent's build"
  cmake --build out --parallel 1
  profile_app out/app "$command"
}

case_fetch_content() {
  new_project
  copy_checkout origin
  git -C origin init --quiet --initial-branch release
  git -C origin add --all
  git -C origin -c user.name="the phasetrace authors" -c user.email= -c commit.gpgsign=false commit --quiet -m Release
  cmake -S . -B out -G Ninja -DWAY=fetch -DURL="file://$PWD/origin"
  cmake --build out --parallel 1
  same "the number of files compiled" "$(find out -name '*.o' | wc -l)" 2
  profile_app out/app "$command"
}

case_plain() {
  new_project
  cp -r "$checkout/include" .
  local -a flags
  read -ra flags < <(pkg-config --cflags --libs spdlog fmt)
  "$CXX" -std=c++17 -Iinclude main.cpp autostart.cpp "${flags[@]}" -o app
  profile_app ./app "$command"
}

new_tree() { cp "$checkout"/tests/packaging/{tree/CMakeLists.txt,project/main.cpp} .; }

# Configures the library as the top level, with the options given, and installs it into ./prefix.
install_library() {
  cmake -S "$checkout" -B library -G Ninja -DPHASETRACE_BUILD_TOOLS=OFF "$@"
  cmake --install library --prefix "$PWD/prefix" --component phasetrace-library
}

declare -ra no_spdlog=(--no-warn-unused-cli -DCMAKE_DISABLE_FIND_PACKAGE_spdlog=ON)
declare -ra no_libraries=("${no_spdlog[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON)

compiled_headers() { find out -name 'autostart*.o' -printf '%f\n' | sort | xargs; }

# build_tree WAY, with neither fmt nor spdlog.
build_tree() {
  new_tree
  cmake -S . -B out -G Ninja -DWAY="$1" -DCMAKE_PREFIX_PATH="$PWD/moved prefix" "${no_libraries[@]}"
  cmake --build out --parallel 1 --target unprofiled
  same "what is compiled for a program that links neither target" "$(compiled_headers)" ""
  cmake --build out --parallel 1
  same "what is compiled for the whole tree" "$(compiled_headers)" "autostart.cpp.o autostart_recording.cpp.o"
  local program
  for program in direct recording indirect twice dynamic both; do
    rm -rf prof
    profile_app "out/$program" "$command"
  done
  "$command" run -o base --repeat 2 -- out/counted
  "$command" run -o new --cpu-time -- out/counted
  "$command" diff base new --metric blocks --fail-above 0 --fail-phase-above 0 --all-jobs --fail-undecided --json >diff.json
  holds diff.json .exact '.verdict == "same"' '.total.base > 0'
}

case_tree_package() {
  install_library "${no_libraries[@]}"
  mv prefix "moved prefix"
  build_tree package
}

case_tree_subdirectory() {
  copy_checkout phasetrace
  build_tree subdirectory
}

case_without_spdlog() {
  install_library "${no_spdlog[@]}"
  copy_checkout phasetrace
  new_tree
  local way
  for way in package subdirectory; do
    local -a configure=(cmake -S . -B "$way" -G Ninja -DWAY="$way" -DCMAKE_PREFIX_PATH="$PWD/prefix" "${no_spdlog[@]}")
    "${configure[@]}" -DLIBRARY=phasetrace::core
    cmake --build "$way" --parallel 1
    rm -rf prof
    profile_app "$way/user" "$command"
    "${configure[@]}" -DLIBRARY=phasetrace::phasetrace >refusal.txt 2>&1 && fail "phasetrace::phasetrace needed no spdlog"
    grep -F 'spdlog was not found' refusal.txt
    grep -F 'spdlog::spdlog' refusal.txt
  done
}

run_cases
