// The `binutils` hook. GNU's assembler and linkers export nothing to follow, so each run of one is a single
// phase, on its output. That puts them in the same lists as the compilers, and lets them be sampled.
#include "plugins/common/modules.hpp"

#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/support/strings.hpp>

namespace phasetrace::hooks { namespace {

namespace names = detail::compile_names;

/// Empty if none is named, as when the program is only asked for its version.
std::string_view output_among(char** arguments) noexcept {
  std::string_view output;
  for (; arguments[0] != nullptr && arguments[1] != nullptr; ++arguments)
    if (std::string_view{arguments[0]} == "-o")
      output = arguments[1];
    else if (arguments[1][0] == '@' && output.empty())
      output = "(in a response file)";
  return output;
}

void start(char** arguments) {
  const std::string_view output = output_among(arguments);
  if (output.empty() || !start_recording())
    return;
  const bool is_assembler = program_name(detail::resolved_path("/proc/self/exe")) == "as";
  // `exit` destroys a thread_local first, so the phase ends while the recording is still open.
  thread_local const movable_phase whole =
      begin_phase(is_assembler ? names::assemble : names::link, names::without_random_name(output), -1);
}

}} // namespace phasetrace::hooks

extern "C" __attribute__((visibility("default"))) void phasetrace_start_hook(char** arguments) {
  phasetrace::hooks::start(arguments);
}
