// Adding up threads and processes into one profile. This file defines how count, total and self are computed.
#pragma once

#include <phasetrace/analysis/model/job_table.hpp>
#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/process_observer.hpp>
#include <phasetrace/analysis/model/sample_merger.hpp>
#include <phasetrace/analysis/model/series_sums.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/model/subject_table.hpp>
#include <phasetrace/analysis/model/subject_transfers.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/model/tree_merger.hpp>
#include <phasetrace/analysis/model/wait_finder.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns the value for `profile::wall_ns`. `all.processes` must be sorted by start time.
inline std::int64_t wall_time_of(const profile& all) {
  std::map<std::string_view, std::pair<std::int64_t, std::int64_t>> runs;
  for (const run_info& each : all.runs)
    if (!each.hooks.empty() || all.processes.empty())
      runs[each.id] = {each.start_ns, each.wall_ns};
  for (const process_info& each : all.processes) {
    auto& [start, length] = runs.try_emplace(each.run_id, each.start_ns, 0).first->second;
    std::int64_t end = each.start_ns - start;
    add_capped(end, each.duration_ns);
    length = std::max(length, end);
  }
  std::int64_t wall = 0;
  for (const auto& [id, run] : runs)
    add_capped(wall, run.second);
  return wall;
}

/// The builder's memory grows with the number of distinct call paths and subjects, not with the number of
/// files.
class profile_builder {
public:
  profile_builder() = default;
  /// `observer` may be null.
  explicit profile_builder(process_observer* observer)
      : observer_{observer}, observed_metric_{observer != nullptr ? texts_->intern(observer->metric_name())
                                                                  : 0} {}

  process_observer* observer() const noexcept { return observer_; }
  /// Returns the duration of the shortest phase that the observer wants from this process's timeline, or
  /// nullopt if no observer wants the timeline.
  std::optional<std::int64_t> shortest_phase_wanted(const process_info& process) const {
    return observer_ != nullptr ? observer_->shortest_phase_ns(process) : std::nullopt;
  }

  /// If set, it is called with each thread of a recording before the thread is added. The thread's text ids
  /// refer to this builder's pool.
  std::function<void(const thread_calls&)> on_recorded_thread;

  job_table& jobs() noexcept { return jobs_; }
  text_pool& texts() noexcept { return *texts_; }
  sample_merger& samples() noexcept { return samples_; }
  const std::vector<process_info>& processes() const noexcept { return built_.processes; }

  /// Call after adding the process's threads.
  void add_process(process_info process) {
    add_capped(built_.unattributed_ns,
               std::max<std::int64_t>(process.duration_ns - std::exchange(busiest_thread_ns_, 0), 0));
    jobs_.link(process);
    transfers_.apply(subjects_, [this](const subject_row& row) {
      return phases_[texts().intern(row.phase)].row.total_ns;
    });
    if (observer_ != nullptr)
      shares_.report(*observer_, process, subjects_, subject_metrics_, observed_metric_);
    waits_.add_process(process, jobs_);
    built_.processes.push_back(std::move(process));
  }

  void add_note(std::string_view note) { notes_.emplace(note); }
  void add_warning(std::string warning) { built_.warnings.push_back(std::move(warning)); }

  void add_dropped(std::string_view reason, std::uint64_t count) {
    if (count != 0)
      built_.dropped[std::string{reason}] += count;
  }

  /// `kind` is event, duration, time span or scalar.
  void add_series(listener_kind kind, const series_row& added) {
    const std::string_view name = texts()[texts().intern(added.name)];
    series_row& row = series_[static_cast<std::size_t>(kind)][name];
    row.name = name;
    merge_into(row, added);
  }

