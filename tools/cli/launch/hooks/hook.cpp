#include "hook.hpp"

#include "commands/command_line.hpp"

#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <sstream>

namespace phasetrace::cli {

namespace os = detail::os;

llvm_hook::llvm_hook() {
  const std::string name = "phasetrace-llvm-loader.so";
  std::string loader = path_of_module(name);
  if (os::facts_about(loader).kind != os::file_kind::regular)
    throw bad_input{"--hook llvm needs " + loader +
                    ", which is built only where LLVM's headers are installed (on Debian: llvm-dev)"};
  // clang splits the variable at spaces. Otherwise the real path is better: it is the same for every run, and
  // still there for a compile that outlives this command.
  if (loader.find(' ') != std::string::npos)
    loader = scratch_.link_to(loader, name);

  // Each "^" puts a word at the front. The pair around the plugin keeps commands that do not optimise, such
  // as a link, from warning about it. clang-cl takes the option only behind -Xclang. A leading "#" silences
  // clang's account of the edits.
  const std::string earlier{os::environment_variable("CCC_OVERRIDE_OPTIONS")};
  if (earlier.find(name) == std::string::npos)
    set_environment("CCC_OVERRIDE_OPTIONS", (earlier.empty() ? "#" : earlier) +
                                                " ^--end-no-unused-arguments ^-fpass-plugin=" + loader +
                                                " ^-Xclang ^--start-no-unused-arguments");
  set_environment("PHASETRACE_HOOK_LOG", log_);
}

std::set<std::string> llvm_hook::warnings() const {
  std::istringstream lines{detail::read_whole_file(log_, std::size_t{64} << 20U)};
  std::set<std::string> distinct;
  for (std::string line; std::getline(lines, line);)
    distinct.insert(line);
  return distinct;
}

} // namespace phasetrace::cli
