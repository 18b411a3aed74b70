// Writing a profile in other tools' formats.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/analysis/export/chrome.hpp>
#include <phasetrace/analysis/export/csv.hpp>
#include <phasetrace/analysis/export/export_job.hpp>
#include <phasetrace/analysis/export/folded.hpp>
#include <phasetrace/analysis/export/proton.hpp>
#include <phasetrace/analysis/export/speedscope.hpp>
#include <phasetrace/analysis/report/named.hpp>
#include <phasetrace/profile.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/replacement.hpp>
#include <phasetrace/support/strings.hpp>

#include <functional>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

/// A profile holds only the sum of its processes' rows, so those of several come from their files.
inline status write_csv(const export_job& job) {
  job.out.put(csv_heading);
  if (job.all.processes.size() == 1) {
    write_csv_rows(job.all, job.out);
    return {};
  }
  std::vector<std::string> paths;
  paths.reserve(job.all.processes.size());
  for (const process_info& process : job.all.processes)
    paths.push_back(process.path);
  read_options options;
  options.with_totals = false;
  options.on_process = [&job](const profile& one) { write_csv_rows(one, job.out); };
  const result<profile> read = read_profile(paths, options);
  return read ? status{} : failure{read.error()};
}

/// Formats that need more than the library may depend on are in the command's table. CSV has no
/// writer here, since the command writes its rows while it reads, and need not compile a second reader.
inline constexpr export_format export_formats[] = {
    {"chrome", write_chrome},         //
    {"csv", nullptr},                 //
    {"folded", write_folded},         //
    {"proton", write_proton},         //
    {"speedscope", write_speedscope}, //
};

using exporter = std::function<status(output&, export_warnings&)>;

/// The profile outlives the result.
inline result<exporter> exporter_of(const profile& all, std::string_view format) {
  const auto chosen = find_named<export_format>(export_formats, "format", format);
  if (!chosen)
    return failure{chosen.error()};
  return exporter{[&all, write = chosen->write != nullptr ? chosen->write : write_csv](
                      output& out, export_warnings& warnings) {
    return write({all, out, warnings});
  }};
}

inline result<export_warnings> export_to_sink(const exporter& write_export, const output::sink& write) {
  export_warnings warnings;
  output out{write};
  const status written = write_export(out, warnings);
  out.flush();
  if (!written)
    return failure{written.error()};
  return warnings;
}

inline result<export_warnings> export_to_file(const exporter& write_export, const std::string& path) {
  int error = 0;
  const auto write_to = [&](const os::file& file) -> result<export_warnings> {
    error = file.error();
    if (error != 0)
      return failure{};
    return export_to_sink(write_export, [&](std::string_view block) {
      error = error != 0 ? error : os::write_harmlessly(file.descriptor(), block);
    });
  };
  result<export_warnings> written = failure{};
  // A device, a pipe or /dev/stdout is written where it is; a link to a file stays a link.
  const os::file_facts found = os::facts_about(path);
  if (found.kind == os::file_kind::missing ||
      (found.kind == os::file_kind::regular &&
       found.identity != os::facts_about(os::standard_output).identity)) {
    replacement file{resolved_path(path)};
    written = write_to(file.draft());
    error = written && error == 0 ? file.commit() : error;
  } else {
    os::file file = os::file::open_to_append(path);
    written = write_to(file);
    error = error != 0 ? error : file.close_now();
  }
  if (error != 0)
    return failure{"cannot write " + path + ": " + std::string{os::describe_error(error)}};
  return written;
}

} // namespace detail

/// Passes the profile to `write` in blocks, in `format`: "chrome", "csv", "folded", "proton" or "speedscope".
/// Timelines, and the rows of "csv" for several processes, are streamed from their files. An exception from
/// `write` passes through.
inline result<export_warnings> export_profile(const profile& all, std::string_view format,
                                              const std::function<void(std::string_view)>& write) {
  const result<detail::exporter> chosen = detail::exporter_of(all, format);
  return chosen ? detail::export_to_sink(*chosen, write) : failure{chosen.error()};
}

/// The same, to a file. If it fails, it leaves no partial file and keeps an existing one.
inline result<export_warnings> export_profile_to_file(const profile& all, std::string_view format,
                                                      const std::string& path) {
  const result<detail::exporter> chosen = detail::exporter_of(all, format);
  return chosen ? detail::export_to_file(*chosen, path) : failure{chosen.error()};
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