  void add_thread(thread_calls calls) {
    std::vector<call_links> links = link_up(calls.nodes, calls.overlaps);
    // A separate loop prefetches the rows, so that their cache misses overlap.
    for (std::size_t at = 1; at < links.size(); ++at) {
      if (const call_node& call = calls.nodes[at]; has_subject_row(call)) {
        links[at].subject = subjects_.find_or_add(call.name, call.subject, texts());
        os::prefetch(&subjects_[links[at].subject]);
      }
    }
    add_capped(built_.thread_ns, calls.nodes[0].total_ns);
    for (const call_overlap& each : calls.overlaps)
      add_capped(built_.thread_ns, each.ns);
    busiest_thread_ns_ = std::max(busiest_thread_ns_, calls.nodes[0].total_ns);
    for (const call_transfer& each : calls.transfers)
      if (calls.nodes[each.from].subject != calls.nodes[each.to].subject)
        add_capped(links[each.from].transferred_ns, each.total_ns);
    // Walk depth first, so that each row knows how many of its calls enclose the current call.
    std::size_t depth = 0;
    const auto enter_call = [&](std::uint32_t at) {
      const call_node& call = calls.nodes[at];
      add_to_tree(calls.nodes, links, at);
      enter(call, links[at]);
      if (call.kind == call_kind::phase)
        waits_.add_call(call, call.total_ns - links[at].children_ns, links[at].subject, calls.is_main_thread,
                        depth++ == 0);
    };
    walk_calls(calls.nodes, enter_call, [&](std::uint32_t at) {
      leave(calls.nodes[at], links[at]);
      depth -= calls.nodes[at].kind == call_kind::phase ? 1U : 0U;
    });
    for (const call_metric& each : calls.metrics)
      add_metric(calls.nodes, links, each);
    for (const call_transfer& each : calls.transfers)
      add_transfer(calls.nodes, links, each);
  }

  /// Adds a span, which may partly overlap a thread's phases. A span gets a count and a total, but no self
  /// time and no node in the call tree, because its time is already accounted for.
  void add_overlaid_call(const call_node& call, bool is_outermost_of_phase, bool is_outermost_of_subject) {
    call_links links;
    links.children_ns = call.total_ns;
    add_call(phase_of(call).row, call, links, is_outermost_of_phase);
    add_call(row_to_change(subjects_.find_or_add(call.name, call.subject, texts())), call, links,
             is_outermost_of_subject);
  }

  /// Adds the time during which at least one span of this name was open to the phase's total. Use it for
  /// spans that were added with `is_outermost_of_phase` false.
  void add_overlaid_time(const call_node& all) { add_capped(phase_of(all).row.total_ns, all.total_ns); }

  /// Call only once: it moves the profile out.
  profile finish() {
    transfers_.mark_emptied(subjects_);
    for (const wait_finder::wait& each : waits_.finish(built_.processes, jobs_))
      add_wait(each);
    jobs_.finish(built_);
    built_.tree = tree_.finish(texts());
    built_.samples = samples_.finish(texts(), built_.warnings);
    for (auto& [name, counted] : phases_) {
      counted.row.metrics = phase_metrics_.take(name, texts());
      built_.phases.push_back(std::move(counted.row));
    }
    take_subjects();
    built_.outside_phases = outside_metrics_.take(0, texts());
    std::sort(built_.phases.begin(), built_.phases.end(), [](const phase_row& a, const phase_row& b) {
      return std::tie(b.self_ns, a.name) < std::tie(a.self_ns, b.name);
    });
    std::vector<series_row>* const lists[] = {&built_.events, &built_.durations, &built_.time_spans,
                                              &built_.scalars};
    for (std::size_t kind = 0; kind < std::size(lists); ++kind)
      for (const auto& [name, row] : series_[kind])
        lists[kind]->push_back(row);
    sort_stably(built_.processes,
                [](const process_info& a, const process_info& b) { return a.start_ns < b.start_ns; });
    built_.wall_ns = wall_time_of(built_);
    built_.notes.assign(notes_.begin(), notes_.end());
    built_.text_storage = texts_;
    return std::move(built_);
  }

private:
  struct counted_phase {
    phase_row row;
    std::uint32_t enclosing_calls = 0;
  };

  struct call_links {
    std::int64_t children_ns = 0, transferred_ns = 0;
    tree_merger::path_id path = tree_merger::root;
    counted_phase* phase = nullptr;
    subject_table::row_id subject = 0;
    bool is_outermost_of_phase = false, is_outermost_of_subject = false;
  };

  static std::vector<call_links> link_up(std::vector<call_node>& nodes,
                                         const std::vector<call_overlap>& overlaps) {
    std::vector<call_links> links(nodes.size());
    for (const call_overlap& each : overlaps)
      add_capped(links[each.parent].children_ns, -each.ns);
    for (auto at = static_cast<std::uint32_t>(nodes.size()); at-- != 0;) {
      call_node& node = nodes[at];
      node.total_ns = std::max(node.kind == call_kind::phase ? node.total_ns : 0, links[at].children_ns);
      if (at != 0)
        add_capped(links[node.parent].children_ns, node.total_ns);
    }
    return links;
  }

