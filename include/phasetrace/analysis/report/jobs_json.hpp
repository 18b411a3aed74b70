// A profile's runs and jobs as JSON. Each function writes members into an object that the caller has opened.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>

#include <optional>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

template <class Value>
void write_or_null(std::string_view key, const std::optional<Value>& value, json_writer& json) {
  if (value)
    json.field(key, *value);
  else
    json.key(key).raw("null");
}

inline void write_words(std::string_view key, const std::vector<std::string>& words, json_writer& json) {
  json.key(key).array([&] {
    for (const std::string& word : words)
      json.value(word);
  });
}

inline void write_job_end(const job_info& job, json_writer& json) {
  write_or_null("exit_status", job.exit_status, json);
  write_or_null("signal", job.signal, json);
  json.field("out_of_memory", job.is_out_of_memory).field("timed_out", job.is_timed_out);
}

inline void write_job(const profile& all, const job_info& job, json_writer& json) {
  json.field("run_id", all.runs[job.run].id).field("pid", job.pid).field("parent_pid", job.parent_pid);
  write_words("command", job.command, json);
  json.field("start_ns", job.start_ns).field("wall_ns", job.wall_ns).field("self_ns", job.self_ns);
  json.field("wall_share_ns", job.wall_share_ns);
  write_or_null("cpu_ns", job.cpu_ns, json);
  write_or_null("peak_rss_bytes", job.peak_rss_bytes, json);
  json.field("in_phases_ns", job.in_phases_ns).field("state", name_of(job.state));
  write_job_end(job, json);
}

inline void write_runs_and_jobs(const profile& all, json_writer& json) {
  json.key("runs").objects(all.runs, [&](const run_info& run) {
    json.field("run_id", run.id).field("host", run.host).field("path", run.path).field("hooks", run.hooks);
    write_words("command", run.command, json);
    json.field("start_ns", run.start_ns).field("wall_ns", run.wall_ns);
    write_or_null("cpu_ns", run.cpu_ns, json);
    json.field("in_phases_ns", run.in_phases_ns);
    write_job_end(run.last_of_command != no_job ? all.jobs[run.last_of_command] : job_info{}, json);
  });
  json.key("jobs").objects(all.jobs, [&](const job_info& job) { write_job(all, job, json); });
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
