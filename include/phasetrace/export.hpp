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

/// CSV has rows for each process, but a profile holds only the sum over its processes. So if there are
/// several processes, their files are read again.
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

/// Formats that need a library other than fmt are in the command's own table. CSV's writer is null here so
/// that the command, which writes CSV rows while it reads, need not compile `write_csv` and a second reader.
inline constexpr export_format export_formats[] = {
    {"chrome", write_chrome},         //
    {"csv", nullptr},                 //
    {"folded", write_folded},         //
    {"proton", write_proton},         //
    {"speedscope", write_speedscope}, //
};

using exporter = std::function<status(output&, export_warnings&)>;

/// `all` must outlive the result.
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
  // Replace a regular file through a temporary file, following any symbolic link so that the link survives.
  // Write to a device, a pipe or /dev/stdout directly.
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

/// Exports the profile in `format`, which is "chrome", "csv", "folded", "proton" or "speedscope", by calling
/// `write` with one block of text after another. An exception from `write` propagates to the caller.
///
/// Timelines, and the "csv" rows of several processes, are read from the recordings during the export, so
/// those files must still exist.
inline result<export_warnings> export_profile(const profile& all, std::string_view format,
                                              const std::function<void(std::string_view)>& write) {
  const result<detail::exporter> chosen = detail::exporter_of(all, format);
  return chosen ? detail::export_to_sink(*chosen, write) : failure{chosen.error()};
}

/// Like `export_profile`, but writes to a file. On failure, it leaves no partial file, and an existing file
/// is unchanged.
inline result<export_warnings> export_profile_to_file(const profile& all, std::string_view format,
                                                      const std::string& path) {
  const result<detail::exporter> chosen = detail::exporter_of(all, format);
  return chosen ? detail::export_to_file(*chosen, path) : failure{chosen.error()};
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
