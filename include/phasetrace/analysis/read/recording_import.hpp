// Adding a recording to a profile.
#pragma once

#include <phasetrace/analysis/model/builder.hpp>
#include <phasetrace/analysis/read/kernel_import.hpp>
#include <phasetrace/analysis/read/overhead.hpp>
#include <phasetrace/analysis/read/parsed_recording.hpp>
#include <phasetrace/format/compile_names.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns what the recording says about its process, apart from the phases. `path` is the recording's file.
inline process_info describe_process(const parsed_recording& recording, const std::string& path) {
  process_info process;
  process.path = path;
  process.pid = recording.header.process_id;
  process.parent_pid = recording.header.parent_process_id;
  process.state = recording.is_finished()  ? process_state::finished
                  : recording.is_running() ? process_state::running
                                           : process_state::died;
  if (recording.header.exited_with != 0)
    process.exit_status = static_cast<int>((recording.header.exited_with - 1) & 0xFFU);
  process.start_ns = recording.header.origin_wall_ns;
  process.duration_ns = recording.duration_ns;
  process.has_timeline = (recording.header.flags & disk::file_header::has_timeline) != 0;
  process.granularity_ns = recording.header.granularity_ns;
  process.overhead_ns = estimate_overhead_ns(recording);
  for (const auto& [tag, text] : recording.fields) {
    switch (tag) {
    case disk::process_field::argument: process.command.push_back(text); break;
    case disk::process_field::host: process.host = text; break;
    case disk::process_field::run_id: process.run_id = text; break;
    case disk::process_field::session_name: process.session_name = text; break;
    case disk::process_field::working_folder: process.working_folder = text; break;
    default: break;
    }
  }
  return process;
}

class lane_import {
public:
  lane_import(const parsed_recording& recording, const lane_tables& tables, profile_builder& builder)
      : recording_{recording}, tables_{tables}, builder_{builder}, names_(tables.texts.size()),
        subjects_(tables.texts.size()) {}

  /// Call before `add_totals`.
  void add_suspended(const lane_tables::task_note& task, process_info& process) {
    const std::vector<std::uint32_t> chain = tables_.chain_of(task);
    thread_position position = empty_position(task.record.task);
    for (std::size_t at = chain.size(); at-- != 0;)
      position.phases.push_back(unfinished(chain[at], recording_.to_ns(task.ticks[at])));
    paused_.insert(paused_.end(), chain.begin(), chain.end());
    if (!chain.empty())
      process.suspended.push_back(std::move(position));
  }

  void add_position(process_info& process) {
    thread_position position = empty_position(open_.empty() ? 0 : tables_.task_around(open_.back()));
    for (const std::uint32_t at : open_)
      position.phases.push_back(
          unfinished(at, recording_.to_ns(tables_.carry_of(at).earlier) + elapsed_ns(tables_.nodes[at])));
    if (!open_.empty())
      (tables_.holds_spans() ? process.open_spans : process.open).push_back(std::move(position));
    process.thinned += process.has_timeline ? tables_.thread.thinned : 0;
    add_capped(process.in_phases_ns, tables_.holds_spans() ? 0 : time_in_phases());
  }

  /// Returns false if a counter in the recording has an impossible value.
  bool add_totals() {
    if (tables_.holds_spans())
      return add_spans();
    thread_calls calls;
    calls.nodes.reserve(tables_.nodes.size());
    for (std::size_t at = 1; at < tables_.nodes.size(); ++at)
      calls.nodes.push_back(call_of(tables_.nodes[at]));
    for (const std::uint32_t at : open_) {
      calls.nodes[at].incomplete = true;
      calls.nodes[at].total_ns += elapsed_ns(tables_.nodes[at]);
      calls.nodes[at].end_ns = recording_.duration_ns;
    }
    for (const std::uint32_t at : paused_)
      ++calls.nodes[at].paused;
    for (const disk::transfer_record& each : tables_.transfers)
      calls.transfers.push_back(transfer_of(each));
    for (const disk::metric_record& each : tables_.metrics) {
      if (std::uint64_t& count = calls.nodes[each.node].count;
          tables_.texts[each.name] == compile_names::resumed)
        count -= std::min(count, each.value);
      else
        calls.metrics.push_back(metric_of(each));
    }
    name_counter(calls.metrics, recorded_blocks, blocks_metric, measure::blocks);
    name_counter(calls.metrics, recorded_instructions, instructions_metric, measure::instructions);
    calls.is_main_thread = tables_.thread.id == recording_.header.process_id;
    if (builder_.on_recorded_thread)
      builder_.on_recorded_thread(calls);
    builder_.add_thread(std::move(calls));
    add_series();
    for (const disk::note_record& each : tables_.notes)
      builder_.add_note(tables_.texts[each.text]);
    return is_plausible_;
  }

private:
  text_pool& pool() noexcept { return builder_.texts(); }

