// phasetrace export: the profile as a web page, or in another tool's format.
#include "command_line.hpp"
#include "import/load_profile.hpp"
#include "inputs.hpp"
#include "output/console.hpp"
#include "page/pages.hpp"
#include "page/processes.hpp"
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
    const result<export_warnings> written = deliver([&](detail::output& out, export_warnings& warnings) {
      return format->name == "csv" ? write_rows(out) : write(*format, out, warnings);
    });
    shown_.clear();
    if (!written)
      throw bad_input{written.error()};
    for (const std::string& warning : *written)
      warn(warning);
    return 0;
  }

private:
  profile load(reading what, const process_reader& on_process) const {
    profile all = inputs_.load(what, on_process);
    if (const std::string path = detail::with_home_expanded(output_);
        path != "-" && inputs_.include(all, path))
      throw bad_input{path + " is one of the recordings; choose another file for -o"};
    return all;
  }

  /// Each process's rows are written as its file is read, and are never all in memory.
  status write_rows(detail::output& out) const {
    std::string_view heading = detail::csv_heading;
    const profile all = load(reading::open_phases_only, [&](const profile& one) {
      out.put(std::exchange(heading, {}));
      detail::write_csv_rows(one, out);
    });
    out.put(heading);
    detail::write_csv_jobs(all, out);
    return {};
  }

  status write(const detail::export_format& format, detail::output& out, export_warnings& warnings) {
    process_details processes;
    const process_reader add = [&processes](const profile& one) { processes.add(one); };
    profile all = load(without_samples_ ? reading::totals : reading::samples_with_lines,
                       format.name == "html" ? add : nullptr);
    show_timeline_progress(all, shown_);
    return format.name == "html" ? write_html({all, out, warnings}, processes)
                                 : format.write({all, out, warnings});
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
