#include "catalogue.hpp"

#include "commands/command_line.hpp"
#include "launch/os/child.hpp"

#include <phasetrace/analysis/symbols/subprocess.hpp>
#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/runtime/sampler/launcher_backend.hpp>
#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/strings.hpp>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

status prepare_driver(const backend_entry& entry, const backend_request& request, const std::string& scratch,
                      ready_backend& ready) {
  const result<outside_tool> tool =
      outside_tool::open(std::string{entry.name}, request.install_folder, request.patience_seconds);
  if (!tool)
    return failure{tool.error()};
  ready.tool_path = tool->path();
  ready.tool_title = tool->title();
  ready.driver = entry.make_driver({*tool, scratch});
  const result<std::string> warning = ready.driver->check_version();
  if (!warning)
    return failure{warning.error()};
  ready.warning = *warning;

  const bool has_words = !request.launch_words.empty() || !request.region_words.empty();
  const result<option_rules> rules = has_words ? ready.driver->read_rules() : option_rules{};
  const result<staged_options> options =
      rules ? rules->check(request.launch_words, request.region_words) : failure{rules.error()};
  if (status accepted = options ? ready.driver->accept(*options) : failure{options.error()}; !accepted)
    return accepted;
  const std::string harmless = detail::find_program("true");
  const status tried = ready.driver->try_out(harmless.empty() ? "/bin/true" : harmless);
  return tried ? tried : failure{"in a trial run, " + tried.error()};
}

/// It is opened here as it will be in each process.
status prepare_module(const backend_entry& entry, ready_backend& ready) {
  ready.module_path = path_of_module("phasetrace-" + std::string{entry.module} + ".so");
  if (os::facts_about(ready.module_path).kind != os::file_kind::regular)
    return failure{"there is no " + ready.module_path + ", which is built only where CMake finds " +
                   std::string{entry.module_needs}};
  detail::problem why;
  const detail::backend_module* opened = detail::open_backend_module(ready.module_path, why);
  if (opened == nullptr)
    return failure{std::string{why.view()}};
  opened->close();
  return {};
}

} // namespace

std::string note_on_untried_backends() {
  std::string note;
  for (const backend_entry& entry : backend_table)
    if (entry.is_untried)
      note.append(note.empty() ? ". Never run on a GPU: " : ", ").append(entry.name);
  return note;
}

result<ready_backend> prepare_backend(const backend_entry& entry, const backend_request& request,
                                      const std::string& scratch) {
  ready_backend ready;
  status prepared = entry.make_driver != nullptr ? prepare_driver(entry, request, scratch, ready) : status{};
  if (prepared && !entry.module.empty())
    prepared = prepare_module(entry, ready);
  if (!prepared)
    return failure{prepared.error()};
  if (entry.name == "sampler" && !os::can_walk_stacks)
    return failure{"the sampler walks only x86-64 stacks"};
  return ready;
}

std::string checked_install_folder(const std::string& given) {
  if (given.empty())
    return {};
  std::string folder = detail::resolved_path(detail::with_home_expanded(given));
  if (os::facts_about(folder).kind != os::file_kind::folder)
    throw bad_input{"--install-dir: " + folder + " is not a folder"};
  return folder;
}

} // namespace phasetrace::cli