  static void add_call(phase_totals& totals, const call_node& call, const call_links& links,
                       bool is_outermost) noexcept {
    totals.count += call.count;
    totals.incomplete += call.paused + (call.incomplete ? 1 : 0);
    add_capped(totals.total_ns, is_outermost ? call.total_ns : 0);
    add_capped(totals.self_ns, call.total_ns - links.children_ns);
  }

  static void add_call(subject_row& row, const call_node& call, const call_links& links,
                       bool is_outermost) noexcept {
    add_call(static_cast<phase_totals&>(row), call, links, is_outermost);
    if (call.size_sum >= 0) {
      row.sized_count += call.count;
      add_capped(row.size_sum, call.size_sum);
    }
  }

  subject_row& row_to_change(subject_table::row_id id) {
    if (observer_ != nullptr)
      shares_.touch(id, subjects_[id], subject_metrics_, observed_metric_);
    return subjects_[id];
  }

  counted_phase& phase_of(const call_node& call) {
    counted_phase& phase = phases_[call.name];
    phase.row.name = texts()[call.name];
    return phase;
  }

  /// A step of an adopted context has a subject only if something was counted directly under that step.
  static bool has_subject_row(const call_node& call) noexcept {
    return call.kind == call_kind::phase || call.subject != 0;
  }

  void add_to_tree(const std::vector<call_node>& nodes, std::vector<call_links>& all_links,
                   std::uint32_t at) {
    const call_node& call = nodes[at];
    call_links& links = all_links[at];
    if (call.kind == call_kind::task_start)
      return;
    links.path = tree_.child_of(
        call.kind == call_kind::context_start ? tree_merger::root : all_links[call.parent].path, call.name);
    if (call.kind != call_kind::phase)
      return;
    const bool is_too_deep = links.path == all_links[call.parent].path;
    add_call(tree_[links.path], call, links, tree_[links.path].enclosing_calls++ == 0 && !is_too_deep);
    if (is_too_deep)
      add_dropped("tree_depth_limit", call.count);
    const call_kind around = nodes[call.parent].kind;
    if (around == call_kind::context_start || around == call_kind::context_step)
      add_capped(tree_[links.path].adopted_ns, call.total_ns);
  }

  /// Returns false if more than half of the node's time is transferred to a subject that was set after the
  /// call began. Such a node no longer counts as enclosing the inner calls on its original subject.
  static bool keeps_subject(const call_node& call, const call_links& links) noexcept {
    return links.transferred_ns <= call.total_ns / 2;
  }

  void enter(const call_node& call, call_links& links) {
    if (call.kind != call_kind::phase)
      return;
    links.phase = &phase_of(call);
    links.is_outermost_of_phase = links.phase->enclosing_calls++ == 0;
    add_call(links.phase->row, call, links, links.is_outermost_of_phase);
    links.is_outermost_of_subject = subjects_.enclosing_calls(links.subject) == 0;
    subjects_.enclosing_calls(links.subject) += keeps_subject(call, links) ? 1U : 0U;
    add_call(row_to_change(links.subject), call, links, links.is_outermost_of_subject);
  }

  void leave(const call_node& call, const call_links& links) noexcept {
    if (call.kind == call_kind::phase) {
      --links.phase->enclosing_calls;
      --tree_[links.path].enclosing_calls;
      subjects_.enclosing_calls(links.subject) -= keeps_subject(call, links) ? 1U : 0U;
    }
  }

  void add_transfer(const std::vector<call_node>& nodes, const std::vector<call_links>& links,
                    const call_transfer& moved) {
    if (nodes[moved.from].kind != call_kind::phase || nodes[moved.to].kind != call_kind::phase)
      return;
    const auto side = [&](std::uint32_t at) {
      return subject_transfers::side{links[at].subject, links[at].is_outermost_of_subject,
                                     nodes[at].size_sum >= 0};
    };
    transfers_.add(moved, side(moved.from), side(moved.to));
    // A call's CPU time and memory are measured at its end, so they are already on the `to` node. But the
    // usage of its inner phases is subtracted from the `from` node, under which they ran. Move that
    // subtraction to `to`.
    for (const measure which : {measure::cpu_time, measure::memory}) {
      const std::int64_t inner = moved.inner_usage[which == measure::cpu_time ? 0 : 1];
      if (inner == 0)
        continue;
      const call_metric used{0,
                             texts().intern(which == measure::cpu_time ? cpu_time_metric : memory_metric),
                             attribute_role::own_metric,
                             {},
                             0,
                             which};
      subject_metrics_.add_to_self(links[moved.from].subject, used, inner);
      subject_metrics_.add_to_self(links[moved.to].subject, used, -inner);
    }
  }

