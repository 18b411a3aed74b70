#include "import.hpp"

#include "build_totals.hpp"
#include "job_files.hpp"
#include "nesting.hpp"
#include "read_ahead.hpp"
#include "run_folders.hpp"

namespace phasetrace::cli {
namespace {

using detail::profile_builder;

/// Reads a trace again for its timeline. It keeps each until all of its processes have been replayed.
class timeline_source {
public:
  void replay(const std::string& path, std::uint32_t pid, timeline_visitor& visitor) {
    const std::lock_guard lock{mutex_};
    const auto [place, is_new] = open_.try_emplace(path);
    open_trace& kept = place->second;
    if (is_new)
      kept.read = parser_.read(path);
    kept.read ? replay(*kept.read, path, pid, visitor) : visitor.on_warning(kept.read.error());
    if (!kept.read || ++kept.replayed >= kept.read->processes.size())
      open_.erase(place);
  }

private:
  struct open_trace {
    result<trace> read = failure{};
    std::size_t replayed = 0;
  };

  static void replay(trace& read, const std::string& path, std::uint32_t pid, timeline_visitor& visitor) {
    const auto process =
        std::lower_bound(read.processes.begin(), read.processes.end(), pid,
                         [](const trace_process& each, std::uint32_t wanted) { return each.pid < wanted; });
    if (process == read.processes.end() || process->pid != pid)
      return visitor.on_warning(path + ": the file has changed, and its timeline is left out");
    replay(*process, read.texts, visitor);
  }

  static void replay(const trace_process& process, detail::text_pool& texts, timeline_visitor& visitor) {
    for (const trace_thread& thread : process.threads) {
      visitor.on_thread(thread.id, texts[thread.name]);
      for (const trace_span& span : thread.spans)
        visitor.on_phase({thread.id,
                          texts[span.name],
                          texts[texts.intern_subject(texts[span.subject])],
                          span.start_ns - process.start_ns,
                          span.end_ns - process.start_ns,
                          span.size,
                          span.incomplete,
                          {}});
    }
    for (timeline_message message : process.messages) {
      message.start_ns -= process.start_ns;
      message.end_ns -= process.start_ns;
      visitor.on_message(message);
    }
  }

  std::mutex mutex_;
  trace_parser parser_;
  std::map<std::string, open_trace> open_;
};

/// Adds one trace's phases and messages to a profile.
class trace_import {
public:
  /// `build` may be null.
  trace_import(const trace& read, profile_builder& builder, build_totals* build)
      : trace_{read}, builder_{builder}, build_{build}, names_(read.texts.size()),
        subjects_(read.texts.size()) {}

  process_info describe(const trace_process& process, const std::string& path) {
    process_info info;
    info.path = path;
    info.pid = process.pid;
    info.command = {process.name != 0 ? std::string{trace_.texts[process.name]} : "process", path};
    info.start_ns = std::max<std::int64_t>(trace_.origin_ns + process.start_ns, 0);
    info.duration_ns = process.end_ns - process.start_ns;
    info.has_timeline = true;
    for (const trace_thread& thread : process.threads) {
      thread_position position{thread.id, pool()[name(thread.name)], {}};
      for (auto span = thread.spans.rbegin(); span != thread.spans.rend(); ++span) {
        detail::add_capped(info.in_phases_ns,
                           span->parent == no_parent && !thread.is_overlay ? span->length_ns() : 0);
        if (span->incomplete)
          position.phases.push_back(
              {pool()[name(span->name)], pool()[subject(span->subject)], span->length_ns(), span->size});
      }
      if (!position.phases.empty())
        info.open.push_back(std::move(position));
    }
    info.state = trace_.is_cut || !info.open.empty() ? process_state::died : process_state::finished;
    return info;
  }

