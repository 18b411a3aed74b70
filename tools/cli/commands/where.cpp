// phasetrace where: what each process is doing, or was doing when it died.
#include "command_line.hpp"
#include "inputs.hpp"
#include "output/console.hpp"

#include <phasetrace/platform/files.hpp>
#include <phasetrace/report.hpp>
#include <phasetrace/support/lock.hpp>

#include <algorithm>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

/// As many lines as the terminal shows at once, drawn over the ones before.
std::string as_screen(std::string_view text) {
  const std::size_t rows = os::size_of_terminal(os::standard_output).rows;
  std::string screen = "\x1b[H";
  for (std::size_t row = 1; !text.empty() && (rows == 0 || row < rows); ++row)
    screen.append(detail::take_item(text, '\n')).append("\x1b[K\n");
  return screen + "\x1b[J";
}

class where_command final : public subcommand {
public:
  void declare(option_list& options) override {
    declare_inputs(options, paths_, chosen_);
    options.flag("--json", json_, "Print it as JSON");
    options.flag("--watch", watch_, "Refresh until Ctrl-C, or until the named recordings have all ended");
    options.number("--interval", "SECONDS", interval_, 3600, "Time between refreshes (default 1)");
  }

  int run() override {
    if (watch_ && json_)
      throw bad_input{"--watch and --json cannot be used together"};
    if (interval_ && !watch_)
      throw bad_input{"--interval applies only to --watch"};
    if (watch_)
      return watch();
    const profile all = load_profile(listed_aloud(paths_, chosen_), reading::open_phases_only);
    if (json_) {
      std::string text;
      detail::output out{text};
      detail::json_report{out}.write_where(all);
      out.flush();
      answer(text);
    } else {
      answer(format_where(all, detail::report_options_for(os::standard_output)));
    }
    return 0;
  }

private:
  int watch() const {
    // A build starts jobs one after another, so a folder in which nothing runs just now is still watched.
    const auto is_folder = [](const std::string& path) {
      return os::facts_about(path).kind == os::file_kind::folder;
    };
    const bool expects_more = std::any_of(paths_.begin(), paths_.end(), is_folder);
    const auto is_running = [](const process_info& each) { return each.state == process_state::running; };
    for (;;) {
      const result<input_set> files = list_inputs(paths_, chosen_);
      const result<profile> all =
          files ? try_load_profile(*files, reading::open_phases_only) : failure{files.error()};
      if (!all && !expects_more)
        throw bad_input{all.error()};
      std::string text = all ? format_where(*all, detail::report_options_for(os::standard_output))
                             : "waiting: " + detail::printable(all.error()) + '\n';
      for (const std::string& warning : all ? all->warnings : std::vector<std::string>{})
        text += "warning: " + detail::printable(warning) + '\n';
      answer(os::is_terminal(os::standard_output) ? as_screen(text) : text + '\n');
      if (!expects_more && std::none_of(all->processes.begin(), all->processes.end(), is_running))
        return 0;
      os::sleep_for(static_cast<std::int64_t>(std::max(interval_.value_or(1), 0.05) * 1e9));
    }
  }

  std::vector<std::string> paths_;
  input_options chosen_;
  bool json_ = false, watch_ = false;
  std::optional<double> interval_;
};

} // namespace

subcommand_entry where_subcommand() {
  return {"where", "Show the open phases of running or dead processes", "phasetrace where prof --watch",
          std::make_unique<where_command>()};
}

} // namespace phasetrace::cli
