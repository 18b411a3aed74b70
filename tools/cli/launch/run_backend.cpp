#include "run_backend.hpp"

#include "launch/backends/shell_words.hpp"
#include "output/console.hpp"

#include <phasetrace/analysis/report/named.hpp>
#include <phasetrace/runtime/sampler/launcher_backend.hpp>
#include <phasetrace/support/strings.hpp>

namespace phasetrace::cli {
namespace {

namespace os = detail::os;

std::vector<std::string> words_of_option(const char* option, const std::string& text) {
  const result<std::vector<std::string>> words = split_shell_words(text);
  if (!words)
    throw bad_input{std::string{option} + ": " + words.error() + ", in: " + text};
  return *words;
}

} // namespace

void run_backend::declare(option_list& options) {
  options.text("--backend", "NAME", name_,
               "Profile with one of: " + detail::names_in(backend_table) + note_on_untried_backends());
  options.text("--backend-args", "WORDS", launch_text_, "Options for the tool when it launches the command");
  options.text("--region-args", "WORDS", region_text_,
               "Options for the tool in each collection, such as --stats=true for nsys");
  options.text("--install-dir", "DIR", install_folder_, "Where the tool is installed (default: on PATH)");
  options.text("--backend-output", "DIR", report_folder_,
               "The folder for the tool's reports (default: as -o)");
  options.whole_number("--backend-timeout", "SECONDS", patience_, 1, 1'000'000,
                       "The longest wait for one step of the tool (default 300)");
}

backend_request run_backend::request() const {
  return {checked_install_folder(install_folder_), words_of_option("--backend-args", launch_text_),
          words_of_option("--region-args", region_text_), static_cast<int>(patience_.value_or(300))};
}

void run_backend::prepare() {
  if (!name_.empty()) {
    const result<backend_entry> found = detail::find_named<backend_entry>(backend_table, "back end", name_);
    if (!found)
      throw bad_input{"--backend: " + found.error()};
    entry_ = *found;
  }
  const bool has_tool = entry_ && entry_->make_driver != nullptr;
  if (!has_tool && (patience_ || !(launch_text_ + region_text_ + install_folder_ + report_folder_).empty()))
    throw bad_input{"--backend-args, --region-args, --install-dir, --backend-output and --backend-timeout "
                    "need --backend perf, nsys or ncu"};
  if (!entry_)
    return;
  request_ = request();
  const deferred_interruption interruption;
  result<ready_backend> ready =
      prepare_backend(*entry_, request_, has_tool ? workspace_.emplace().path() : "");
  interruption.check();
  if (!ready)
    throw bad_input{"--backend " + std::string{entry_->name} + ": " + ready.error()};
  ready_ = std::move(*ready);
  if (!ready_.warning.empty())
    warn(ready_.warning);
}

void run_backend::put_in_environment(const std::string& recordings) {
  if (!entry_)
    return;
  set_environment(detail::backend_module_variable, ready_.module_path);
  set_environment(detail::backend_socket_variable, workspace_ ? tool_run::socket_in(*workspace_) : "");
  if (!workspace_)
    return;
  set_environment(detail::backend_gaps_variable, ready_.driver->needs_gaps_marked() ? "1" : "");
  // A question may have to wait for the stop of an earlier collection, and then for a start.
  set_environment(detail::backend_patience_variable, std::to_string(2 * request_.patience_seconds + 10));
  const std::string folder = report_folder_.empty() ? recordings : detail::with_home_expanded(report_folder_);
  create_writable_folder(folder, "cannot write reports to ");
  report_folder_ = detail::resolved_path(folder);
}

std::unique_ptr<tool_run> run_backend::begin_run(const std::string& run_id,
                                                 const std::vector<std::string>& command) {
  if (ready_.driver == nullptr)
    return nullptr;
  const std::string name{entry_->name};
  return std::make_unique<tool_run>(name, *ready_.driver, *workspace_, request_.patience_seconds,
                                    report_folder_ + '/' + name + '-' + run_id.substr(0, 8), command);
}

} // namespace phasetrace::cli
