// Reading recordings into a profile.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/read/inputs.hpp>
#include <phasetrace/analysis/read/recording_import.hpp>
#include <phasetrace/analysis/read/recording_timeline.hpp>
#include <phasetrace/analysis/read/sample_import.hpp>
#include <phasetrace/analysis/symbols/symbolizer.hpp>
#include <phasetrace/support/result.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

enum class sample_detail {
  none,
  /// Functions' names, from the symbol tables of the binaries that were sampled.
  names,
  /// Also files, lines and inlined functions. This runs addr2line on the binaries that have debug
  /// information.
  lines
};

struct read_options {
  /// If not empty, only the processes of this run are read.
  std::string run_id;
  /// If false, only the processes and their open phases are read, which is quicker.
  bool with_totals = true;
  sample_detail samples = sample_detail::names;
  /// Called before each file, with the number of files read so far and the number in all.
  std::function<void(std::size_t, std::size_t)> on_progress;
  /// Called as each file is read, with a profile of that process alone. The profile has no samples, but has
  /// totals even if `with_totals` is false. It is valid only during the call.
  std::function<void(const profile&)> on_process;
  /// Folders to search, recursively, for the sampled binaries and their debug files.
  std::vector<std::string> symbol_folders;
};

namespace detail {

/// Ends the warning about a file that was found in a folder and cannot be read.
inline constexpr std::string_view skipped_ending = "; skipped";

inline status add_file(const input_file& file, const read_options& options, profile_builder& builder) {
  const std::string& path = file.path;
  result<byte_source> source = byte_source::open(file.readable_path());
  if (!source)
    return failure{source.error()};
  const result<parsed_recording> recording =
      parsed_recording::read(*source, path, builder.observer() != nullptr);
  if (!recording)
    return failure{recording.error()};
  process_info process = describe_process(*recording, path);
  if (!options.run_id.empty() && process.run_id != options.run_id)
    return {};
  process.read_timeline = [file](timeline_visitor& visitor) {
    result<byte_source> again = byte_source::open(file.readable_path());
    return again ? replay_timeline(*again, file.path, visitor) : visitor.on_warning(again.error());
  };
  if (options.on_process) {
    process_info linked = process;
    builder.jobs().link(linked);
    linked.job = no_job;
    profile_builder own;
    import_recording(*recording, std::move(linked), true, own);
    options.on_process(own.finish());
  }
  if (const std::optional<std::int64_t> shortest_ns = builder.shortest_phase_wanted(process))
    replay_parsed(*source, *recording, *builder.observer(), builder.texts(), *shortest_ns);
  import_recording(*recording, std::move(process), options.with_totals, builder);
  if (options.with_totals && options.samples != sample_detail::none)
    import_samples(*recording, builder);
  return {};
}

/// `add_other(file)` is called, in order, for each file that is not a recording, and returns a status.
template <class AddOther>
result<profile> read_inputs(const input_listing& inputs, const read_options& options,
                            profile_builder& builder, AddOther add_other) {
  if (options.samples == sample_detail::lines)
    builder.samples().find_lines = run_symbolizer;
  builder.samples().symbol_folders = options.symbol_folders;
  for (const std::string& warning : inputs.warnings)
    builder.add_warning(warning);
  std::size_t unreadable = 0;
  std::string last_error;
  for (const input_file& file : inputs.files) {
    if (options.on_progress)
      options.on_progress(static_cast<std::size_t>(&file - inputs.files.data()), inputs.files.size());
    const status added =
        file.kind == input_kind::recording ? add_file(file, options, builder) : add_other(file);
    if (added)
      continue;
    if (file.was_named)
      return failure{added.error()};
    ++unreadable;
    last_error = added.error();
    builder.add_warning(last_error + std::string{skipped_ending});
  }
  if (unreadable != 0 && builder.processes().empty() && builder.jobs().size() <= 1 && options.run_id.empty())
    return failure{last_error};
  builder.add_dropped("unreadable_files", unreadable);
  return builder.finish();
}

} // namespace detail

/// Reads recordings, and folders of recordings. Their processes may have finished, have died, or still be
/// running.
///
/// It fails if a file in `paths` is missing or is not a recording, or if nothing at all can be read. A bad
/// file inside a folder, or damage inside a recording, becomes one of the profile's warnings.
inline result<profile> read_profile(const std::vector<std::string>& paths, const read_options& options = {}) {
  const result<detail::input_listing> inputs = detail::find_inputs(paths);
  if (!inputs)
    return failure{inputs.error()};
  detail::profile_builder builder;
  return detail::read_inputs(*inputs, options, builder, [](const auto&) { return status{}; });
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
