#include "control_pipes.hpp"

#include <phasetrace/platform/launcher.hpp>
#include <phasetrace/support/console.hpp>

namespace phasetrace::cli {

namespace os = detail::os;

status control_pipes::create(const std::string& commands, const std::string& answers) {
  for (const std::string& path : {commands, answers}) {
    os::remove_file(path);
    if (mkfifo(path.c_str(), 0600) != 0)
      return failure{"cannot create " + path + ": " + std::string{os::describe_error(errno)}};
  }
  // Neither waits for the tool to open its end.
  commands_ = os::file::open_to_update(commands);
  answers_ = os::file::open_to_read(answers);
  if (const int error = commands_.error() != 0 ? commands_.error() : answers_.error())
    return failure{"cannot open " + commands + ": " + std::string{os::describe_error(error)}};
  return {};
}

bool control_pipes::ask(const std::string& command, int patience_seconds) const {
  char answer[64];
  return os::write_all(commands_.descriptor(), command) == 0 &&
         os::wait_to_read(answers_, os::steady_ns() + std::int64_t{patience_seconds} * 1'000'000'000) &&
         read(answers_.descriptor(), answer, sizeof answer) > 0;
}

} // namespace phasetrace::cli
