#include "tool_run.hpp"

#include "commands/command_line.hpp"
#include "output/console.hpp"

#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/support/parse.hpp>

#include <cstdlib>

namespace phasetrace::cli {

using namespace std::chrono_literals;

tool_run::tool_run(std::string name, tool_driver& driver, tool_workspace& workspace, int patience_seconds,
                   const std::string& stem, const std::vector<std::string>& command)
    : name_{std::move(name)}, driver_{driver}, workspace_{workspace}, patience_{patience_seconds},
      collector_{driver, patience_seconds}, socket_{socket_in(workspace)} {
  const result<std::vector<std::string>> words = driver_.launch(stem);
  if (!words)
    throw bad_input{words.error()};
  words_ = *words;
  for (const std::string& word : workspace_.stand_in_for(command))
    words_.push_back(word);
}

child_process tool_run::launch() const {
  return child_process{words_, [this] { workspace_.redirect_streams(); }};
}

std::optional<child_outcome> tool_run::wait_for(child_process& tool, std::chrono::nanoseconds patience) {
  // Signals and the end of the tool are seen only between these waits.
  const std::optional<question> asked = socket_->next(std::min<std::chrono::nanoseconds>(patience, 10ms));
  // Ahead of the answer, or a new capture would join the collection that a dead process left open.
  collector_.abandon([](int process) { return !is_running(process); });
  if (asked)
    answer(*asked);
  const std::optional<pid_t> command = workspace_.entered_by();
  const bool is_alive = command && is_running(*command);
  // A tool would change some signals on their way, and be ended by others.
  tool.pass_signals_to(is_alive ? *command : 0);
  const std::optional<child_outcome> outcome = tool.wait_for(0s);
  const auto now = std::chrono::steady_clock::now();
  if (is_alive || asked)
    last_life_ = now;
  if (!outcome && now - last_life_ >= patience_)
    give_up_on(tool);
  return is_alive ? std::nullopt : outcome;
}

void tool_run::answer(const question& asked) {
  std::string_view rest = std::string_view{asked.text}.substr(1);
  const std::uint64_t capture = std::strtoull(std::string{detail::take_item(rest, ' ')}.c_str(), nullptr, 10);
  if (asked.text[0] == '+') {
    const result<std::string> label = collector_.start(asked.process, capture, std::string{rest});
    if (!asked.answer(label ? '+' + *label : '-' + label.error()))
      collector_.stop(asked.process, capture);
  } else {
    const status stopped = collector_.stop(asked.process, capture);
    asked.answer(stopped ? "+" : '-' + stopped.error());
  }
}

void tool_run::give_up_on(child_process& tool) const {
  tool.stop_all(2s);
  throw bad_input{fmt::format(
      "{} was stopped: after {} s it had not {}{}", name_, patience_.count(),
      workspace_.entered_by() ? "ended, although the command had" : "started the command", what_tool_said())};
}

void tool_run::stop_collecting() {
  is_cut_short_ = true;
  collector_.abandon([](int /*process*/) { return true; });
}

int tool_run::finish(const child_process& tool) {
  socket_.reset();
  driver_.shut_down();
  workspace_.end_helpers();
  const findings found = driver_.finish(collector_.made(), [&tool] { return tool.was_interrupted(); });
  if (!workspace_.entered_by() && !tool.was_interrupted() && !is_cut_short_)
    throw bad_input{name_ + " did not start the command" + what_tool_said()};
  if (const int error = workspace_.start_error())
    return error;
  if (collector_.failures() != 0)
    warn(fmt::format("{} failed {}; first: {}", name_,
                     detail::counted(collector_.failures(), "time", "times"), collector_.first_failure()));
  else if (collector_.made().empty())
    warn(name_ + " collected nothing: no profiled phase ran; --sample=all takes every phase");
  show_findings(found);
  return 0;
}

void tool_run::show_findings(const findings& found) const {
  for (std::string_view lines = found.printed; !lines.empty();)
    show(detail::printable(detail::take_item(lines, '\n')) + '\n');
  for (const std::string& warning : found.warnings)
    warn(warning + (found.needs_log ? what_tool_said() : ""));
  if (found.reports.empty())
    return;
  const std::string& first = found.reports.front();
  tell("", fmt::format("{} made {}, in {} under {}", name_,
                       detail::counted(collector_.made().size(), "collection", "collections"),
                       detail::counted(found.reports.size(), "report", "reports"),
                       first.substr(0, first.rfind('/') + 1)));
  tell("", (found.reports.size() > 1 ? "to open the first: " : "to open it: ") + found.command_to_open);
}

std::string tool_run::what_tool_said() const {
  const std::string said = as_one_line(workspace_.log());
  return said.empty() ? "" : "; it said: " + said;
}

} // namespace phasetrace::cli
