#include "hook.hpp"

#include "commands/command_line.hpp"
#include "hooks/safe_launch.hpp"

#include <phasetrace/analysis/report/named.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

std::string file_of(const hooks::hook& hook) {
  return path_of_module(hook.file != nullptr ? hook.file : hooks::stub_file);
}

bool is_built(const hooks::hook& hook) {
  return os::facts_about(file_of(hook)).kind == os::file_kind::regular;
}

std::string what_is_missing(const hooks::hook& hook) {
  return fmt::format("{} is missing{}{}", file_of(hook), hook.needs.empty() ? "" : "; building it needs ",
                     hook.needs);
}

/// Null if there is none.
const hooks::hook* hook_named(std::string_view name) {
  const auto* found = std::find_if(std::begin(hooks::table), std::end(hooks::table),
                                   [name](const hooks::hook& each) { return each.name == name; });
  return found != std::end(hooks::table) ? found : nullptr;
}

void add_name(std::string_view name, std::string& list) {
  if (!hooks::is_listed(name, list))
    list.append(list.empty() ? "" : ",").append(name);
}

} // namespace

void chosen_hooks::add(std::string_view list) {
  do {
    const std::string_view given = detail::trimmed(detail::take_item(list, ','));
    const std::string name = detail::lower_case(given);
    const hooks::hook* const named = hook_named(name);
    if (named == nullptr && name != "all")
      throw bad_input{
          fmt::format("--hook: \"{}\" is not a hook; use {}, or all", given, detail::names_in(hooks::table))};
    for (const hooks::hook* needed : {named, hook_named("jobs")})
      if (needed != nullptr && !is_built(*needed))
        throw bad_input{"--hook " + name + ": " + what_is_missing(*needed)};
    for (const hooks::hook& each : hooks::table)
      if (named == nullptr || named == &each)
        add_name(each.name, is_built(each) ? names_ : missing_);
  } while (!list.empty());
}

bool chosen_hooks::has(std::string_view name) const { return hooks::is_listed(name, names_); }

void chosen_hooks::put_in_environment() {
  if (empty())
    return;
  std::string stub = path_of_module(hooks::stub_file);
  // The loader splits its list at these, and expands a dollar.
  if (stub.find_first_of(" :$") != std::string::npos)
    stub = scratch_.emplace().link_to(stub, hooks::stub_file);
  // The user's libraries stay first, since some insist on it. An outer run's stub goes.
  std::string preloaded{os::environment_variable("LD_PRELOAD")};
  hooks::copy_without_stub(std::string{preloaded}.c_str(), preloaded.data());
  preloaded.resize(std::strlen(preloaded.c_str()));
  set_environment("LD_PRELOAD", preloaded + (preloaded.empty() ? "" : ":") + stub);
  set_environment(hooks::hooks_variable, names_);
}

void chosen_hooks::keep_files() {
  if (scratch_)
    scratch_->keep();
}

std::string chosen_hooks::warning_about(std::string_view program, bool has_loaded_stub) const {
  const hooks::hook* const hook = hook_named(hook_for(program));
  if (hook == nullptr)
    return {};
  const std::string start = std::string{detail::file_name_of(program)} + " is recorded only as a job: ";
  if (hooks::is_listed(hook->name, missing_) &&
      hooks::is_listed(hooks::program_name(program), hook->programs))
    return start + what_is_missing(*hook);
  return has(hook->name) && !has_loaded_stub
             ? start +
                   "it loads no hook, being static, set-uid, for another C library, or run without LD_PRELOAD"
             : "";
}

std::string_view hook_for(std::string_view program) {
  const std::string_view name = hooks::program_name(program);
  for (const hooks::hook& each : hooks::table)
    if (hooks::is_listed(name, each.programs))
      return each.name;
  return hooks::is_listed(name, "gcc,g++") ? "gcc" : "";
}

} // namespace phasetrace::cli
