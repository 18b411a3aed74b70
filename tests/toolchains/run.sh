#!/usr/bin/env bash
# run.sh [CONFIGURATION...]
# Builds tour.cpp with each toolchain, runs it, and checks its recording with the command in build/, or in BUILD_DIR.
# Some configurations build this project and run its suites instead. What it fetches goes into build/toolchains.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/support/cases.sh
source tests/toolchains/windows.sh

declare -ra all_cases=(gcc_17 gcc_20 clang14_17 clang14_20 clang19_17 clang19_20 libcxx gcc_bare clang_bare gcc_lto
  clang_lto static aarch64 portable strict_gcc strict_newest_gcc strict_clang14 strict_clang22 mixed_libraries idle_library release_1_0
  other_systems newer_libraries newer_suites llvm19 cuda_12_9 cuda_13_1 cuda_13_2 "${windows_cases[@]}")
choose_cases "$@"
declare -r kept=$build/toolchains
declare -r newer=$kept/newer libcxx=$kept/libcxx/usr/lib/llvm-19

# from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
  [[ ! -e $1/complete ]] || return 0
  command -v micromamba >/dev/null || fail "micromamba is needed, to get these from conda-forge: ${*:2}"
  echo "Installing ${*:2} into $1" >&2
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
  touch "$1/complete"
}

install_what_is_needed() {
  tools/scripts/install-packages.sh g++-12 clang-14 clang-19 jq=jq strace=strace pkg-config=pkgconf
  ! is_chosen clang_lto || tools/scripts/install-packages.sh lld-19
  ! is_chosen aarch64 || tools/scripts/install-packages.sh g++-12-aarch64-linux-gnu qemu-aarch64=qemu-user
  ! is_chosen llvm19 || tools/scripts/install-packages.sh llvm-19-dev catch2
  ! is_chosen strict_clang22 || tools/scripts/install-packages.sh clang-22
  ! is_chosen strict_newest_gcc || from_conda_forge "$kept/newest-gcc" gxx_impl_linux-64=16 sysroot_linux-64=2.34
  [[ ${cases[*]} != *windows_* ]] || set_up_windows
  if is_chosen other_systems || is_chosen windows_ucrt; then
    from_conda_forge "$kept/zig" zig=0.15
  fi
  if is_chosen newer_libraries || is_chosen newer_suites || is_chosen other_systems || is_chosen windows_ucrt; then
    from_conda_forge "$newer" fmt=12 spdlog=1.17 catch2=3
  fi
  local version
  for version in 12.9 13.1 13.2; do
    ! is_chosen "cuda_${version/./_}" ||
      from_conda_forge "$kept/cuda-$version" --no-deps cuda-{cupti,cupti-dev,cudart-dev_linux-64,crt-dev_linux-64}="$version"
  done
  [[ ${cases[*]} != *cuda_* ]] || tools/scripts/install-packages.sh catch2
  # Unpacked, because installing it would remove libunwind-dev.
  if { is_chosen libcxx || is_chosen mixed_libraries; } && [[ ! -d $libcxx ]]; then
    tools/scripts/unpack-packages.sh "$kept/libcxx" libc++-19-dev libc++1-19 libc++abi-19-dev libc++abi1-19 libunwind-19
  fi
}

declare -ra strict=(-I"$checkout/include" -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)
# A case may change these.
declare -a libraries emulator=() plugin=(./plugin.so)
declare -i has_sampler=1

# For where the system's fmt and spdlog cannot be linked. No other header of the system's comes with them.
use_header_only_libraries() {
  mkdir headers
  ln -s "${1:-/usr}"/include/{fmt,spdlog} headers
  libraries=(-isystem headers -DFMT_HEADER_ONLY -DSPDLOG_FMT_EXTERNAL -pthread)
}

check_recording() {
  "$command" report prof --json >report.json
  holds report.json '[.processes[].state] == ["finished"]' '.warnings == []' '.dropped == {"invalid_time": 1}' \
    '.tree | row("compile") | .count == 2 and (.children | row("inline") | .count == 4000 and .metrics.inlined == 12000)' \
    '[.subjects[] | select(.phase == "inline") | .subject, .mean_size] == ["größe", 120]' \
    '.tree | row("add").children | row("fold").count == 1' \
    '.events | row("cache/hit").count == 1' '.durations | row("link").total_ns == 750000000' \
    '.time_spans | row("queued").total_ns == 1500000000' '.scalars | row("nodes") | [.min, .sum] == [-42, -41.5]' \
    "[.phases[] | select(.name == \"plugin\").count] | length == ${#plugin[@]}"
  if ((has_sampler)); then
    holds report.json 'any(.functions[]; .name == "burn_cpu(int)" and .phase == "codegen" and .self_samples > 0)' \
      'any(.functions[]; .name == "main" and .total_samples > 0)'
  else
    holds report.json '.functions == []' '.scalars | row("phasetrace/captures/failed").max == 1'
  fi
}