  void add_wait(const wait_finder::wait& waited) {
    for (std::int64_t* sum : {&built_.waiting_ns, &built_.processes[waited.process].waiting_ns,
                              &phases_[waited.phase].row.waiting_ns})
      add_capped(*sum, waited.ns);
    // Part of the row's time may have been transferred to another subject, so limit the wait to what is left.
    subject_row& row = subjects_[waited.subject];
    row.waiting_ns += std::min(waited.ns, working_ns(row));
  }

  void take_subjects() {
    for (subject_table::row_id id = 0; metrics_added_ != 0 && id < subjects_.size(); ++id)
      subjects_[id].metrics = subject_metrics_.take(id, texts());
    std::vector<subject_row>& rows = built_.subjects = subjects_.take_sorted(texts());
    rows.erase(std::remove_if(rows.begin(), rows.end(),
                              [](const subject_row& row) { return row.count == subject_transfers::emptied; }),
               rows.end());
    const auto has_none = [](const subject_row& row) { return row.subject.empty(); };
    std::copy_if(rows.begin(), rows.end(), std::back_inserter(built_.without_subject), has_none);
    rows.erase(std::remove_if(rows.begin(), rows.end(), has_none), rows.end());
  }

  /// Calls `visit(sums, row, is_outermost)` for each row that a call counts in: its call path, its phase and
  /// its subject.
  template <class Visit>
  void for_rows_of(const call_node& call, const call_links& links, Visit visit) {
    visit(tree_.metrics(), links.path, true);
    visit(phase_metrics_, call.name, links.is_outermost_of_phase);
    if (has_subject_row(call))
      visit(subject_metrics_, links.subject, links.is_outermost_of_subject);
  }

  void add_metric(const std::vector<call_node>& nodes, const std::vector<call_links>& links,
                  const call_metric& added) {
    const bool is_around = holds_inner_phases(added);
    const number amount = added.value.as_number();
    const std::uint64_t serial = ++metrics_added_;
    if (added.node == 0) {
      outside_metrics_.add_to_self(0, added, amount);
      return outside_metrics_.add_once(0, added, serial);
    }
    for_rows_of(nodes[added.node], links[added.node], [&](metric_sums& sums, auto row, bool is_outermost) {
      if (added.role == attribute_role::property)
        return sums.set_property(row, added);
      sums.add_to_self(row, added, amount);
      if (is_outermost || !is_around)
        sums.add_once(row, added, serial);
    });
    if (added.role == attribute_role::summed_metric) {
      for (std::uint32_t at = added.node; nodes[at].parent != 0 &&
                                          nodes[at].kind != call_kind::context_start &&
                                          nodes[at].kind != call_kind::task_start;) {
        at = nodes[at].parent;
        for_rows_of(nodes[at], links[at],
                    [&](metric_sums& sums, auto row, bool) { sums.add_once(row, added, serial); });
      }
    } else if (is_around) {
      std::uint32_t outer = nodes[added.node].parent;
      while (outer != 0 && nodes[outer].kind != call_kind::phase)
        outer = nodes[outer].parent;
      // Subtract the amount from the enclosing phase's self value, unless that call never ended and so has no
      // measurement to subtract from.
      if (outer != 0 && !nodes[outer].incomplete)
        for_rows_of(nodes[outer], links[outer], [&](metric_sums& sums, auto row, bool) {
          sums.add_to_self(row, added, negated(amount));
        });
    }
  }

  std::shared_ptr<text_pool> texts_ = std::make_shared<text_pool>();
  process_observer* observer_ = nullptr;
  text_id observed_metric_ = 0;
  share_finder shares_;
  profile built_;
  job_table jobs_;
  wait_finder waits_;
  tree_merger tree_;
  sample_merger samples_;
  std::unordered_map<text_id, counted_phase> phases_;
  subject_table subjects_;
  subject_transfers transfers_;
  metric_sums phase_metrics_, subject_metrics_, outside_metrics_;
  std::uint64_t metrics_added_ = 0;
  std::int64_t busiest_thread_ns_ = 0;
  std::map<std::string_view, series_row> series_[4];
  std::set<std::string> notes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