  void add_totals(const trace_process& process) {
    for (const trace_thread& thread : process.threads) {
      detail::thread_calls calls = calls_of(thread, process);
      if (build_ != nullptr)
        build_->add_traced(calls);
      thread.is_overlay ? add_overlay(calls.nodes) : builder_.add_thread(std::move(calls));
    }
    for (const timeline_message& each : process.messages) {
      const std::uint64_t values = each.kind == listener_kind::event ? 0 : 1;
      builder_.add_series(each.kind, {each.name, 1, values, each.value, each.value, each.value});
    }
  }

private:
  detail::text_pool& pool() noexcept { return builder_.texts(); }

  text_id name(text_id id) {
    return names_[id] != 0 ? names_[id] : names_[id] = pool().intern(trace_.texts[id]);
  }

  text_id subject(text_id id) {
    return id == 0 || subjects_[id] != 0 ? subjects_[id]
                                         : subjects_[id] = pool().intern_subject(trace_.texts[id]);
  }

  /// The last span becomes the first node, so that parents come before their children.
  detail::thread_calls calls_of(const trace_thread& thread, const trace_process& process) {
    const auto count = static_cast<std::uint32_t>(thread.spans.size());
    detail::thread_calls calls;
    calls.is_main_thread = thread.id == process.pid;
    calls.nodes.reserve(count + std::size_t{1});
    // Only LLVM's threads are known to be helpers of the main one.
    const bool may_wait = trace_.kind == trace_kind::clang && process.threads.size() > 1;
    for (auto span = thread.spans.rbegin(); span != thread.spans.rend(); ++span)
      calls.nodes.push_back({span->parent == no_parent ? 0 : count - span->parent, name(span->name),
                             subject(span->subject), detail::call_kind::phase, span->incomplete, 1,
                             span->length_ns(), span->size, 0,
                             may_wait ? span->end_ns - process.start_ns : -1});
    return calls;
  }

  void add_overlay(const std::vector<detail::call_node>& nodes) {
    std::unordered_map<text_id, std::uint32_t> enclosing;
    const auto enter = [&](std::uint32_t at) {
      builder_.add_overlaid_call(nodes[at], nodes[at].parent == 0, enclosing[nodes[at].subject]++ == 0);
    };
    detail::walk_calls(nodes, enter, [&](std::uint32_t at) { --enclosing[nodes[at].subject]; });
  }

  const trace& trace_;
  profile_builder& builder_;
  build_totals* build_;
  /// The profile's ids by the trace's; 0 until first needed.
  std::vector<text_id> names_, subjects_;
};

/// Whether clang counted more calls of some phase than it wrote events.
bool is_thinned(const trace& read) {
  std::vector<std::uint64_t> written(read.texts.size());
  for (const trace_process& process : read.processes)
    for (const trace_thread& thread : process.threads)
      for (const trace_span& span : thread.spans)
        ++written[span.name];
  return std::any_of(read.summaries.begin(), read.summaries.end(),
                     [&](const trace_summary& each) { return each.count > written[each.name]; });
}

class trace_reader {
public:
  trace_reader(const std::vector<std::string>& paths, const read_options& options, build_totals& build)
      : ahead_{paths}, run_folders_{find_run_folders(paths)}, options_{options}, build_{build} {}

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
    for (const auto& [reason, count] : read->dropped)
      builder.add_dropped(reason, count);
    if (read->processes.empty())
      return failure{file.path + ": the trace has no event that phasetrace can use"};
    if (const process_info* recorded = recording_of(*read, builder)) {
      leave_out(file.path, *recorded, builder);
      return {};
    }
    if (read->is_cut)
      builder.add_warning(file.path + ": the trace is cut short; only its whole events are used");
    add(*read, file.path, builder);
    return {};
  }

