#include "import.hpp"

#include "build_totals.hpp"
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
  trace_import(const trace& read, profile_builder& builder)
      : trace_{read}, builder_{builder}, names_(read.texts.size()), subjects_(read.texts.size()) {}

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
      for (auto span = thread.spans.rbegin(); span != thread.spans.rend(); ++span)
        if (span->incomplete)
          position.phases.push_back(
              {pool()[name(span->name)], pool()[subject(span->subject)], span->length_ns()});
      if (!position.phases.empty())
        info.open.push_back(std::move(position));
    }
    info.state = trace_.is_cut || !info.open.empty() ? process_state::died : process_state::finished;
    return info;
  }

  void add_totals(const trace_process& process) {
    for (const trace_thread& thread : process.threads)
      thread.is_overlay ? add_overlay(thread.spans) : add_thread(thread.spans);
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

  detail::call_node call_of(const trace_span& span, std::uint32_t parent) {
    return {parent,
            name(span.name),
            subject(span.subject),
            detail::call_kind::phase,
            span.incomplete,
            1,
            span.length_ns(),
            span.size};
  }

  /// The last span becomes the first node, so that parents come before their children.
  void add_thread(const std::vector<trace_span>& spans) {
    const auto count = static_cast<std::uint32_t>(spans.size());
    detail::thread_calls calls;
    calls.nodes.reserve(count + std::size_t{1});
    for (auto span = spans.rbegin(); span != spans.rend(); ++span)
      calls.nodes.push_back(call_of(*span, span->parent == no_parent ? 0 : count - span->parent));
    builder_.add_thread(std::move(calls));
  }

  void add_overlay(const std::vector<trace_span>& spans) {
    std::unordered_map<text_id, std::uint32_t> enclosing;
    const auto enter = [&](std::uint32_t at) {
      builder_.add_overlaid_call(call_of(spans[at], 0), spans[at].parent == no_parent,
                                 enclosing[spans[at].subject]++ == 0);
    };
    walk(spans, enter, [&](std::uint32_t at) { --enclosing[spans[at].subject]; });
  }

  const trace& trace_;
  profile_builder& builder_;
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
  trace_reader(const std::vector<std::string>& paths, bool with_totals)
      : ahead_{paths}, run_folders_{find_run_folders(paths)}, with_totals_{with_totals} {}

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
    if (read->is_cut)
      builder.add_warning(file.path + ": the trace is cut short; only its whole events are used");
    add(*read, file.path, builder);
    return {};
  }

  build_profile finish() { return build_.finish(); }

private:
  void add(trace& read, const std::string& path, profile_builder& builder) {
    const auto folder = run_folders_.find(path);
    trace_import import{read, builder};
    for (const trace_process& process : read.processes) {
      process_info info = import.describe(process, path);
      // Only clang's traces say when they were taken, so any other is a run by itself.
      info.run_id = read.kind != trace_kind::clang ? path
                    : folder != run_folders_.end() ? folder->second
                                                   : "";
      info.read_timeline = [source = timelines_, path, pid = process.pid](timeline_visitor& visitor) {
        source->replay(path, pid, visitor);
      };
      if (with_totals_)
        import.add_totals(process);
      builder.add_process(std::move(info));
    }
    if (read.kind != trace_kind::clang || !with_totals_)
      return;
    if (!has_noted_thinning_ && is_thinned(read)) {
      has_noted_thinning_ = true;
      builder.add_note(thinning_note);
    }
    build_.add(read, path, builder.texts());
  }

  read_ahead ahead_;
  std::map<std::string, std::string> run_folders_;
  bool with_totals_, has_noted_thinning_ = false;
  std::shared_ptr<timeline_source> timelines_ = std::make_shared<timeline_source>();
  build_totals build_;
};

/// A hooked clang that also has -ftime-trace writes both kinds of file.
void warn_of_compiles_read_twice(profile& all) {
  std::set<std::string_view> traces;
  for (const compiled_file& file : all.build.files)
    traces.insert(file.name);
  std::map<std::uint32_t, const process_info*> latest;
  for (const process_info& process : all.processes) {
    const process_info* before = std::exchange(latest[process.pid], &process);
    if (before != nullptr && traces.count(before->path) != 0 && detail::is_recording_name(process.path) &&
        process.start_ns - before->start_ns < before->duration_ns)
      return all.warnings.push_back(before->path + " and " + process.path +
                                    " are of the same compile, which is counted twice; name only one kind");
  }
  const auto is_recorded = [](const process_info& each) { return detail::is_recording_name(each.path); };
  if (!traces.empty() && std::any_of(all.processes.begin(), all.processes.end(), is_recorded))
    all.warnings.emplace_back(
        "recordings and clang's traces are added up; if they are of the same files, name only one kind");
}

} // namespace

result<profile> read_with_traces(const detail::input_listing& inputs, const read_options& options) {
  std::vector<std::string> paths;
  for (const detail::input_file& file : inputs.files)
    if (file.is_json)
      paths.push_back(file.path);
  trace_reader traces{paths, options.with_totals};
  result<profile> all =
      detail::read_inputs(inputs, options, [&](const detail::input_file& file, profile_builder& builder) {
        return traces.add_next(file, builder);
      });
  if (all) {
    all->build = traces.finish();
    warn_of_compiles_read_twice(*all);
  }
  return all;
}

result<profile> read_some(const detail::input_listing& inputs, const read_options& options) {
  result<profile> all = read_with_traces(inputs, options);
  if (!all || !all->processes.empty() || !options.run_id.empty() || inputs.files.empty())
    return all;
  return failure{"there is no recording or trace, only " +
                 std::string{all->dropped.count("exported_files") != 0
                                 ? "exports, which are read if you name them,"
                                 : "other JSON,"} +
                 " such as " + inputs.files[0].path + "; clang writes traces with -ftime-trace"};
}

} // namespace phasetrace::cli
