// phasetrace export: the profile as a web page, or in another tool's format.
#include "command_line.hpp"
#include "import/load_profile.hpp"
#include "inputs.hpp"
#include "output/console.hpp"
#include "page/pages.hpp"
#include "page/process_details.hpp"
#include "pprof.hpp"

#include <phasetrace/export.hpp>
#include <phasetrace/support/settings.hpp>
#include <phasetrace/support/strings.hpp>

namespace phasetrace::cli {
namespace {

/// Those that only the command can write. The page needs more than the profile.
constexpr detail::export_format command_formats[] = {
    {"html", nullptr},
    {"pprof", write_pprof},
};

std::vector<detail::export_format> all_formats() {
  std::vector<detail::export_format> formats{std::begin(detail::export_formats),
                                             std::end(detail::export_formats)};
  formats.insert(formats.end(), std::begin(command_formats), std::end(command_formats));
  return formats;
}

class export_command final : public subcommand {
public:
  void declare(option_list& options) override {
    options.required_text("--format", "FORMAT", format_, "One of: " + detail::names_in(all_formats()));
    options.required_text("-o,--output", "FILE", output_, "The file to write, or - for standard output");
    options.flag("--no-samples", without_samples_, "Give the phases' times even if there are samples");
    inputs_.declare(options);
  }

  int run() override {
    const auto format = detail::find_named<detail::export_format>(all_formats(), "format", format_);
    if (!format)
      throw bad_input{format.error()};
    if (format->write == write_pprof && output_ == "-" &&
        detail::os::is_terminal(detail::os::standard_output))
      throw bad_input{"pprof is a binary format; name a file with -o, or redirect the output"};
    const bool holds_all = format->name == "chrome" || format->name == "csv" || format->name == "proton";
    if (holds_all && !inputs_.is_in_wall_time())
      inputs_.load_measured(reading::totals); // Only to check the name.
    const result<export_warnings> written = deliver([&](detail::output& out, export_warnings& warnings) {
      return format->name == "csv" ? write_rows(out) : write(*format, holds_all, out, warnings);
    });
    shown_.clear();
    if (!written)
      throw bad_input{written.error()};
    for (const std::string& warning : *written)
      warn(warning);
    if (holds_all && !inputs_.is_in_wall_time())
      tell("", fmt::format("{} holds the metrics beside wall time, so --metric changes nothing in it",
                           format->name));
    return 0;
  }

private:
  profile unless_overwritten(profile all) const {
    if (const std::string path = detail::with_home_expanded(output_);
        path != "-" && inputs_.include(all, path))
      throw bad_input{path + " is one of the recordings; choose another file for -o"};
    return all;
  }

  /// Each process's rows are written as its file is read, and are never all in memory.
  status write_rows(detail::output& out) const {
    std::string_view heading = detail::csv_heading;
    const profile all = unless_overwritten(inputs_.load(reading::open_phases_only, [&](const profile& one) {
      out.put(std::exchange(heading, {}));
      detail::write_csv_rows(one, out);
    }));
    out.put(heading);
    detail::write_csv_jobs(all, out);
    return {};
  }

  status write(const detail::export_format& format, bool holds_all_measures, detail::output& out,
               export_warnings& warnings) {
    std::optional<process_details> processes;
    const auto begin_read = [&](const measure& by) {
      return format.name == "html" ? &processes.emplace(by) : nullptr;
    };
    const reading what = without_samples_ ? reading::totals : reading::samples_with_lines;
    profile all =
        unless_overwritten(holds_all_measures ? inputs_.load(what) : inputs_.load_measured(what, begin_read));
    show_timeline_progress(all, shown_);
    return processes ? write_html({all, out, warnings}, *processes) : format.write({all, out, warnings});
  }

  result<export_warnings> deliver(const detail::exporter& write_export) {
    if (const std::string path = detail::with_home_expanded(output_); path != "-")
      return detail::export_to_file(write_export, path);
    // The last block is written from a destructor, which must not throw.
    int error = 0;
    result<export_warnings> written = detail::export_to_sink(write_export, [&](std::string_view block) {
      shown_.clear();
      error = error != 0 ? error : detail::os::write_all(detail::os::standard_output, block);
    });
    if (error != 0)
      return failure{"cannot write to standard output: " + std::string{detail::os::describe_error(error)}};
    return written;
  }

  inputs inputs_;
  progress shown_;
  std::string format_, output_;
  bool without_samples_ = false;
};

} // namespace

subcommand_entry export_subcommand() {
  return {"export", "Write the recordings as a web page, or in another tool's format",
          "phasetrace export --format html -o build.html prof\n"
          "  phasetrace export --format chrome -o trace.json prof\n"
          "  phasetrace export --format folded -o - --latest prof | flamegraph.pl >flame.svg",
          std::make_unique<export_command>()};
}

} // namespace phasetrace::cli