  bool has_added_clang() const { return has_added_clang_; }

private:
  /// A process that uses LLVM's profiler and phases writes both kinds of file. Null if it wrote only this
  /// one.
  const process_info* recording_of(const trace& read, const profile_builder& builder) {
    const std::vector<process_info>& known = builder.processes();
    for (; indexed_ < known.size(); ++indexed_)
      if (paths_added_.count(known[indexed_].path) == 0)
        recordings_by_pid_.emplace(known[indexed_].pid, indexed_);
    if (read.kind != trace_kind::clang)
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

  void add(trace& read, const std::string& path, profile_builder& builder) {
    paths_added_.insert(path);
    const auto folder = run_folders_.find(path);
    const bool adds_to_build = read.kind == trace_kind::clang && options_.with_totals;
    if (adds_to_build)
      begin_file(read, path, builder);
    trace_import import{read, builder, adds_to_build ? &build_ : nullptr};
    for (const trace_process& process : read.processes) {
      process_info info = import.describe(process, path);
      // Only clang's traces say when they were taken, so any other is a run by itself.
      info.run_id = read.kind != trace_kind::clang ? path
                    : folder != run_folders_.end() ? folder->second
                                                   : "";
      info.read_timeline = [source = timelines_, path, pid = process.pid](timeline_visitor& visitor) {
        source->replay(path, pid, visitor);
      };
      if (options_.on_process) {
        profile_builder own;
        trace_import{read, own, nullptr}.add_totals(process);
        own.add_process(info);
        options_.on_process(own.finish());
      }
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
    has_added_clang_ = true;
    if (!has_noted_thinning_ && is_thinned(read)) {
      has_noted_thinning_ = true;
      builder.add_note(thinning_note);
    }
  }

  read_ahead ahead_;
  std::map<std::string, std::string> run_folders_;
  const read_options& options_;
  build_totals& build_;
  std::set<std::string> paths_added_;
  /// Places among the builder's processes, of which the first `indexed_` have been looked at.
  std::multimap<std::uint32_t, std::size_t> recordings_by_pid_;
  std::size_t indexed_ = 0;
  bool has_added_clang_ = false, has_noted_thinning_ = false, has_left_out_ = false;
  std::shared_ptr<timeline_source> timelines_ = std::make_shared<timeline_source>();
};

/// They may be of two builds of the same files.
void warn_of_mixed_kinds(profile& all) {
  const auto is_recorded = [](const process_info& each) { return detail::is_recording_name(each.path); };
  if (std::any_of(all.processes.begin(), all.processes.end(), is_recorded))
    all.warnings.emplace_back(
        "recordings and clang's traces are added up; if they are of the same files, name only one kind");
}

status add_jobs(const detail::input_file& file, const std::string& run_id, profile_builder& builder) {
  result<job_file> read =
      file.kind == detail::input_kind::manifest ? read_manifest(file.path) : read_ninja_log(file.path);
  if (!read)
    return failure{read.error()};
  for (detail::run_jobs& each : read->runs)
    if ((run_id.empty() || each.run.id == run_id) && !builder.jobs().has_run(each.run.id))
      builder.jobs().add(std::move(each));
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

result<profile> read_with_traces(const detail::input_listing& inputs, const read_options& options,
                                 const measure& by) {
  std::vector<std::string> paths;
  for (const detail::input_file& file : inputs.files)
    if (file.kind == detail::input_kind::json)
      paths.push_back(file.path);
  profile_builder builder;
  build_totals build{builder.texts(), by};
  builder.on_recorded_thread = [&build](const detail::thread_calls& calls) { build.add_recorded(calls); };
  trace_reader traces{paths, options, build};
  result<profile> all =
      detail::read_inputs(in_reading_order(inputs), options, builder, [&](const detail::input_file& file) {
        return file.holds_jobs() ? add_jobs(file, options.run_id, builder) : traces.add_next(file, builder);
      });
  if (all) {
    all->build = build.finish();
    if (traces.has_added_clang())
      warn_of_mixed_kinds(*all);
  }
  return all;
}

result<profile> read_some(const detail::input_listing& inputs, const read_options& options,
                          const measure& by) {
  result<profile> all = read_with_traces(inputs, options, by);
  if (!all || !all->processes.empty() || !all->runs.empty() || !options.run_id.empty() ||
      inputs.files.empty())
    return all;
  return failure{"there is no recording or trace, only " +
                 std::string{all->dropped.count("exported_files") != 0
                                 ? "exports, which are read if you name them,"
                                 : "other JSON,"} +
                 " such as " + inputs.files[0].path + "; clang writes traces with -ftime-trace"};
}

} // namespace phasetrace::cli
