// The names of the phases and metrics from which a reader makes the views of a build. Most come from clang's
// own traces, and the hooks for clang and GCC both use them.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <string_view>

namespace phasetrace {
  inline namespace PHASETRACE_DETAIL_RELEASE {
    namespace detail {
      namespace compile_names {

/// A whole compile, whose subject is the source file; and a whole link.
inline constexpr std::string_view compile = "ExecuteCompiler", link = "ExecuteLinker";
inline constexpr std::string_view assemble = "ExecuteAssembler";
inline constexpr std::string_view front_end = "Frontend", back_end = "Backend";
/// The parsing of one header, which is the subject. It nests inside the phase of the file that includes the
/// header.
inline constexpr std::string_view header = "Source";
inline constexpr std::string_view class_template = "InstantiateClass",
                                  function_template = "InstantiateFunction";
inline constexpr std::string_view variable_template = "InstantiateVariable";
/// Passes over one function, in LLVM and in GCC.
inline constexpr std::string_view llvm_optimiser = "PassManager<Function>", gcc_optimiser = "GimplePasses";
inline constexpr std::string_view llvm_machine_code = "OptFunction", gcc_machine_code = "RtlPasses";
/// GCC's garbage collector. It runs whenever memory has grown enough, in the middle of whichever function is
/// being compiled.
inline constexpr std::string_view collector = "CollectGarbage";

/// A summed metric: the size of the source file, on the compile's phase, and the size of a header, each time
/// that the header is parsed.
inline constexpr std::string_view source_bytes = "source_bytes";
/// A summed metric: the instructions or operations that a pass added, less those that it removed.
inline constexpr std::string_view size_change = "size_change";
/// A metric that marks a call as the continuation of an earlier call, which a hook had to interrupt to keep
/// the phases nested. A reader subtracts such calls from the count, and does not show the metric.
inline constexpr std::string_view resumed = "phasetrace/resumed";

/// Replaces the path of one of GCC's temporary files, such as /tmp/ccAb12Cd.o, with a fixed name. Those paths
/// differ in each run, so two runs could not be compared.
constexpr std::string_view without_random_name(std::string_view path) noexcept {
  const std::size_t name = path.rfind("/cc");
  const bool is_temporary = name != std::string_view::npos && path[0] == '/' &&
                            path.find_first_of("./", name + 1) == name + 9 && path[name + 9] == '.';
  return is_temporary ? "(temporary file)" : path;
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::compile_names
