# A toolchain file that builds the suites for Windows, and runs them under Wine. windows.sh uses it.
#
#   LIBRARIES    a folder with the headers of fmt, spdlog, Catch2 and protozero, and simdjson's two source files
#   MSVC_FORMS   build with clang, and with the forms that MSVC would get in place of GNU's
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES LIBRARIES MSVC_FORMS)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)

# GNU's ar and ld take minutes for a suite, which has tens of thousands of inline functions. So programs are linked
# by lld, through clang. The scenarios' DLLs and the tour still meet GNU's ld.
set(CMAKE_AR /usr/bin/llvm-ar-19)
set(CMAKE_RANLIB /usr/bin/llvm-ranlib-19)

set(gcc x86_64-w64-mingw32-g++-posix)
execute_process(COMMAND ${gcc} -print-libgcc-file-name OUTPUT_VARIABLE libgcc)
cmake_path(GET libgcc PARENT_PATH gcc_folder)
# Clang does not find Debian's libstdc++ for MinGW by itself.
set(clang_options --target=x86_64-w64-mingw32 -pthread -fms-extensions "-Wno-#warnings" -DPHASETRACE_DETAIL_WITHOUT_GNU -nostdinc++
                  -isystem${gcc_folder}/include/c++ -isystem${gcc_folder}/include/c++/x86_64-w64-mingw32)
set(clang_link_options -L${gcc_folder} -fuse-ld=lld)
# For the scenarios' DLLs. So each kind of program meets DLLs of both kinds.
set(PHASETRACE_GCC ${gcc} -static)
set(PHASETRACE_CLANG clang++-19 ${clang_options} ${clang_link_options} -static -DFMT_HEADER_ONLY -isystem${LIBRARIES})

if(MSVC_FORMS)
  set(CMAKE_CXX_COMPILER clang++-19)
  list(JOIN clang_options " " CMAKE_CXX_FLAGS_INIT)
  list(JOIN clang_link_options " " link_flags)
  foreach(kind EXE MODULE SHARED)
    string(APPEND CMAKE_${kind}_LINKER_FLAGS_INIT " ${link_flags}")
  endforeach()
else()
  set(CMAKE_CXX_COMPILER ${gcc})
  set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)
endif()

set(PROTOZERO_INCLUDE_DIR ${LIBRARIES} CACHE PATH "")
set(CMAKE_PROJECT_phasetrace_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/mingw_libraries.cmake)
