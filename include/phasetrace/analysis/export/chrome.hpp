// The Chrome trace event format, which Perfetto, DevTools and speedscope open.
#pragma once

#include <phasetrace/analysis/export/export_job.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/command_names.hpp>
#include <phasetrace/analysis/report/jobs_json.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/analysis/report/text/terminal_text.hpp>
#include <phasetrace/support/finite.hpp>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Finds how early the time axis must start. A duration or time span may have begun before its process, and
/// Perfetto drops events that have a negative time.
class lead_time_finder final : public timeline_visitor {
public:
  /// Returns how many nanoseconds before the first process the axis must start.
  static std::int64_t find(const profile& all, std::vector<std::string>& warnings) {
    lead_time_finder finder;
    if (all.durations.empty() && all.time_spans.empty())
      return 0;
    for (const process_info& process : all.processes) {
      finder.offset_ns_ = std::min(process.start_ns - all.processes[0].start_ns, INT64_MAX / 2);
      if (process.read_timeline)
        process.read_timeline(finder);
    }
    if (finder.too_early_ != 0)
      warnings.push_back(
          counted(finder.too_early_, "span starts", "spans start") +
          " over a day before the first process, at negative times that some viewers leave out");
    return finder.lead_ns_;
  }

private:
  /// Viewers store times as doubles, which would lose nanosecond precision if the axis covered decades.
  static constexpr std::int64_t longest_lead_ns = std::int64_t{86'400} * 1'000'000'000;

  void on_message(const timeline_message& message) override {
    const std::int64_t lead_ns = -(offset_ns_ + message.start_ns);
    if (lead_ns > longest_lead_ns)
      ++too_early_;
    else
      lead_ns_ = std::max(lead_ns_, lead_ns);
  }

  std::int64_t offset_ns_ = 0, lead_ns_ = 0;
  std::uint64_t too_early_ = 0;
};

/// All processes are on one time axis.
class chrome_writer final : timeline_visitor {
public:
  chrome_writer(output& out, std::vector<std::string>& warnings) noexcept
      : out_{out}, json_{out}, warnings_{warnings} {}

  void write(const profile& all) {
    const std::int64_t first_ns = all.processes.empty() ? 0 : all.processes[0].start_ns;
    lead_ns_ = lead_time_finder::find(all, warnings_);
    std::vector<const run_info*> runs;
    for (const run_info& run : all.runs)
      if (has_track_of_jobs(all, run))
        runs.push_back(&run);
    std::int64_t origin_ns = all.processes.empty() ? INT64_MAX : first_ns - lead_ns_;
    for (const run_info* run : runs)
      origin_ns = std::min(origin_ns, run->start_ns);
    lead_ns_ = std::min(first_ns - origin_ns, INT64_MAX / 4);
    json_.object([&] {
      // The reader skips traces with this marker, so that an export is not read in addition to the recordings
      // that it was made from.
      json_.key("otherData").object([&] { json_.field("writer", "phasetrace"); });
      json_.field("displayTimeUnit", "ns").key("traceEvents").array([&] {
        for (const process_info& process : all.processes)
          write_process(process, first_ns);
        for (const run_info* run : runs)
          write_jobs(all, *run, origin_ns);
      });
    });
    out_.put('\n');
  }

private:
  static constexpr std::uint64_t past_all_pids = 10'000'000;

  /// Whether to show the run's jobs. Without hooks, a run has only one job, which lasts for the whole trace.
  /// A build from Ninja's log that has no date cannot be placed on the same axis as the processes.
  static bool has_track_of_jobs(const profile& all, const run_info& run) {
    return all.processes.empty() || !run.hooks.empty() ||
           (run.command.empty() && run.start_ns > all.processes[0].start_ns / 2);
  }

  /// Writes the run's jobs as a separate process of the trace. Each job goes on the first thread that is free
  /// when the job starts.
  void write_jobs(const profile& all, const run_info& run, std::int64_t origin_ns) {
    pid_ = past_all_pids + ++repeated_pids_;
    place_.clear();
    offset_ns_ = std::min(run.start_ns - origin_ns, INT64_MAX / 2);
    write_name("process_name", 0, "jobs of " + (run.command.empty() ? run.id : short_command(run.command)));
    std::multimap<std::int64_t, std::uint32_t> busy;
    std::set<std::uint32_t> vacant;
    for (std::size_t at = run.first_job; at < run.first_job + run.job_count; ++at) {
      const job_info& job = all.jobs[at];
      for (; !busy.empty() && busy.begin()->first <= job.start_ns; busy.erase(busy.begin()))
        vacant.insert(busy.begin()->second);
      const auto lane = vacant.empty() ? static_cast<std::uint32_t>(busy.size() + 1)
                                       : vacant.extract(vacant.begin()).value();
      busy.emplace(job.end_ns(), lane);
      write_event(R"("ph":"X","cat":"job")", short_command(job), lane, job.start_ns - run.start_ns, [&] {
        write_microseconds("dur", job.wall_ns);
        json_.key("args").object([&] { write_job(all, job, json_); });
      });
    }
  }

  void write_process(const process_info& process, std::int64_t first_ns) {
    // Containers, `exec` and multiple runs can repeat a pid, and viewers would draw such processes on top of
    // each other. So a repeated pid is replaced by a unique number.
    pid_ = used_pids_.insert(process.pid).second ? process.pid : past_all_pids + ++repeated_pids_;
    place_.clear();
    offset_ns_ = lead_ns_ + std::min(process.start_ns - first_ns, INT64_MAX / 2);
    write_name("process_name", process.pid, short_command(process));
    if (process.read_timeline)
      process.read_timeline(*this);
  }

