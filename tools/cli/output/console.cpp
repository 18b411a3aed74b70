#include "console.hpp"

#include "commands/command_line.hpp"

#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/file.hpp>

namespace phasetrace::cli {

namespace os = detail::os;

void answer(std::string_view text) {
  if (const int error = os::write_all(os::standard_output, text))
    throw bad_input{"cannot write to standard output: " + std::string{os::describe_error(error)}};
}

void show(std::string_view text) { os::write_harmlessly(os::standard_error, text); }

void tell(std::string_view kind, std::string_view message) {
  os::console_writer out{os::standard_error};
  out.put("phasetrace: ");
  out.put(kind);
  out.put_escaped(message);
  out.put("\n");
}

} // namespace phasetrace::cli
