// The profile as JSON. Keys may be added; none is renamed or removed within a schema version.
#pragma once

#include <phasetrace/analysis/model/coverage.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/report/build_json.hpp>
#include <phasetrace/analysis/report/jobs_json.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/analysis/report/views/samples.hpp>

#include <functional>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class json_report {
public:
  explicit json_report(output& out) noexcept : out_{out}, json_{out} {}

  void write_where(const profile& all) {
    write_document(all, [] {});
  }

  /// `write_more` may add keys.
  void write_report(const profile& all, const std::function<void(json_writer&)>& write_more = {}) {
    write_document(all, [&] {
      json_.field("wall_ns", all.wall_ns).field("thread_ns", all.thread_ns);
      json_.field("unattributed_ns", all.unattributed_ns).field("waiting_ns", all.waiting_ns);
      write_or_null("coverage", coverage_of(all).share(), json_);
      json_.key("phases").objects(all.phases, [this](const phase_row& row) {
        json_.field("name", row.name);
        write_totals(row);
        json_.field("waiting_ns", row.waiting_ns);
        write_metrics(row.metrics);
      });
      write_nodes("tree", all.tree);
      json_.key("subjects").objects(all.subjects, [this](const subject_row& row) { write_subject(row); });
      json_.key("outside_phases").object([&] {
        for (const metric& each : all.outside_phases)
          json_.text_key(each.name).value(each.value);
      });
      json_.key("events").objects(all.events, [this](const series_row& row) { write_series(row); });
      json_.key("durations").objects(all.durations, [this](const series_row& row) {
        write_series(row, "total_ns", "min_ns", "max_ns");
      });
      json_.key("time_spans").objects(all.time_spans, [this](const series_row& row) {
        write_series(row, "total_ns", "min_ns", "max_ns");
      });
      json_.key("scalars").objects(all.scalars,
                                   [this](const series_row& row) { write_series(row, "sum", "min", "max"); });
      write_samples(all.samples);
      if (!all.build.files.empty())
        json_.key("build").object([&] { write_build(all, json_); });
      json_.key("dropped").object([&] {
        for (const auto& [reason, count] : all.dropped)
          json_.field(reason, count);
      });
      write_words("notes", all.notes, json_);
      if (write_more)
        write_more(json_);
    });
  }

private:
  template <class Write>
  void write_document(const profile& all, Write write_rest) {
    json_.object([&] {
      json_.field("schema_version", schema_version);
      json_.key("processes").objects(all.processes, [this](const process_info& process) {
        write_process(process);
      });
      write_runs_and_jobs(all, json_);
      write_rest();
      write_words("warnings", all.warnings, json_);
    });
    out_.put('\n');
  }

  void write_process(const process_info& process) {
    json_.field("pid", process.pid).field("parent_pid", process.parent_pid);
    write_words("command", process.command, json_);
    json_.field("state", name_of(process.state)).field("host", process.host).field("run_id", process.run_id);
    json_.field("session", process.session_name)
        .field("working_folder", process.working_folder)
        .field("path", process.path);
    write_or_null("exit_status", process.exit_status, json_);
    json_.field("start_ns", process.start_ns).field("duration_ns", process.duration_ns);
    json_.field("overhead_ns", process.overhead_ns)
        .field("in_phases_ns", process.in_phases_ns - process.waiting_ns);
    json_.field("data", process.has_timeline ? "timeline" : "tree");
    json_.field("granularity_ns", process.granularity_ns).field("thinned", process.thinned);
    write_positions("open", process.open);
    write_positions("suspended", process.suspended);
    write_positions("open_spans", process.open_spans);
  }

  void write_positions(std::string_view key, const std::vector<thread_position>& positions) {
    json_.key(key).objects(positions, [this](const thread_position& position) {
      json_.field("thread", position.thread).field("thread_name", position.thread_name);
      json_.key("task").raw(position.task != 0 ? std::to_string(position.task) : "null");
      json_.key("phases").objects(position.phases, [this](const unfinished_phase& phase) {
        json_.field("name", phase.name).field("subject", phase.subject).field("elapsed_ns", phase.elapsed_ns);
        write_or_null("size", phase.size >= 0 ? std::optional{phase.size} : std::nullopt, json_);
      });
    });
  }

  void write_totals(const phase_totals& totals) {
    json_.field("count", totals.count).field("total_ns", totals.total_ns).field("self_ns", totals.self_ns);
    json_.field("incomplete", totals.incomplete);
  }

  void write_nodes(std::string_view key, const std::vector<tree_node>& nodes) {
    json_.key(key).objects(nodes, [this](const tree_node& node) {
      json_.field("name", node.name);
      write_totals(node);
      json_.field("adopted_ns", node.adopted_ns);
      write_metrics(node.metrics);
      write_nodes("children", node.children);
    });
  }

  void write_metrics(const std::vector<metric>& metrics) {
    const auto write = [&](std::string_view key, attribute_role role) {
      json_.key(key).object([&] {
        for (const metric& each : metrics)
          if (each.role == role)
            json_.text_key(each.name).value(each.value);
      });
    };
    write("metrics", attribute_role::summed_metric);
    write("own_metrics", attribute_role::own_metric);
    write("properties", attribute_role::property);
  }

  void write_samples(const sample_profile& samples) {
    json_.key("functions").objects(samples.functions, [this](const function_row& row) {
      json_.field("name", row.name).field("phase", row.phase);
      json_.field("self_samples", row.self_samples).field("total_samples", row.total_samples);
      json_.field("module", row.module).field("file", row.file).field("line", row.line);
    });
    json_.key("sampling").objects(samples.sources, [this](const sampling_info& source) {
      json_.field("tag", source.tag).field("user", source.user).field("trigger", source.trigger);
      json_.field("requested_hz", source.requested_hz).field("achieved_hz", achieved_hz(source));
      json_.field("samples", source.samples).field("thread_cpu_ns", source.thread_cpu_ns);
      json_.field("truncated", source.truncated).field("lost", source.lost);
    });
    json_.key("unnamed_frames").array([&] {
      for (const std::string& reason : samples.unnamed)
        json_.value(reason);
    });
  }

  void write_subject(const subject_row& row) {
    json_.field("phase", row.phase).field("subject", row.subject);
    write_totals(row);
    json_.field("waiting_ns", row.waiting_ns);
    write_metrics(row.metrics);
    write_or_null("mean_size", row.mean_size(), json_);
  }

  void write_series(const series_row& row) { json_.field("name", row.name).field("count", row.count); }

  void write_series(const series_row& row, std::string_view sum, std::string_view min, std::string_view max) {
    write_series(row);
    json_.field(sum, row.sum);
    if (row.value_count == 0)
      json_.key(min).raw("null").key(max).raw("null");
    else
      json_.field(min, row.min).field(max, row.max);
  }

  output& out_;
  json_writer json_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