  thread_position empty_position(std::uint32_t task) {
    return {static_cast<std::uint32_t>(tables_.thread.id),
            pool()[pool().intern(tables_.thread_name())],
            {},
            task};
  }

  unfinished_phase unfinished(std::uint32_t at, std::int64_t elapsed) {
    const disk::node_record& node = tables_.nodes[at];
    const bool is_sized = (node.header.flags & disk::node_record::sized) != 0 && node.count != 0;
    return {pool()[name(node.name)], pool()[subject(node.subject)], elapsed,
            is_sized
                ? static_cast<std::int64_t>(std::min<std::uint64_t>(node.size_sum / node.count, INT64_MAX))
                : -1};
  }

  /// Returns the nanoseconds that the lane spent inside phases. This is cheap, because it interns no texts.
  std::int64_t time_in_phases() const {
    std::vector<std::int64_t> totals(tables_.nodes.size()), inner(totals.size());
    for (const std::uint32_t at : open_)
      totals[at] = elapsed_ns(tables_.nodes[at]);
    for (std::size_t at = totals.size(); --at != 0;) {
      const disk::node_record& node = tables_.nodes[at];
      add_capped(totals[at], lane_tables::is_context(node) ? 0 : recording_.to_ns(node.time >> 1U));
      add_capped(inner[node.parent], std::max(totals[at], inner[at]));
    }
    return inner[0];
  }

  /// Renames one of the library's own metrics from `recorded` to `plain`, and marks it as the measure
  /// `which`. If a user's metric is already called `plain`, that metric gets the prefix "metric:".
  void name_counter(std::vector<call_metric>& metrics, std::string_view recorded, std::string_view plain,
                    measure which) {
    const auto is_counter = [&](const call_metric& each) { return pool()[each.name] == recorded; };
    if (std::none_of(metrics.begin(), metrics.end(), is_counter))
      return;
    const text_id own = pool().intern(plain), users = pool().intern("metric:" + std::string{plain});
    for (call_metric& each : metrics) {
      each.measured = is_counter(each) ? which : each.measured;
      each.name = is_counter(each) ? own : each.name == own ? users : each.name;
    }
  }

  call_transfer transfer_of(const disk::transfer_record& stored) const noexcept {
    const auto integer = [](std::uint64_t counter) {
      return static_cast<std::int64_t>(std::min<std::uint64_t>(counter, INT64_MAX));
    };
    const std::int64_t total_ns = recording_.to_ns(stored.ticks);
    return {stored.from,
            stored.to,
            integer(stored.count),
            total_ns,
            total_ns - std::min(total_ns, recording_.to_ns(stored.inner_ticks)),
            integer(stored.from_size),
            integer(stored.to_size),
            {integer(stored.inner_usage[0]), integer(stored.inner_usage[1])}};
  }

  bool add_spans() {
    for (std::size_t at = 1; at < tables_.nodes.size(); ++at) {
      const disk::node_record& node = tables_.nodes[at];
      call_node call = call_of(node);
      call.incomplete = (node.time & 1U) != 0;
      call.total_ns += call.incomplete ? elapsed_ns(node) : 0;
      if (node.parent == 0)
        builder_.add_overlaid_time(call);
      else
        builder_.add_overlaid_call(call, false, true);
    }
    return is_plausible_;
  }

  void add_series() {
    thread_calls kernels;
    for (const disk::series_record& each : tables_.series) {
      const auto kind = static_cast<listener_kind>(each.header.flags);
      const series_row row = series_of(each);
      if (kind == listener_kind::scalar && row.name == lost_kernels_name)
        builder_.add_dropped("lost_kernels", static_cast<std::uint64_t>(row.sum.as_integer()));
      if (kind == listener_kind::scalar && row.name == kernel_errors_name)
        builder_.add_dropped("kernel_tracing_errors", row.count);
      if (const auto place = kind == listener_kind::time_span ? kernel_origin::from(row.name) : std::nullopt)
        add_kernel_calls(*place, row, pool(), kernels);
      else
        builder_.add_series(kind, row);
    }
    if (kernels.nodes.size() > 1)
      builder_.add_thread(std::move(kernels));
  }

  text_id name(std::uint32_t number) {
    return names_[number] != 0 ? names_[number] : names_[number] = pool().intern(tables_.texts[number]);
  }

  text_id subject(std::uint32_t number) {
    return subjects_[number] != 0 ? subjects_[number]
                                  : subjects_[number] = pool().intern_subject(tables_.texts[number]);
  }

  std::int64_t elapsed_ns(const disk::node_record& open) const noexcept {
    return recording_.duration_ns - recording_.to_ns(open.instant);
  }

