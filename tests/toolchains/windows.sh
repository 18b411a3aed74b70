# The Windows configurations of run.sh, which sources this. MinGW-w64 builds them, and Wine runs them.
declare -ra windows_cases=(windows_hazards windows_tour windows_c windows_headers windows_gcc windows_msvc_forms windows_ucrt)
declare -r mingw=x86_64-w64-mingw32

set_up_windows() {
  # The preloader reserves the fixed addresses that a Windows process needs. Without it, Linux puts the heap on one
  # of them in about 1 start of 5,000, and CreateProcess fails with error 1359.
  tools/scripts/install-packages.sh g++-mingw-w64-x86-64-posix wine wine64 wine64-preloader lld-19 llvm-19 catch2 \
    libprotozero-dev
  [[ -e $kept/simdjson/singleheader ]] || tools/scripts/unpack-source.sh "$kept/simdjson" simdjson
  mkdir -p "$kept/windows-libraries"
  ln -sfn -t "$kept/windows-libraries" /usr/include/{fmt,spdlog,catch2,protozero} "$kept"/simdjson/singleheader/simdjson.{h,cpp}
  export WINEPREFIX=$kept/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8
  wineboot --init &>"$scratch/wineboot.log" || fail "Wine does not start: $(<"$scratch/wineboot.log")"
}

# Clang does not find Debian's libstdc++ for MinGW by itself.
mingw_gcc_folder() { dirname "$("$mingw-g++-posix" -print-libgcc-file-name)"; }

mingw_clang() {
  local -r gcc_folder=$(mingw_gcc_folder)
  clang++-19 --target=$mingw -nostdinc++ -isystem "$gcc_folder/include/c++" -isystem "$gcc_folder/include/c++/$mingw" "$@"
}

# windows_tour COMPILER FLAG...
windows_tour() {
  "$@" "${strict[@]}" "$checkout/tests/toolchains/tour.cpp" "${libraries[@]}" -o tour.exe
  "$@" "${strict[@]}" -shared "$checkout/tests/toolchains/plugin.cpp" -o plugin.dll
  mv tour.exe tour
  emulator=(wine) plugin=(./plugin.dll) has_sampler=0
  check_death
  PHASETRACE_DIR=prof wine ./tour "$PWD" "${plugin[@]}" | tr -d '\r' >log.txt
  check_tour
}

case_windows_tour() {
  use_header_only_libraries
  windows_tour "$mingw-g++-posix" -std=c++17 -O1 -static
}

# With Microsoft's present C library, and libc++. Debian's MinGW-w64 has the old msvcrt.dll.
case_windows_ucrt() {
  use_header_only_libraries "$newer"
  export ZIG_GLOBAL_CACHE_DIR=$kept/zig-cache
  windows_tour "$kept/zig/bin/zig" c++ -target x86_64-windows-gnu -std=c++20 -O1 -fno-sanitize=all
  grep -a api-ms-win-crt-runtime tour >/dev/null
}

case_windows_c() {
  "$mingw-gcc-posix" -std=c99 -O2 "${strict[@]}" -c "$checkout/examples/calculator.c"
  "$mingw-gcc-posix" calculator.o -o alone.exe
  "$mingw-g++-posix" -std=c++17 -I"$checkout/include" -static calculator.o "$checkout/tools/packaging/autostart.cpp" -o recorded.exe
  same "the code" "$(wine alone.exe '1+2*3' | tr -d '\r' | xargs)" "push 1 push 2 push 3 multiply add"
  PHASETRACE_DIR='größe\prof' wine recorded.exe '1+2*3'
  "$command" report größe/prof --json >report.json
  holds report.json '[.processes[].state] == ["finished"]' '.phases | row("product").count == 2'
}

case_windows_headers() {
  use_header_only_libraries
  local -ra flags=(-std=c++17 -fsyntax-only "${strict[@]}" "${libraries[@]}")
  local -ra microsoft=(-fms-compatibility -fms-compatibility-version=19.39 -fms-extensions -fgnuc-version=4.2.1
    -Wno-pedantic "-Wno-#warnings" -DPHASETRACE_DETAIL_WITHOUT_GNU)
  local -r neighbours=$checkout/tests/toolchains/windows_neighbours.cpp
  "$mingw-g++-posix" "${flags[@]}" "${warnings[@]}" "${gcc_warnings[@]}" -DWINDOWS_FIRST "$neighbours"
  "$mingw-g++-posix" "${flags[@]}" "${warnings[@]}" "${gcc_warnings[@]}" "$neighbours"
  mingw_clang "${flags[@]}" "${microsoft[@]}" "$neighbours"
  mingw_clang "${flags[@]}" "${microsoft[@]}" -DWINDOWS_FIRST -DPHASETRACE_DISABLE "$neighbours"
  local order
  for order in "windows.h phasetrace/phasetrace.h" "phasetrace/phasetrace.h windows.h"; do
    "$mingw-gcc-posix" -std=c99 -fsyntax-only "${strict[@]}" $(printf -- '-include %s ' $order) "$checkout/examples/calculator.c"
  done
}

# windows_suites FOLDER 'SUITE...' CMAKE-OPTION...
windows_suites() {
  local -r folder=$kept/$1
  local -a suites
  read -ra suites <<<"$2"
  cmake -S "$checkout" -B "$folder" -G Ninja --toolchain "$checkout/tests/toolchains/mingw.cmake" -DCMAKE_BUILD_TYPE=None \
    -DLIBRARIES="$kept/windows-libraries" -DPHASETRACE_BUILD_TESTS=ON -DPHASETRACE_BUILD_EXAMPLES=OFF "${@:3}"
  cmake --build "$folder" --parallel "$jobs" --target "${suites[@]/#/test-}"
  "$checkout/tests/support/ctest.sh" "$folder" --parallel "$jobs" -R "^(${2// /|})$"
}

declare -r library_suites='bus metrics recording requests sampling scenarios tracing views'
case_windows_gcc() { windows_suites windows-gcc "$library_suites"; }
case_windows_msvc_forms() { windows_suites windows-msvc-forms "$library_suites" -DMSVC_FORMS=ON; }
# The part of that which .ci/run has time for. Half of its DLLs are built by g++.
case_windows_hazards() { windows_suites windows-hazards 'bus scenarios' -DMSVC_FORMS=ON; }
