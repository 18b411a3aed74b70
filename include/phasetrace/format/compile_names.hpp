// The names from which a reader makes the views of a build. Most are those of clang's own traces, and the
// hooks for clang and GCC both use them.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <string_view>

namespace phasetrace {
  inline namespace PHASETRACE_DETAIL_RELEASE {
    namespace detail {
      namespace compile_names {

/// The whole of a compile, on its source file; and the whole of a link.
inline constexpr std::string_view compile = "ExecuteCompiler", link = "ExecuteLinker";
inline constexpr std::string_view assemble = "ExecuteAssembler";
inline constexpr std::string_view front_end = "Frontend", back_end = "Backend";
/// On a header. It lies inside the phase of the header that includes it.
inline constexpr std::string_view header = "Source";
inline constexpr std::string_view class_template = "InstantiateClass",
                                  function_template = "InstantiateFunction";
inline constexpr std::string_view variable_template = "InstantiateVariable";
/// Passes over one function, in LLVM and in GCC.
inline constexpr std::string_view llvm_optimiser = "PassManager<Function>", gcc_optimiser = "GimplePasses";
inline constexpr std::string_view llvm_machine_code = "OptFunction", gcc_machine_code = "RtlPasses";
/// GCC runs it in the middle of whichever function is being compiled when its memory has grown enough.
inline constexpr std::string_view collector = "CollectGarbage";

/// A summed metric: the size of the source file on its compile, and of a header each time that it is parsed.
inline constexpr std::string_view source_bytes = "source_bytes";
/// A summed metric: the instructions or operations that a pass added, less those that it removed.
inline constexpr std::string_view size_change = "size_change";
/// A metric that marks a call as the rest of an earlier one, which a hook had to interrupt to keep the phases
/// nested. A reader takes such calls off the count, and does not show the metric.
inline constexpr std::string_view resumed = "phasetrace/resumed";

/// GCC's temporary files, such as /tmp/ccAb12Cd.o, have other names in each run, and could never be compared.
constexpr std::string_view without_random_name(std::string_view path) noexcept {
  const std::size_t name = path.rfind("/cc");
  const bool is_temporary = name != std::string_view::npos && path[0] == '/' &&
                            path.find_first_of("./", name + 1) == name + 9 && path[name + 9] == '.';
  return is_temporary ? "(temporary file)" : path;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::compile_names