  call_node call_of(const disk::node_record& node) {
    call_node call;
    call.parent = node.parent;
    call.name = name(node.name);
    call.subject = subject(node.subject);
    if (lane_tables::is_context(node)) {
      call.kind = lane_tables::is_task(node)                                    ? call_kind::task_start
                  : (node.header.flags & disk::node_record::context_start) != 0 ? call_kind::context_start
                                                                                : call_kind::context_step;
      return call;
    }
    call.count = node.count;
    call.total_ns = recording_.to_ns(node.time >> 1U);
    call.end_ns = recording_.to_ns(node.instant);
    if ((node.header.flags & disk::node_record::sized) != 0)
      call.size_sum = static_cast<std::int64_t>(std::min<std::uint64_t>(node.size_sum, INT64_MAX));
    // The counters in a record change too often to have checksums, so check that they are plausible: each
    // call that ended took at least one tick, and no node's time exceeds the process's duration. The writer
    // stores a call's time just before it stores the call's end, so these rules are certain to hold only in a
    // closed recording.
    const bool has_stopped = recording_.is_finished() && !recording_.writer_is_alive;
    if (has_stopped && (call.count > (node.time >> 1U) + 1 ||
                        (call.total_ns > recording_.duration_ns && (node.time & 1U) == 0))) {
      is_plausible_ = false;
      call.count = 0;
      call.total_ns = 0;
    }
    return call;
  }

  call_metric metric_of(const disk::metric_record& stored) {
    call_metric added{stored.node,
                      name(stored.name),
                      static_cast<attribute_role>(stored.header.flags),
                      {},
                      recording_.header.origin_wall_ns,
                      tables_.measure_of(stored)};
    add_capped(added.set_at_ns, recording_.to_ns(stored.instant));
    switch (static_cast<value_type>(stored.value_type)) {
    case value_type::text:
      added.value = pool()[stored.value < names_.size() ? name(static_cast<std::uint32_t>(stored.value)) : 0];
      break;
    case value_type::real: added.value = double_from(stored.value); break;
    case value_type::boolean: added.value = stored.value != 0; break;
    default: added.value = static_cast<std::int64_t>(stored.value);
    }
    return added;
  }

  series_row series_of(const disk::series_record& stored) const noexcept {
    const disk::number_summary& values = stored.values;
    const auto integer = [](std::uint64_t bits) { return static_cast<std::int64_t>(bits); };
    series_row row{tables_.texts[stored.name], stored.count, 0, {}, {}, {}};
    merge_into(row, {{},
                     0,
                     values.integer_count,
                     integer(values.integer_sum),
                     integer(values.integer_min),
                     integer(values.integer_max)});
    merge_into(row, {{},
                     0,
                     values.real_count,
                     double_from(values.real_sum),
                     double_from(values.real_min),
                     double_from(values.real_max)});
    return row;
  }

  const parsed_recording& recording_;
  const lane_tables& tables_;
  profile_builder& builder_;
  const std::vector<std::uint32_t> open_ = tables_.open_chain();
  /// The node number of each open phase of a suspended task.
  std::vector<std::uint32_t> paused_;
  /// Ids in the text pool, indexed by the lane's text number. An entry is 0 until it is first needed.
  std::vector<text_id> names_, subjects_;
  bool is_plausible_ = true;
};

inline void add_drop_counts(const disk::file_header& header, profile_builder& builder) {
  for (std::size_t reason = 0; reason < std::size(header.drops); ++reason)
    builder.add_dropped(reason < drop_reason_count ? words_for_drops[reason].name : "unknown_reason",
                        header.drops[reason]);
}

/// `process` comes from `describe_process`. Without `with_totals`, only the open phases are added.
inline void import_recording(const parsed_recording& recording, process_info process, bool with_totals,
                             profile_builder& builder) {
  std::uint64_t damaged = recording.damaged;
  std::unordered_map<std::uint32_t, const lane_tables::task_note*> latest;
  for (const auto& [number, lane] : recording.lanes)
    for (const lane_tables::task_note& each : lane.tables.tasks)
      if (const auto*& known = latest[each.record.task];
          known == nullptr || known->record.instant < each.record.instant)
        known = &each;
  for (const auto& [number, lane] : recording.lanes) {
    lane_import import{recording, lane.tables, builder};
    for (const lane_tables::task_note& each : lane.tables.tasks)
      if (latest[each.record.task] == &each)
        import.add_suspended(each, process);
    import.add_position(process);
    damaged += with_totals && !import.add_totals() ? 1U : 0U;
  }
  sort_stably(process.suspended, [](const thread_position& a, const thread_position& b) {
    return a.phases[0].elapsed_ns > b.phases[0].elapsed_ns;
  });
  add_drop_counts(recording.header, builder);
  builder.add_dropped("unknown_parts", recording.unknown);
  builder.add_dropped("damaged_parts", damaged);
  if (damaged != 0)
    builder.add_warning(process.path +
                        ": the recording is cut short or damaged; only what is intact is used");
  builder.add_process(std::move(process));
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
