#include "assembler.hpp"

#include "nesting.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace phasetrace::cli {

namespace {

/// With the parser's limit on times, this keeps the sums that exports make from overflowing.
constexpr std::int64_t ten_years_ns = std::int64_t{315'360'000} * 1'000'000'000;

bool is_valid(const trace_event& event) {
  const bool has_length = event.duration_ns && *event.duration_ns >= 0 && *event.duration_ns <= ten_years_ns;
  return event.type != 0 && event.at_ns && *event.at_ns >= -ten_years_ns &&
         (!event.name.empty() || event.type == 'E') && (event.type != 'X' || has_length) &&
         (event.type != 'C' || !event.values.empty());
}

/// Clang 14 leaves the function's name off the pass manager that runs beside the inliner, which does most of
/// the optimising. The passes inside it have the name.
void name_optimised_functions(std::vector<trace_span>& spans, text_id manager) {
  for (const trace_span& span : spans)
    if (span.parent != no_parent && spans[span.parent].name == manager && spans[span.parent].subject == 0)
      spans[span.parent].subject = span.subject;
}

} // namespace

void trace_assembler::add(const trace_event& event) {
  constexpr std::string_view known_types = "XBEbeiInRC";
  constexpr std::string_view summary_start = "Total ";
  if (event.type == 'M')
    return add_name(event);
  // Jobs are no phases, and hold the same time again.
  if (built_.kind == trace_kind::own_export && event.category == "job")
    return;
  if (event.type != 0 && known_types.find(event.type) == std::string_view::npos) {
    ++built_.dropped["unknown_events"];
    return;
  }
  if (!is_valid(event)) {
    ++built_.dropped["invalid_events"];
    return;
  }
  if (event.type == 'X' && event.summary_count && detail::starts_with(event.name, summary_start)) {
    built_.summaries.push_back(
        {intern(event.name.substr(summary_start.size()), limits::name_size), *event.summary_count});
    return;
  }

  select(event);
  trace_process& process = process_->process;
  process.start_ns = std::min(process.start_ns, *event.at_ns);
  process.end_ns = std::max(process.end_ns, *event.at_ns + (event.type == 'X' ? *event.duration_ns : 0));
  switch (event.type) {
  case 'X': thread_->thread.spans.push_back(span_of(event)); break;
  case 'B':
  case 'E': thread_->marks.push_back({event.type == 'B', span_of(event)}); break;
  case 'b':
  case 'e': add_asynchronous(event); break;
  case 'C':
    for (const auto& [key, value] : event.values)
      add_message(listener_kind::scalar,
                  key == "value" ? std::string{event.name} : fmt::format("{}/{}", event.name, key), event,
                  value);
    break;
  default: add_message(listener_kind::event, event.name, event, {});
  }
}

void trace_assembler::select(const trace_event& event) {
  if (process_ != nullptr && process_->process.pid == event.pid && thread_->thread.id == event.tid)
    return;
  process_ = &processes_[event.pid];
  process_->process.pid = event.pid;
  thread_ = &process_->threads[event.tid];
  thread_->thread.id = event.tid;
}

text_id trace_assembler::intern(std::string_view text, std::size_t limit) {
  if (text.size() > limit)
    ++built_.dropped["text_cut"];
  return text.empty() ? 0 : built_.texts.intern(detail::utf8_prefix(text, limit));
}

trace_span trace_assembler::span_of(const trace_event& event) {
  std::string_view subject = event.detail;
  // LLVM puts a cycle of the call graph in parentheses. A cycle of one function is that function.
  if (detail::starts_with(subject, "(_Z") && subject.find_first_of(",)") == subject.size() - 1)
    subject = subject.substr(1, subject.size() - 2);
  if (subject != built_.texts[last_subject_])
    last_subject_ = intern(subject, 2 * limits::subject_size);
  return {*event.at_ns,    *event.at_ns + (event.type == 'X' ? *event.duration_ns : 0),
          event.size,      intern(event.name, limits::name_size),
          last_subject_,   no_parent,
          event.incomplete};
}

void trace_assembler::add_name(const trace_event& event) {
  if (event.name == "process_name" || event.name == "thread_name") {
    select(event);
    (event.name == "process_name" ? process_->process.name : thread_->thread.name) =
        intern(event.given_name, limits::name_size);
  } else if (!detail::ends_with(event.name, "_sort_index")) {
    ++built_.dropped["unknown_events"];
  }
}

