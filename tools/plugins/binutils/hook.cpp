// The `binutils` hook. GNU's assembler, linkers and archiver export no functions to intercept, so each run of
// such a program is a single phase, whose subject is the output file. That puts these programs in the same
// lists as the compilers, and lets them be sampled.
#include "plugins/common/modules.hpp"

#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/support/strings.hpp>

namespace phasetrace::hooks { namespace {

namespace names = detail::compile_names;

/// The output file in the arguments. Empty if there is none, as when the program is only asked for its
/// version.
std::string_view output_among(char** arguments) noexcept {
  std::string_view output;
  for (; arguments[0] != nullptr && arguments[1] != nullptr; ++arguments)
    if (std::string_view{arguments[0]} == "-o")
      output = arguments[1];
    else if (arguments[1][0] == '@' && output.empty())
      output = "(in a response file)";
  return output;
}

/// The first archive in the arguments. Empty if there is none.
std::string_view archive_among(char** arguments) noexcept {
  for (; *arguments != nullptr; ++arguments)
    if (detail::ends_with(*arguments, ".a"))
      return *arguments;
  return {};
}

void start(char** arguments) {
  const std::string path = detail::resolved_path("/proc/self/exe");
  const bool is_archiver = is_listed(program_name(path), "ar,ranlib");
  const std::string_view output = is_archiver ? archive_among(arguments) : output_among(arguments);
  if (output.empty() || !start_recording())
    return;
  const std::string_view name = is_archiver                  ? "ExecuteArchiver"
                                : program_name(path) == "as" ? names::assemble
                                                             : names::link;
  // `exit` destroys a thread_local before it runs any other handler, so the phase ends while the recording is
  // still open.
  thread_local const movable_phase whole = begin_phase(name, names::without_random_name(output), -1);
}

}} // namespace phasetrace::hooks

extern "C" __attribute__((visibility("default"))) void phasetrace_start_hook(char** arguments) {
  phasetrace::hooks::start(arguments);
}
