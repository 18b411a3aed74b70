#include "import.hpp"

#include "build_totals.hpp"
#include "builds.hpp"
#include "header_paths.hpp"
#include "job_files.hpp"
#include "names/demangler.hpp"
#include "read_ahead.hpp"
#include "trace_import.hpp"
#include "trace_timeline.hpp"

#include <phasetrace/support/figures.hpp>

namespace phasetrace::cli {
namespace {

using detail::profile_builder;

/// Whether LLVM counted more calls of some phase than it wrote events.
bool is_thinned(const trace& read) {
  std::vector<std::uint64_t> written(read.texts.size());
  for (const trace_process& process : read.processes)
    for (const trace_thread& thread : process.threads)
      for (const trace_span& span : thread.spans)
        ++written[span.name];
  return std::any_of(read.summaries.begin(), read.summaries.end(),
                     [&](const trace_summary& each) { return each.count > written[each.name]; });
}

std::vector<detail::input_file> traces_among(const detail::input_listing& inputs) {
  std::vector<detail::input_file> traces;
  std::copy_if(inputs.files.begin(), inputs.files.end(), std::back_inserter(traces),
               [](const detail::input_file& file) { return file.kind == detail::input_kind::json; });
  return traces;
}

class trace_reader {
public:
  trace_reader(const input_set& inputs, const read_options& options, build_totals& build)
      : inputs_{inputs}, options_{options}, build_{build} {
    std::vector<std::string> paths;
    paths.reserve(files_.size());
    for (const detail::input_file& file : files_)
      paths.push_back(file.path);
    run_folders_ = find_run_folders(paths);
    for (const std::string& path : paths)
      headers_.try_emplace(run_folder_of(path), !inputs.options.takes_headers_as_spelled)
          .first->second.expect(path);
  }

  status add_next(const detail::input_file& file, profile_builder& builder) {
    result<trace> read = ahead_.next();
    if (!read)
      return failure{read.error()};
    if (read->kind == trace_kind::other_json && file.was_named)
      return failure{file.path + ": not a phasetrace recording, and not a trace: it has no trace events"};
    // CMake tries the compiler out with the project's flags, long before the build.
    if (!file.was_named && detail::ends_with(file.path, "CompilerId.json"))
      read->kind = trace_kind::other_json;
    // An export next to its recordings would count everything twice.
    if (read->kind == trace_kind::other_json || (read->kind == trace_kind::own_export && !file.was_named)) {
      builder.add_dropped(read->kind == trace_kind::other_json ? "other_json_files" : "exported_files", 1);
      return {};
    }
    if (read->processes.empty())
      return failure{file.path + ": the trace has no event that phasetrace can use"};
    if (is_copy(*read, file.path, builder))
      return {};
    if (const process_info* recorded = recording_of(*read, builder)) {
      leave_out(file.path, *recorded, builder);
      return {};
    }
    if (read->is_cut)
      builder.add_warning(file.path + ": the trace is cut short; only its whole events are used");
    count_losses(*read, builder);
    add(*read, file, builder);
    return {};
  }

  /// What only all of the traces together show.
  void finish(profile& all) const {
    all.notes.insert(all.notes.end(), inputs_.notes.begin(), inputs_.notes.end());
    if (tells_builds_by_date())
      split_into_builds(all, dated_);
    for (const auto& [folder, headers] : headers_) {
      if (const std::string doubt = headers.doubt(); !doubt.empty()) {
        all.warnings.push_back(doubt);
        break;
      }
    }
    const auto is_recorded = [](const process_info& each) { return detail::is_recording_name(each.path); };
    if (has_added_llvm_ && std::any_of(all.processes.begin(), all.processes.end(), is_recorded))
      all.warnings.emplace_back(
          "recordings and clang's traces are added up; if they are of the same files, name only one kind");
    if (!inputs_.options.subject_keys.empty() && !has_chosen_subjects_)
      all.warnings.push_back(
          fmt::format("no trace event has \"{}\" among its args, so --subject-key changes nothing",
                      fmt::join(inputs_.options.subject_keys, "\" or \"")));
    const auto note = [&all](std::int64_t ns, std::string_view before, std::string_view after) {
      if (ns != 0)
        all.notes.push_back(fmt::format("{}{}{}", before, detail::time_text(ns).view(), after));
    };
    note(lost_.invalid_ns, "the trace events that were dropped hold ", "");
    note(lost_.rounding_ns, "",
         " were cut from events that outlast their parent by up to 1 us, as a rounding error");
    note(overlap_ns_, "events on one thread overlap in part for ", ", which counts toward each of them");
  }

private:
  /// False if the traces' runs are already known, so their sources need not be looked up on disk.
  bool tells_builds_by_date() const { return !inputs_.only_run && run_folders_.empty(); }

  std::string run_folder_of(const std::string& path) const {
    const auto found = run_folders_.find(path);
    return found != run_folders_.end() ? found->second : "";
  }