check_death() {
  PHASETRACE_DIR=killed "${emulator[@]}" ./tour && fail "the tour was not killed"
  "$command" where killed --json >where.json
  holds where.json '[.processes[] | .state, .open[].phases[].subject] == ["died", "fatal.c"]'
}

check_tour() {
  diff - log.txt <<'END'
>> add(a=1, b="2")
>>  fold(terms=[7, 8], scale=0.5)
==   kept 2
<<  fold -> 7
<< add -> 10
END
  check_recording
  holds export.chrome '[.traceEvents[] | select(.name == "inline" and .ph == "X").tid] | length == 2000 and (unique | length) == 2'
}

# tour COMPILER FLAG...
tour() {
  "$@" "${strict[@]}" "$checkout/tests/toolchains/tour.cpp" "${libraries[@]}" -o tour
  ((${#plugin[@]} == 0)) ||
    "$@" "${strict[@]}" -shared -fPIC -fvisibility=hidden "$checkout/tests/toolchains/plugin.cpp" -o plugin.so
  check_death
  "$command" run -o prof -- "${emulator[@]}" ./tour "$PWD" "${plugin[@]}" >log.txt
  check_tour
}

case_gcc_17() { tour g++-12 -std=c++17; }
case_gcc_20() { tour g++-12 -std=c++20; }
case_clang14_17() { tour clang++-14 -std=c++17; }
case_clang14_20() { tour clang++-14 -std=c++20; }
case_clang19_17() { tour clang++-19 -std=c++17; }
case_clang19_20() { tour clang++-19 -std=c++20; }
case_gcc_bare() { tour g++-12 -std=c++17 -fno-exceptions -fno-rtti; }
case_clang_bare() { tour clang++-19 -std=c++17 -fno-exceptions -fno-rtti; }
case_gcc_lto() { tour g++-12 -std=c++17 -O2 -flto=1; }
case_clang_lto() { tour clang++-19 -std=c++17 -O2 -flto=thin -fuse-ld=lld -Wl,--gc-sections; }

declare -ra with_libcxx=(-nostdinc++ -isystem "$libcxx/include/c++/v1" -nostdlib++ -L"$libcxx/lib"
  -Wl,--disable-new-dtags,-rpath,"$libcxx/lib" -lc++ -lc++abi)

case_libcxx() {
  use_header_only_libraries
  tour clang++-19 -std=c++20 "${with_libcxx[@]}"
  ldd tour >needed.txt
  grep -F libc++.so needed.txt
  ! grep -F libstdc++ needed.txt || fail "libstdc++ was linked"
}

# Those that compilers' own builds turn on.
declare -ra warnings=(-Wsign-conversion -Wold-style-cast -Wcast-qual -Wcast-align -Wundef -Wdouble-promotion -Wformat=2
  -Wzero-as-null-pointer-constant -Wnon-virtual-dtor -Woverloaded-virtual -Wsuggest-override -Wmissing-declarations
  -Wextra-semi -Wimplicit-fallthrough -Wredundant-decls -Wctad-maybe-unsupported)

# compile_strictly COMPILER FLAG...
compile_strictly() {
  use_header_only_libraries
  local -ra flags=("${strict[@]}" "${libraries[@]}" "${warnings[@]}")
  "$@" "${flags[@]}" -fsyntax-only "$checkout"/tests/toolchains/{neighbours,tour}.cpp
  # Some warnings come only from the optimiser.
  "$@" "${flags[@]}" -O2 -c "$checkout/tools/packaging/autostart.cpp"
}

declare -ra gcc_warnings=(-Wuseless-cast -Wduplicated-cond -Wduplicated-branches -Wlogical-op)
declare -ra clang_warnings=(-Wcovered-switch-default -Wstring-conversion -Wglobal-constructors -Wextra-semi-stmt)
case_strict_gcc() { compile_strictly g++-12 -std=gnu++17 "${gcc_warnings[@]}"; }
case_strict_newest_gcc() { compile_strictly "$kept"/newest-gcc/bin/*-g++ -std=c++23 "${gcc_warnings[@]}"; }
case_strict_clang14() { compile_strictly clang++-14 -std=c++17 "${clang_warnings[@]}"; }
case_strict_clang22() { compile_strictly clang++-22 -std=c++20 "${clang_warnings[@]}"; }

# The host exports all its symbols and nothing is optimised, so the loader binds whatever has the same name.
build_mixing_host() {
  use_header_only_libraries
  g++-12 -std=c++17 "${strict[@]}" "${libraries[@]}" -DHOST -rdynamic "$checkout/tests/toolchains/mixed_plugin.cpp" \
    "$checkout/tools/packaging/autostart.cpp" -o host
}

# build_plugin NAME COMPILER FLAG...
build_plugin() { "${@:2}" -std=c++17 "${libraries[@]}" -shared -fPIC "$checkout/tests/toolchains/mixed_plugin.cpp" -o "$1.so"; }

case_mixed_libraries() {
  gcc-12 -std=c99 -pedantic-errors -Wall -Werror -I"$checkout/include" -c "$checkout/tests/toolchains/abi.c"
  build_mixing_host
  # fmt's and spdlog's names do not tell the C++ libraries apart, so the plugins keep those to themselves.
  echo '{ local: *3fmt*; *6spdlog*; };' >others.map
  build_plugin libcxx clang++-19 -I"$checkout/include" "${with_libcxx[@]}" -Wl,--version-script=others.map
  build_plugin old_strings g++-12 -I"$checkout/include" -D_GLIBCXX_USE_CXX11_ABI=0 -Wl,--version-script=others.map
  local order
  for order in "./libcxx.so ./old_strings.so" "./old_strings.so ./libcxx.so"; do
    rm -rf prof
    PHASETRACE_DIR=prof ./host $order >heard.txt 2>&1
    diff - heard.txt <<'END'
outer hears hello from outer in outer
outer hears twice -> 42
outer captures work on outer
outer hears work under outer with outer
outer hears hello from inner in inner
inner hears hello from inner in inner
outer hears twice -> 42
inner hears twice -> 42
outer captures work on inner
outer hears work under inner with inner
inner hears work under inner with inner
inner: active 0
outer: active 0
host: active 0, captures 2
END
    "$command" report prof --json >report.json
    holds report.json '.tree | row("host").children | row("outer").children | row("inner").children | row("work").metrics.inner == 1'
  done
}

# The loader binds the second library's inline functions to the first's copies, and the first never runs.
case_idle_library() {
  use_header_only_libraries
  build_plugin idle g++-12 -I"$checkout/include" -Dplugin_main=never_called
  build_plugin busy g++-12 -I"$checkout/include"
  echo 'extern "C" void plugin_main(const char*, void (*)()); int main() { plugin_main("busy", [] {}); }' >main.cpp
  g++-12 main.cpp -Wl,--no-as-needed ./idle.so ./busy.so -o host
  same "what the library hears" "$(./host | grep -c '^busy hears')" 3
}

case_release_1_0() {
  git -C "$checkout" archive 01fd878 include | tar -x
  build_mixing_host
  build_plugin released g++-12 -Iinclude
  PHASETRACE_DIR=prof ./host ./released.so ./released.so >heard.txt 2>warnings.txt
  same "the number of warnings" "$(grep -c "each version has its own bus" warnings.txt) of $(wc -l <warnings.txt)" "1 of 1"
  same "the last lines" "$(tail -n 3 heard.txt | xargs)" "inner: active 1 outer: active 1 host: active 0, captures 0"
  "$command" report prof --json >report.json
  holds report.json '[.phases[].name] == ["host"]'
}

case_static() {
  use_header_only_libraries
  plugin=()
  tour g++-12 -std=c++17 -static -Wl,--eh-frame-hdr,--fatal-warnings -DWITHOUT_LOADER
}

case_aarch64() {
  use_header_only_libraries
  emulator=(qemu-aarch64 -L /usr/aarch64-linux-gnu) has_sampler=0
  tour aarch64-linux-gnu-g++-12 -std=c++17
}

case_portable() {
  emulator=(strace --follow-forks --output calls.txt) has_sampler=0
  tour clang++-14 -std=c++17 -DPHASETRACE_PORTABLE
  grep -F .phasetrace calls.txt >/dev/null
  ! grep -E '"/(proc|sys)/|membarrier|perf_event_open|memfd_create|O_TMPFILE|F_OFD_|MADV_DONTFORK' calls.txt ||
    fail "the portable mode used what only Linux has"
  nm --dynamic --undefined-only --format=just-symbols tour plugin.so | sed -n 's/^\([a-z][a-z0-9_]*\)@.*/\1/p' >imports.txt
  grep -x mmap imports.txt
  grep -v '^#' "$checkout/tests/toolchains/posix_names.txt" | tr ' ' '\n' >allowed.txt
  ! grep -vxFf allowed.txt imports.txt || fail "the names above are not in tests/toolchains/posix_names.txt"
  objdump --disassemble tour >code.txt
  ! grep -wE 'rdtscp?|syscall' code.txt || fail "the portable mode goes round the C library"
}

# Zig carries these systems' C headers. The portable mode is not asked for, and nothing is run.
case_other_systems() {
  use_header_only_libraries "$newer"
  local target
  for target in aarch64-macos x86_64-freebsd; do
    ZIG_GLOBAL_CACHE_DIR=$PWD/cache "$kept/zig/bin/zig" c++ -target "$target" -std=c++17 -O0 -g0 -fno-sanitize=all \
      "${strict[@]}" "${libraries[@]}" -c "$checkout/tests/toolchains/tour.cpp" -o "$target.o"
    grep -c "the portable mode has no sampler" "$target.o"
  done
}

case_newer_libraries() {
  libraries=(-isystem "$newer/include" -DSPDLOG_COMPILED_LIB -DSPDLOG_FMT_EXTERNAL -L"$newer/lib" -Wl,-rpath,"$newer/lib"
    -lspdlog -lfmt)
  tour g++-12 -std=c++20
  ldd tour | grep -F libspdlog.so.1.17
}

# configure_project FOLDER OPTION...
configure_project() {
  cmake -S "$checkout" -B "$1" -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS_RELEASE=-O0 \
    -DPHASETRACE_BUILD_TESTS=ON "${@:2}"
}

case_newer_suites() {
  local -r folder=$kept/newer-suites
  # These libraries need the newer libstdc++ that lies beside them.
  configure_project "$folder" -DCMAKE_PREFIX_PATH="$newer" \
    -DCMAKE_{EXE,MODULE}_LINKER_FLAGS="-L\"$newer/lib\" -Wl,-rpath,\"$newer/lib\""
  same "the number of libraries from conda-forge" "$(grep -E '^(fmt|spdlog|Catch2)_DIR' "$folder/CMakeCache.txt" | grep -cF "$newer")" 3
  cmake --build "$folder" --parallel 1
  "$checkout/tests/support/ctest.sh" "$folder"
}

# tests/run.sh does the same for LLVM 14.
case_llvm19() {
  local -r folder=$kept/llvm19
  configure_project "$folder" -DPHASETRACE_LLVM_CONFIG=llvm-config-19
  cmake --build "$folder" --parallel 1 --target test-llvm tracing-llvm
  "$checkout/tests/support/ctest.sh" "$folder" -R '^llvm$'
  BUILD_DIR=$folder "$checkout/tests/packaging/run.sh" tar
}

# with_cuda VERSION: CMake's probe, the module, and the model of CUPTI on that version's headers and library.
with_cuda() {
  local -r root=$kept/cuda-$1/targets/x86_64-linux
  configure_project project -DCUDAToolkit_ROOT="$root" -DPHASETRACE_STRICT=ON -DPHASETRACE_BUILD_LLVM_PLUGIN=OFF
  same "the number of paths into CUDA $1" "$(grep -E '^PHASETRACE_(CUDA|CUPTI)_' project/CMakeCache.txt | grep -cF "$root")" 3
  cmake --build project --parallel 1 --target phasetrace-cupti kernels-host driven-host
  clang++-19 -std=c++17 "${strict[@]}" -isystem "$root/include" -fno-exceptions -fno-rtti -fsyntax-only \
    "$checkout/tools/plugins/backends/cupti.cpp"
  PHASETRACE_DIR=prof project/tests/cli/backends/kernels-host launch
  "$command" report prof --json >report.json
  holds report.json '.phases | row("matmul(float*)") | [.count, .total_ns] == [3, 5700]' '.phases | row("node").count == 2' \
    '.scalars | row("phasetrace/lost_kernels").sum == 1'
  # The real library, which must leave its host unharmed where there is no driver.
  PHASETRACE_SAMPLE=1 PHASETRACE_BACKEND_MODULE=$PWD/project/lib/phasetrace/phasetrace-cupti.so \
    project/tests/cli/backends/driven-host overlap >said.txt 2>&1 || same "the host's status" $? 3
  grep -x done said.txt
  [[ -e /dev/nvidiactl ]] || grep -F "CUPTI is unavailable: there is no CUDA driver" said.txt
}

case_cuda_12_9() { with_cuda 12.9; }
case_cuda_13_1() { with_cuda 13.1; }
case_cuda_13_2() { with_cuda 13.2; }

install_what_is_needed
[[ -x $command ]] || fail "there is no $command; run tools/scripts/build.sh first"
read -ra libraries < <(pkg-config --cflags --libs spdlog fmt)
run_cases
