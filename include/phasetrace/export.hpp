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

/// Formats that need more than the library may depend on are in the command's table.
inline constexpr export_format export_formats[] = {
    {"chrome", write_chrome},         //
    {"csv", write_csv},               //
    {"folded", write_folded},         //
    {"proton", write_proton},         //
    {"speedscope", write_speedscope}, //
};

inline result<export_warnings> export_to_sink(const profile& all, const export_format& format,
                                              const file_reader& read_file, const output::sink& write) {
  export_warnings warnings;
  output out{write};
  const status written = format.write({all, out, warnings, read_file});
  out.flush();
  if (!written)
    return failure{written.error()};
  return warnings;
}

inline result<export_warnings> export_to_file(const profile& all, const export_format& format,
                                              const file_reader& read_file, const std::string& path) {
  int error = 0;
  const auto write_to = [&](const os::file& file) -> result<export_warnings> {
    error = file.error();
    if (error != 0)
      return failure{};
    return export_to_sink(all, format, read_file, [&](std::string_view block) {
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

inline result<profile> read_one_file(const std::string& path) { return read_profile({path}); }

} // namespace detail

/// Passes the profile to `write` in blocks, in `format`: "chrome", "csv", "folded", "proton" or "speedscope".
/// Timelines, and the rows of "csv" for several processes, are streamed from their files. An exception from
/// `write` passes through.
inline result<export_warnings> export_profile(const profile& all, std::string_view format,
                                              const std::function<void(std::string_view)>& write) {
  const auto chosen = detail::find_named<detail::export_format>(detail::export_formats, "format", format);
  return chosen ? detail::export_to_sink(all, *chosen, detail::read_one_file, write)
                : failure{chosen.error()};
}

/// The same, to a file. If it fails, it leaves no partial file and keeps an existing one.
inline result<export_warnings> export_profile_to_file(const profile& all, std::string_view format,
                                                      const std::string& path) {
  const auto chosen = detail::find_named<detail::export_format>(detail::export_formats, "format", format);
  return chosen ? detail::export_to_file(all, *chosen, detail::read_one_file, path) : failure{chosen.error()};
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