  void count_losses(const trace& read, profile_builder& builder) {
    for (const auto& [reason, count] : read.dropped)
      builder.add_dropped(reason, count);
    detail::add_capped(lost_.invalid_ns, read.lost.invalid_ns);
    detail::add_capped(lost_.rounding_ns, read.lost.rounding_ns);
    detail::add_capped(overlap_ns_, overlap_ns_of(read));
    has_chosen_subjects_ |= read.has_chosen_subjects;
  }

  /// LLVM's own traces have a pid and a date. Any other is taken for a copy only of its compressed twin.
  bool is_copy(const trace& read, const std::string& path, profile_builder& builder) {
    const trace_process& process = read.processes[0];
    const std::string_view twin =
        std::string_view{path}.substr(0, path.size() - (detail::ends_with(path, ".gz") ? 3 : 0));
    const bool has_identity = read.kind == trace_kind::llvm && process.name != 0;
    const auto [first, is_new] = first_paths_.try_emplace(
        fmt::format("{} {} {} {} {}", process.pid, process.start_ns, process.end_ns, read.texts.size(),
                    has_identity ? std::to_string(read.stated_origin_ns) : std::string{twin}),
        path);
    if (is_new)
      return false;
    const bool is_of_other_run = run_folder_of(path) != run_folder_of(first->second);
    if (!std::exchange(has_met_copy_, true))
      builder.add_warning(path + " is a copy of " + first->second +
                          (is_of_other_run ? ", so those runs hide the noise; clean between builds"
                                           : ", and like any other copy is left out"));
    builder.add_dropped("copied_files", is_of_other_run ? 0 : 1);
    return !is_of_other_run;
  }

  /// A process that uses LLVM's profiler and phases writes both kinds of file. Null if it wrote only this
  /// one.
  const process_info* recording_of(const trace& read, const profile_builder& builder) {
    const std::vector<process_info>& known = builder.processes();
    for (; indexed_ < known.size(); ++indexed_)
      if (paths_added_.count(known[indexed_].path) == 0)
        recordings_by_pid_.emplace(known[indexed_].pid, indexed_);
    if (read.kind != trace_kind::llvm)
      return nullptr;
    const trace_process& traced = read.processes[0];
    for (auto [each, end] = recordings_by_pid_.equal_range(traced.pid); each != end; ++each) {
      const process_info& recorded = known[each->second];
      const std::int64_t later_by = recorded.start_ns - read.origin_ns;
      if (later_by <= traced.end_ns && traced.start_ns - recorded.duration_ns <= later_by)
        return &recorded;
    }
    return nullptr;
  }

  void leave_out(const std::string& path, const process_info& recorded, profile_builder& builder) {
    builder.add_dropped("traces_of_recorded_processes", 1);
    if (!std::exchange(has_left_out_, true))
      builder.add_warning(path + " is left out, as is any other trace of a process that was recorded: with " +
                          recorded.path + ", its time would count twice. To read the trace, name it alone");
  }

  void add(trace& read, const detail::input_file& file, profile_builder& builder) {
    const std::string& path = file.path;
    paths_added_.insert(path);
    const bool is_llvms = read.kind == trace_kind::llvm, adds_to_build = is_llvms && options_.with_totals;
    if (is_llvms && tells_builds_by_date())
      dated_[path] = dates_of(read);
    if (is_llvms && (options_.with_totals || options_.on_process))
      headers_.at(run_folder_of(path)).rename(read, path);
    if (adds_to_build)
      begin_file(read, path, builder);
    trace_import import{read, builder, adds_to_build ? &build_ : nullptr};
    for (const trace_process& process : read.processes) {
      process_info info = import.describe(process, path);
      // Only LLVM's traces say when they were taken, so any other is a run by itself.
      info.run_id = is_llvms ? inputs_.only_run.value_or(run_folder_of(path)) : path;
      info.read_timeline = [source = timelines_, file, pid = process.pid](timeline_visitor& visitor) {
        source->replay(file, pid, visitor);
      };
      if (options_.on_process) {
        profile_builder own;
        trace_import{read, own, nullptr}.add_totals(process);
        own.add_process(info);
        options_.on_process(own.finish());
      }
      if (const std::optional<std::int64_t> shortest_ns = builder.shortest_phase_wanted(info))
        replay_process(process, read.texts, builder.texts(), *builder.observer(), *shortest_ns);
      if (options_.with_totals)
        import.add_totals(process);
      builder.add_process(std::move(info));
    }
  }

  void begin_file(const trace& read, const std::string& path, profile_builder& builder) {
    std::int64_t total_ns = 0;
    for (const trace_process& process : read.processes)
      detail::add_capped(total_ns, process.end_ns - process.start_ns);
    build_.begin_trace(path, total_ns);
    // Where headers have a track of their own, clang counts only some of them, or none.
    const bool has_overlay =
        std::any_of(read.processes.begin(), read.processes.end(), [](const trace_process& process) {
          return std::any_of(process.threads.begin(), process.threads.end(),
                             [](const auto& thread) { return thread.is_overlay; });
        });
    for (const trace_summary& each : read.summaries)
      if (!has_overlay || read.texts[each.name] != detail::compile_names::header)
        build_.add_count_by_clang(read.texts[each.name], each.count);
    has_added_llvm_ = true;
    if (!has_noted_thinning_ && is_thinned(read)) {
      has_noted_thinning_ = true;
      builder.add_note(thinning_note);
    }
  }

