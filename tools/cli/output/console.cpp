#include "console.hpp"

#include "commands/command_line.hpp"

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/console.hpp>

namespace phasetrace::cli {

namespace os = detail::os;

void answer(std::string_view text) {
  if (const int error = os::write_all(os::standard_output, text))
    throw bad_input{"cannot write to standard output: " + std::string{os::describe_error(error)}};
}

void show(std::string_view text) { os::write_harmlessly(os::standard_error, text); }

void tell(std::string_view kind, std::string_view message) { detail::say(kind, {message}); }

} // namespace phasetrace::cli
