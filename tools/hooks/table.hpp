// The hooks of `run --hook`. The launcher and the library that it preloads both read this table.
#pragma once

#include <cstddef>
#include <string_view>

namespace phasetrace::hooks {

/// The names of the chosen hooks, with commas between.
inline constexpr const char* hooks_variable = "PHASETRACE_HOOKS";

// These lie in lib/phasetrace.
inline constexpr const char* stub_file = "phasetrace-preload.so";
inline constexpr const char* runtime_file = "phasetrace-runtime.so";

struct hook {
  std::string_view name;
  /// The module that the stub loads into a program that the hook applies to. If the module exports
  /// `entry_name`, the stub calls that function.
  const char* file;
  /// The programs that the hook applies to, separated by commas.
  std::string_view programs;
  /// What is needed to build this hook, beyond Linux.
  std::string_view needs = {};
};

inline constexpr const char* entry_name = "phasetrace_start_hook";
using entry_function = void(char** arguments);

/// Every hook records jobs. `runtime` applies to any program that uses the library, whatever the program's
/// name.
inline constexpr hook table[] = {
    {"jobs", nullptr, ""},
    {"runtime", runtime_file, ""},
    {"llvm", "phasetrace-hook-llvm.so", "clang,clang++,clang-cl,clang-cpp,opt,llc,lld,ld.lld"},
    {"gcc", "phasetrace-hook-gcc.so", "cc1,cc1plus,lto1",
     "GCC's plugin headers (on Debian: gcc-12-plugin-dev)"},
    {"binutils", "phasetrace-hook-binutils.so", "as,ld,ld.bfd,ld.gold,ar,ranlib"},
};

// Nothing here may throw, because the stub does not load the C++ library.

constexpr bool is_listed(std::string_view word, std::string_view list) noexcept {
  for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    for (end = start; end < list.size() && list[end] != ',';)
      ++end;
    if (std::string_view{list.data() + start, end - start} == word)
      return true;
  }
  return false;
}

/// "clang++" for "/usr/bin/clang++-19", and "as" for "x86_64-linux-gnu-as".
constexpr std::string_view program_name(std::string_view path) noexcept {
  path.remove_prefix(path.rfind('/') + 1);
  if (const std::size_t system = path.find("-linux-"); system != std::string_view::npos)
    path.remove_prefix(path.find('-', system + 7) + 1);
  const std::size_t last = path.find_last_not_of("0123456789.");
  if (last != std::string_view::npos && path[last] == '-')
    path.remove_suffix(path.size() - last);
  return path;
}

} // namespace phasetrace::hooks