  void on_thread(std::uint32_t id, std::string_view name) override { write_name("thread_name", id, name); }
  void on_warning(const std::string& message) override { warnings_.push_back(message); }

  PHASETRACE_DETAIL_FLAT void on_phase(const timeline_phase& phase) override {
    write_event(R"("ph":"X","cat":"phase")", phase.name, phase.thread, phase.start_ns, [&] {
      write_microseconds("dur", phase.end_ns - phase.start_ns);
      json_.key("args").object([&] {
        write_phase_attributes(phase.attributes);
        if (!phase.subject.empty())
          json_.field("detail", phase.subject); // The key that clang's traces use.
        if (phase.size >= 0)
          json_.field("size", phase.size);
        if (phase.incomplete)
          json_.field("incomplete", true);
      });
    });
  }

  void on_message(const timeline_message& message) override {
    const auto write_arguments = [&] {
      json_.key("args").object([&] { write_attributes(message.attributes); });
    };
    if (message.kind == listener_kind::event) {
      write_event(R"("ph":"i","cat":"event")", message.name, message.thread, message.start_ns, [&] {
        json_.field("s", "t");
        write_arguments();
      });
    } else if (message.kind == listener_kind::scalar) {
      if (is_finite(message.value.as_double()))
        write_event(R"("ph":"C","cat":"scalar")", message.name, message.thread, message.start_ns,
                    [&] { json_.key("args").object([&] { json_.field("value", message.value); }); });
    } else {
      // Durations and time spans may overlap anything, so each is written as a pair of async events with a
      // unique id.
      const bool is_duration = message.kind == listener_kind::duration;
      const std::string id = fmt::format("0x{:x}", ++last_span_id_);
      const auto write_rest = [&] {
        json_.field("id", id);
        write_arguments();
      };
      write_event(is_duration ? R"("ph":"b","cat":"duration")" : R"("ph":"b","cat":"time_span")",
                  message.name, message.thread, message.start_ns, write_rest);
      write_event(is_duration ? R"("ph":"e","cat":"duration")" : R"("ph":"e","cat":"time_span")",
                  message.name, message.thread, message.end_ns, write_rest);
    }
  }

  /// `type_fields` is preformatted JSON, because the overhead of each write is larger than the cost of
  /// copying its bytes.
  template <class Write>
  void write_event(std::string_view type_fields, std::string_view name, std::uint32_t thread,
                   std::int64_t at_ns, Write write_rest) {
    json_.new_line().object([&] {
      json_.raw(type_fields).field("name", name).raw(place_of(thread));
      write_microseconds("ts", offset_ns_ + at_ns);
      write_rest();
    });
  }

  void write_name(std::string_view kind, std::uint32_t thread, std::string_view name) {
    write_event(R"("ph":"M","cat":"__metadata")", kind, thread, 0,
                [&] { json_.key("args").object([&] { json_.field("name", name); }); });
  }

  /// Returns the `pid` and `tid` fields as JSON. They are cached, because they stay the same for many
  /// consecutive events.
  std::string_view place_of(std::uint32_t thread) {
    if (PHASETRACE_DETAIL_UNLIKELY(place_.empty() || thread != thread_))
      move_to(thread);
    return place_;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void move_to(std::uint32_t thread) {
    place_ = fmt::format(R"("pid":{},"tid":{})", pid_, thread_ = thread);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE void write_phase_attributes(attribute_list attributes) {
    for (const attribute& each : attributes) {
      const bool is_taken = each.key == "detail" || each.key == "size" || each.key == "incomplete";
      json_.text_key(std::string{is_taken ? "attribute." : ""}.append(each.key)).value(each.value);
    }
  }

  void write_attributes(attribute_list attributes) {
    for (const attribute& each : attributes)
      json_.text_key(each.key).value(each.value);
  }

  /// Writes exactly three decimals, with integer arithmetic. Rounding could make a child end after its
  /// parent.
  void write_microseconds(std::string_view key, std::int64_t ns) {
    const std::int64_t size = ns < 0 ? -ns : ns;
    json_.key(key).raw(ns < 0 ? "-" : "");
    out_.put_in_place(32, [size](char* out) {
      out = std::to_chars(out, out + 20, size / 1000).ptr;
      *out++ = '.';
      for (const std::int64_t digit : {size % 1000 / 100, size % 100 / 10, size % 10})
        *out++ = static_cast<char>('0' + digit);
      return out;
    });
  }

  output& out_;
  json_writer json_;
  std::vector<std::string>& warnings_;
  std::set<std::uint32_t> used_pids_;
  std::uint64_t repeated_pids_ = 0;
  std::uint64_t pid_ = 0;
  std::uint32_t thread_ = 0;
  std::string place_;
  std::int64_t lead_ns_ = 0, offset_ns_ = 0;
  std::uint64_t last_span_id_ = 0;
};

inline status write_chrome(const export_job& job) {
  const std::vector<process_info>& processes = job.all.processes;
  const auto having =
      static_cast<std::size_t>(std::count_if(processes.begin(), processes.end(), has_readable_timeline));
  if (having == 0 && !processes.empty() && job.all.jobs.size() <= job.all.runs.size())
    return failure{
        "the chrome format needs a timeline, and only totals were recorded; record to a folder with "
        "PHASETRACE_DATA=timeline"};
  if (having != processes.size())
    job.warnings.push_back(counted(processes.size() - having, "process has", "processes have") +
                           " no timeline");
  warn_of_full_timelines(job);
  chrome_writer{job.out, job.warnings}.write(job.all);
  return {};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