void trace_assembler::add_message(listener_kind kind, std::string_view name, const trace_event& event,
                                  number value) {
  process_->process.messages.push_back({kind,
                                        event.tid,
                                        built_.texts[intern(name, limits::name_size)],
                                        *event.at_ns,
                                        *event.at_ns,
                                        value,
                                        {}});
}

void trace_assembler::add_asynchronous(const trace_event& event) {
  const mark added{event.type == 'b', span_of(event)};
  if (event.name == "Source")
    return thread_->source_marks.push_back(added);
  asynchronous_events& events =
      process_->asynchronous[{std::string{event.category}, event.id, added.span.name}];
  events.kind = event.category == "duration" ? listener_kind::duration : listener_kind::time_span;
  events.thread = event.tid;
  events.marks.push_back(added);
}

/// An end closes the latest beginning that is open. What stays open ends at `last_ns`, as incomplete.
void trace_assembler::pair_up(std::vector<mark>& marks, std::int64_t last_ns,
                              std::vector<trace_span>& spans) {
  // Clang writes each beginning next to its end, and children first. Sorting would mix up those that touch.
  bool are_adjacent = marks.size() % 2 == 0;
  for (std::size_t at = 0; are_adjacent && at < marks.size(); at += 2)
    are_adjacent =
        marks[at].begins && !marks[at + 1].begins && marks[at].span.start_ns <= marks[at + 1].span.start_ns;
  if (!are_adjacent)
    std::stable_sort(marks.begin(), marks.end(),
                     [](const mark& a, const mark& b) { return a.span.start_ns < b.span.start_ns; });
  std::vector<trace_span> open;
  for (const mark& each : marks) {
    if (each.begins) {
      open.push_back(each.span);
    } else if (open.empty()) {
      ++built_.dropped["misplaced_end"];
    } else {
      trace_span& span = spans.emplace_back(open.back());
      open.pop_back();
      span.end_ns = each.span.end_ns;
      span.subject = each.span.subject != 0 ? each.span.subject : span.subject;
      span.size = each.span.size >= 0 ? each.span.size : span.size;
    }
  }
  for (; !open.empty(); open.pop_back()) {
    spans.push_back(open.back());
    spans.back().end_ns = last_ns;
    spans.back().incomplete = true;
  }
}

status trace_assembler::add_track(trace_thread track, bool children_come_first, trace_process& process) {
  const nesting found = nest(track.spans, children_come_first);
  if (found.depth > trace_limits::phase_depth)
    return failure{fmt::format("its events are nested {} deep, and the limit is {}", found.depth,
                               trace_limits::phase_depth)};
  built_.dropped["overlapping_events"] += found.clipped;
  process.threads.push_back(std::move(track));
  return {};
}

status trace_assembler::finish_process(process_events& events) {
  trace_process& process = events.process;
  std::uint32_t last_id = events.threads.rbegin()->first;
  for (auto& [id, each] : events.threads) {
    std::vector<trace_span>& spans = each.thread.spans;
    const bool children_come_first =
        built_.kind != trace_kind::general || !each.marks.empty() ||
        !std::is_sorted(spans.begin(), spans.end(),
                        [](const trace_span& a, const trace_span& b) { return a.start_ns < b.start_ns; });
    pair_up(each.marks, process.end_ns, spans);
    status added = add_track(std::move(each.thread), children_come_first, process);
    if (added && built_.kind == trace_kind::clang)
      name_optimised_functions(process.threads.back().spans,
                               built_.texts.intern("PassManager<llvm::Function>"));
    if (added && !each.source_marks.empty()) {
      trace_thread overlay{++last_id, built_.texts.intern("headers"), {}, true};
      pair_up(each.source_marks, process.end_ns, overlay.spans);
      added = add_track(std::move(overlay), true, process);
    }
    if (!added)
      return added;
  }
  for (auto& [key, each] : events.asynchronous) {
    std::vector<trace_span> spans;
    pair_up(each.marks, process.end_ns, spans);
    for (const trace_span& span : spans) {
      built_.dropped["lost_end"] += span.incomplete ? 1 : 0;
      process.messages.push_back({each.kind,
                                  each.thread,
                                  built_.texts[span.name],
                                  span.start_ns,
                                  span.end_ns,
                                  span.length_ns(),
                                  {}});
    }
  }
  built_.processes.push_back(std::move(process));
  return {};
}

status trace_assembler::finish() {
  if (!built_.summaries.empty())
    built_.kind = trace_kind::clang;
  for (auto& [pid, events] : processes_) {
    if (events.process.start_ns > events.process.end_ns)
      continue; // It has nothing but a name.
    if (status finished = finish_process(events); !finished)
      return finished;
  }
  return {};
}

} // namespace phasetrace::cli
