#include "trace_import.hpp"

namespace phasetrace::cli {
namespace {

/// Calls `visit(parent, ns)` for each two siblings that overlap in part. Siblings end in the order that they
/// start, so the union of a parent's children is their sum less these.
template <class Visit>
void for_each_overlap(const trace_thread& thread, Visit visit) {
  const std::size_t count = thread.has_overlaps ? thread.spans.size() : 0;
  std::vector<std::int64_t> children_end(count + 1, INT64_MIN);
  for (std::size_t at = 0; at < count; ++at) {
    const trace_span& span = thread.spans[at];
    const std::int64_t before =
        std::exchange(children_end[std::min<std::size_t>(span.parent, count)], span.end_ns);
    if (before > span.start_ns)
      visit(span.parent, before - span.start_ns);
  }
}

} // namespace

std::int64_t overlap_ns_of(const trace& read) {
  std::int64_t sum = 0;
  for (const trace_process& process : read.processes)
    for (const trace_thread& thread : process.threads)
      for_each_overlap(thread, [&sum](std::uint32_t, std::int64_t ns) { detail::add_capped(sum, ns); });
  return sum;
}

process_info trace_import::describe(const trace_process& process, const std::string& path) {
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
    for_each_overlap(thread, [&](std::uint32_t parent, std::int64_t ns) {
      detail::add_capped(info.in_phases_ns, parent != no_parent && !thread.is_overlay ? ns : 0);
    });
    if (!position.phases.empty())
      info.open.push_back(std::move(position));
  }
  info.state = trace_.is_cut || !info.open.empty() ? process_state::died : process_state::finished;
  return info;
}

void trace_import::add_totals(const trace_process& process) {
  const bool may_wait =
      process.threads.size() > 1 && std::any_of(process.threads.begin(), process.threads.end(),
                                                [](const trace_thread& each) { return each.is_main; });
  for (const trace_thread& thread : process.threads) {
    detail::thread_calls calls = calls_of(thread, process, may_wait);
    if (build_ != nullptr)
      build_->add_traced(calls);
    thread.is_overlay ? add_overlay(calls.nodes) : builder_.add_thread(std::move(calls));
  }
  for (const timeline_message& each : process.messages) {
    const std::uint64_t values = each.kind == listener_kind::event ? 0 : 1;
    builder_.add_series(each.kind, {each.name, 1, values, each.value, each.value, each.value});
  }
}

text_id trace_import::name(text_id id) {
  return names_[id] != 0 ? names_[id] : names_[id] = pool().intern(trace_.texts[id]);
}

text_id trace_import::subject(text_id id) {
  return id == 0 || subjects_[id] != 0 ? subjects_[id]
                                       : subjects_[id] = pool().intern_subject(trace_.texts[id]);
}

/// The last span becomes the first node, so that parents come before their children.
detail::thread_calls trace_import::calls_of(const trace_thread& thread, const trace_process& process,
                                            bool may_wait) {
  const auto count = static_cast<std::uint32_t>(thread.spans.size());
  const auto node_of = [count](std::uint32_t span) { return span == no_parent ? 0 : count - span; };
  detail::thread_calls calls;
  calls.is_main_thread = thread.is_main;
  calls.nodes.reserve(count + std::size_t{1});
  for (auto span = thread.spans.rbegin(); span != thread.spans.rend(); ++span)
    calls.nodes.push_back({node_of(span->parent), name(span->name), subject(span->subject),
                           detail::call_kind::phase, span->incomplete, 1, span->length_ns(), span->size, 0,
                           may_wait ? span->end_ns - process.start_ns : -1});
  for_each_overlap(thread, [&](std::uint32_t parent, std::int64_t ns) {
    calls.overlaps.push_back({node_of(parent), ns});
  });
  return calls;
}

void trace_import::add_overlay(const std::vector<detail::call_node>& nodes) {
  std::unordered_map<text_id, std::uint32_t> enclosing;
  const auto enter = [&](std::uint32_t at) {
    builder_.add_overlaid_call(nodes[at], nodes[at].parent == 0, enclosing[nodes[at].subject]++ == 0);
  };
  detail::walk_calls(nodes, enter, [&](std::uint32_t at) { --enclosing[nodes[at].subject]; });
}

} // namespace phasetrace::cli
