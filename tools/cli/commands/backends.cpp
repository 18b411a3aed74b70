// phasetrace backends: which back ends can be used here, and why the others cannot.
#include "command_line.hpp"
#include "launch/backends/catalogue.hpp"
#include "launch/os/tool_workspace.hpp"
#include "output/console.hpp"
#include "output/json_document.hpp"

#include <phasetrace/analysis/report/text/terminal_text.hpp>

namespace phasetrace::cli {
namespace {

class backends_command final : public subcommand {
public:
  void declare(option_list& options) override {
    options.texts("--install-dir", "DIR", folders_, "Look for the tools here first; may be repeated");
    options.flag("--json", json_, "Print it as JSON");
  }

  int run() override {
    for (std::string& folder : folders_)
      folder = checked_install_folder(folder);
    const deferred_interruption interruption;
    const tool_workspace workspace;
    std::vector<verdict> verdicts;
    for (const backend_entry& entry : backend_table) {
      verdicts.push_back({&entry, prepare_backend(entry, request_for(entry), workspace.path())});
      interruption.check();
    }
    answer(json_ ? as_json(verdicts) : as_text(verdicts));
    return 0;
  }

private:
  struct verdict {
    const backend_entry* entry;
    result<ready_backend> ready;
  };

  backend_request request_for(const backend_entry& entry) const {
    constexpr int patience_seconds = 60;
    const auto holder = std::find_if(folders_.begin(), folders_.end(), [&](const std::string& folder) {
      return !find_tool(std::string{entry.name}, folder).empty();
    });
    return {holder != folders_.end() ? *holder : "", {}, {}, patience_seconds};
  }

  static std::string as_text(const std::vector<verdict>& verdicts) {
    std::string text;
    for (const auto& [entry, ready] : verdicts) {
      std::string line = fmt::format("{:<8} {:<9} {}{}", entry->name, ready ? "usable" : "unusable",
                                     entry->summary, entry->is_untried ? " (never run on a GPU)" : "");
      if (!ready)
        line += ": " + ready.error();
      else if (!ready->tool_path.empty())
        line += ": " + (ready->warning.empty() ? ready->tool_title : ready->warning) + " (" +
                ready->tool_path + ')';
      text += detail::printable(line) + '\n';
    }
    return text;
  }

  static std::string as_json(const std::vector<verdict>& verdicts) {
    std::vector<std::string> warnings;
    for (const verdict& each : verdicts)
      if (each.ready && !each.ready->warning.empty())
        warnings.push_back(each.ready->warning);
    return json_document(warnings, [&](detail::json_writer& json) {
      json.key("backends").objects(verdicts, [&](const verdict& each) {
        json.field("name", each.entry->name).field("usable", static_cast<bool>(each.ready));
        json.field("reason", each.ready.error()).field("tool", each.ready ? each.ready->tool_path : "");
      });
    });
  }

  std::vector<std::string> folders_;
  bool json_ = false;
};

} // namespace

subcommand_entry backends_subcommand() {
  return {"backends",
          "List the profiler back ends that can be used here, and why the others cannot" +
              note_on_untried_backends(),
          "phasetrace backends --install-dir /opt/nvidia/nsight-systems",
          std::make_unique<backends_command>()};
}

} // namespace phasetrace::cli