  const input_set& inputs_;
  const read_options& options_;
  build_totals& build_;
  const std::vector<detail::input_file> files_ = traces_among(inputs_.listing);
  read_ahead ahead_{files_, inputs_.options.subject_keys};
  std::map<std::string, std::string> run_folders_;
  /// By run folder.
  std::map<std::string, header_paths> headers_;
  dated_traces dated_;
  std::set<std::string> paths_added_;
  /// By what a copy would share with it.
  std::map<std::string, std::string> first_paths_;
  /// Indices into the builder's processes, of which the first `indexed_` have been looked at.
  std::multimap<std::uint32_t, std::size_t> recordings_by_pid_;
  std::size_t indexed_ = 0;
  lost_time lost_;
  std::int64_t overlap_ns_ = 0;
  bool has_added_llvm_ = false, has_noted_thinning_ = false, has_left_out_ = false, has_met_copy_ = false,
       has_chosen_subjects_ = false;
  std::shared_ptr<trace_timelines> timelines_ =
      std::make_shared<trace_timelines>(inputs_.options.subject_keys);
};

status add_jobs(const detail::input_file& file, const input_set& inputs, std::set<std::string>& seen,
                profile_builder& builder) {
  result<job_file> read =
      file.kind == detail::input_kind::manifest ? read_manifest(file) : read_ninja_log(file);
  if (!read)
    return failure{read.error()};
  for (detail::run_jobs& each : read->runs) {
    // Ninja's builds have no ids, so a copy of its log is known by its jobs.
    const bool is_from_ninja = file.kind == detail::input_kind::ninja_log;
    const detail::job_info last = is_from_ninja ? each.jobs.back() : detail::job_info{};
    const std::string identity = is_from_ninja ? fmt::format("{} {} {} {}", each.jobs.size(), last.start_ns,
                                                             last.wall_ns, last.command[0])
                                               : each.run.id;
    const bool is_wanted =
        !inputs.only_run || each.run.id == inputs.only_run || inputs.logged_runs.count(each.run.id) != 0;
    if (is_wanted && (seen.insert(identity).second || (is_from_ninja && last.start_ns < earliest_date_ns)))
      builder.jobs().add(std::move(each));
  }
  for (const std::string& note : read->notes)
    builder.add_note(note);
  for (std::string& warning : read->warnings)
    builder.add_warning(std::move(warning));
  return {};
}

/// Jobs come first, since each process looks for its own. A manifest tells more of them than Ninja's log.
/// Traces come last, since each looks for a recording of its process.
detail::input_listing in_reading_order(detail::input_listing inputs) {
  std::vector<detail::input_file>& files = inputs.files;
  const auto is_manifest = [](const auto& file) { return file.kind == detail::input_kind::manifest; };
  const auto is_found_log = [](const auto& file) {
    return file.kind == detail::input_kind::ninja_log && !file.was_named;
  };
  if (std::any_of(files.begin(), files.end(), is_manifest))
    files.erase(std::remove_if(files.begin(), files.end(), is_found_log), files.end());
  std::stable_partition(files.begin(), files.end(), [](const auto& file) { return file.holds_jobs(); });
  std::stable_partition(files.begin(), files.end(),
                        [](const auto& file) { return file.kind != detail::input_kind::json; });
  return inputs;
}

} // namespace

result<profile> read_with_traces(const input_set& inputs, read_options options, const measure& by,
                                 detail::process_observer* observer) {
  options.run_id = inputs.only_run.value_or("");
  options.symbol_folders = inputs.options.symbol_folders;
  use_all_demanglers();
  profile_builder builder{observer};
  build_totals build{builder.texts(), by};
  builder.on_recorded_thread = [&build](const detail::thread_calls& calls) { build.add_recorded(calls); };
  std::set<std::string> runs_seen;
  trace_reader traces{inputs, options, build};
  result<profile> all = detail::read_inputs(
      in_reading_order(inputs.listing), options, builder, [&](const detail::input_file& file) {
        return file.holds_jobs() ? add_jobs(file, inputs, runs_seen, builder)
                                 : traces.add_next(file, builder);
      });
  if (all) {
    all->build = build.finish();
    traces.finish(*all);
    if (std::string warning = take_demangling_warning(); !warning.empty())
      all->warnings.push_back(std::move(warning));
  }
  return all;
}

result<profile> read_some(const input_set& inputs, const read_options& options, const measure& by,
                          detail::process_observer* observer) {
  result<profile> all = read_with_traces(inputs, options, by, observer);
  const std::vector<detail::input_file>& files = inputs.listing.files;
  if (!all || !all->processes.empty() || !all->runs.empty() || inputs.only_run || files.empty())
    return all;
  return failure{"there is no recording or trace, only " +
                 std::string{all->dropped.count("exported_files") != 0
                                 ? "exports, which are read if you name them,"
                                 : "other JSON,"} +
                 " such as " + files[0].path + "; clang writes traces with -ftime-trace"};
}

} // namespace phasetrace::cli
