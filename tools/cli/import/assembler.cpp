#include "assembler.hpp"

#include "dialects.hpp"
#include "nesting.hpp"

#include <phasetrace/analysis/model/thread_calls.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace phasetrace::cli {

namespace {

/// With the parser's limit on times, this keeps the sums that exports make from overflowing.
constexpr std::int64_t ten_years_ns = std::int64_t{315'360'000} * 1'000'000'000;

bool has_length(const trace_event& event) {
  return event.duration_ns && *event.duration_ns >= 0 && *event.duration_ns <= ten_years_ns;
}

bool is_valid(const trace_event& event) {
  return event.type != 0 && event.at_ns && *event.at_ns >= -ten_years_ns &&
         (!event.name.empty() || event.type == 'E') && (event.type != 'X' || has_length(event));
}

} // namespace

void trace_assembler::add(const trace_event& event) {
  constexpr std::string_view known_types = "XBEbeSFiInRC";
  constexpr std::string_view summary_start = "Total ";
  if (event.type == 'M')
    return add_name(event);
  // Jobs are no phases, and hold the same time again.
  if (built_.kind == trace_kind::own_export && event.category == "job")
    return;
  const bool is_known = event.type == 0 || known_types.find(event.type) != std::string_view::npos;
  if (!is_known || !is_valid(event)) {
    ++built_.dropped[is_known ? "invalid_events" : "unknown_events"];
    out_of_range_ += event.is_out_of_range ? 1 : 0;
    detail::add_capped(built_.lost.invalid_ns, has_length(event) ? *event.duration_ns : 0);
    return;
  }
  if (event.type == 'X' && event.summary_count && detail::starts_with(event.name, summary_start)) {
    built_.summaries.push_back(
        {intern(event.name.substr(summary_start.size()), limits::name_size), *event.summary_count});
    return;
  }

  built_.has_chosen_subjects |= event.has_chosen_subject;
  select(event);
  ++thread_->count;
  thread_->thread.is_main |= event.is_on_main_thread;
  const std::int64_t end_ns = *event.at_ns + (event.type == 'X' ? *event.duration_ns : 0);
  // An asynchronous end belongs to the process of its beginning.
  if (trace_process& process = process_->process; event.type != 'e' && event.type != 'F') {
    process.start_ns = std::min(process.start_ns, *event.at_ns);
    process.end_ns = std::max(process.end_ns, end_ns);
  }
  switch (event.type) {
  case 'X':
    if (event.is_repeat)
      add_time_span({}, {true, event.pid.value, event.tid.value, span_of(event)});
    else
      thread_->thread.spans.push_back(span_of(event));
    break;
  case 'B':
  case 'E': thread_->marks.push_back({event.type == 'B', 0, 0, span_of(event)}); break;
  case 'b':
  case 'e':
  case 'S':
  case 'F': add_asynchronous(event); break;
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
  if (process_ != nullptr && process_->process.pid == event.pid.value &&
      thread_->thread.id == event.tid.value)
    return;
  process_ = &processes_[event.pid.value];
  process_->process.pid = event.pid.value;
  process_->id_form = event.pid.form;
  thread_ = &process_->threads[event.tid.value];
  thread_->thread.id = event.tid.value;
  thread_->id_form = event.tid.form;
}

text_id trace_assembler::intern(std::string_view text, std::size_t limit) {
  if (text.size() <= limit)
    return text.empty() ? 0 : built_.texts.intern(text);
  ++built_.dropped["text_cut"];
  // A symbol that was cut could no longer be demangled.
  return built_.texts.intern(detail::shortened_name(detail::readable_name(text), limit));
}

trace_span trace_assembler::span_of(const trace_event& event) {
  if (event.subject != built_.texts[last_subject_])
    last_subject_ = intern(event.subject, 2 * limits::subject_size);
  return {*event.at_ns,     *event.at_ns + (event.type == 'X' ? *event.duration_ns : 0),
          event.size,       intern(event.name, limits::name_size),
          last_subject_,    no_parent,
          event.incomplete, event.is_action};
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
                                        event.tid.value,
                                        built_.texts[intern(name, limits::name_size)],
                                        *event.at_ns,
                                        *event.at_ns,
                                        value,
                                        {}});
}

void trace_assembler::add_asynchronous(const trace_event& event) {
  const mark added{event.type == 'b' || event.type == 'S', event.pid.value, event.tid.value, span_of(event)};
  if (event.name == "Source") {
    process_->process.end_ns = std::max(process_->process.end_ns, added.span.end_ns);
    return thread_->source_marks.push_back(added);
  }
  asynchronous_[{event.category == "duration", added.span.name,
                 fmt::format("{} {} {}", event.has_local_id ? event.pid.value : 0, event.id, event.category)}]
      .push_back(added);
}

void trace_assembler::add_time_span(const asynchronous_key& key, const mark& paired) {
  const auto found = processes_.find(paired.pid);
  if (found == processes_.end())
    return;
  trace_process& process = found->second.process;
  const trace_span& span = paired.span;
  process.end_ns = std::max(process.end_ns, span.end_ns);
  process.messages.push_back({std::get<bool>(key) ? listener_kind::duration : listener_kind::time_span,
                              paired.tid,
                              built_.texts[span.name],
                              span.start_ns,
                              span.end_ns,
                              span.length_ns(),
                              {}});
}

/// An end closes the latest beginning that is open.
template <class OnPair>
void trace_assembler::pair_up(std::vector<mark>& marks, OnPair on_pair) {
  // Clang writes each beginning next to its end, and children first. Sorting would mix up those that touch.
  bool are_adjacent = marks.size() % 2 == 0;
  for (std::size_t at = 0; are_adjacent && at < marks.size(); at += 2)
    are_adjacent =
        marks[at].begins && !marks[at + 1].begins && marks[at].span.start_ns <= marks[at + 1].span.start_ns;
  const auto is_earlier = [](const mark& a, const mark& b) { return a.span.start_ns < b.span.start_ns; };
  if (!are_adjacent && !std::is_sorted(marks.begin(), marks.end(), is_earlier))
    std::stable_sort(marks.begin(), marks.end(), is_earlier);
  std::vector<mark> unpaired;
  for (const mark& each : marks) {
    if (each.begins || unpaired.empty() || !unpaired.back().begins) {
      unpaired.push_back(each);
      continue;
    }
    trace_span& span = unpaired.back().span;
    span.end_ns = each.span.end_ns;
    span.subject = each.span.subject != 0 ? each.span.subject : span.subject;
    span.size = each.span.size >= 0 ? each.span.size : span.size;
    on_pair(unpaired.back());
    unpaired.pop_back();
  }
  marks = std::move(unpaired);
}

/// What stays open ends at `last_ns`, as incomplete.
void trace_assembler::pair_into(std::vector<trace_span>& spans, std::vector<mark>& marks,
                                std::int64_t last_ns) {
  pair_up(marks, [&spans](const mark& paired) { spans.push_back(paired.span); });
  for (; !marks.empty() && marks.back().begins; marks.pop_back()) {
    spans.push_back(marks.back().span);
    spans.back().end_ns = last_ns;
    spans.back().incomplete = true;
  }
  built_.dropped["misplaced_end"] += marks.size();
}

/// An id is meant to be unique in the trace, but many writers count in each process. So marks pair up within
/// their process first.
void trace_assembler::pair_asynchronous(const asynchronous_key& key, std::vector<mark>& marks) {
  const auto on_pair = [&](const mark& paired) { add_time_span(key, paired); };
  std::map<std::uint32_t, std::vector<mark>> by_process;
  for (const mark& each : std::exchange(marks, {}))
    by_process[each.pid].push_back(each);
  for (auto& [pid, own] : by_process) {
    pair_up(own, on_pair);
    marks.insert(marks.end(), own.begin(), own.end());
  }
  pair_up(marks, on_pair);
  for (mark& each : marks) {
    ++built_.dropped[each.begins ? "lost_end" : "misplaced_end"];
    if (const auto found = processes_.find(each.pid); each.begins && found != processes_.end()) {
      each.span.end_ns = found->second.process.end_ns;
      on_pair(each);
    }
  }
}

void trace_assembler::drop_thread(const thread_events& events) {
  built_.dropped["invalid_events"] += events.count;
  for (const trace_span& span : events.thread.spans)
    detail::add_capped(built_.lost.invalid_ns, span.length_ns());
}

/// Some writers have names for ids. But among processes that have numbers, one that has neither a number nor
/// a `process_name` is a mistake; and so is a thread whose id is null, among others.
void trace_assembler::drop_bad_ids() {
  using form = trace_id::written_as;
  const bool has_numbers = std::any_of(processes_.begin(), processes_.end(), [](const auto& each) {
    return each.second.id_form == form::number && each.second.process.start_ns != INT64_MAX;
  });
  for (auto each = processes_.begin(); each != processes_.end();) {
    auto& [process, id_form, threads] = each->second;
    const bool is_bad = has_numbers && id_form != form::number && process.name == 0;
    for (auto thread = threads.begin(); thread != threads.end();) {
      const bool drops = is_bad || (thread->second.id_form == form::other && threads.size() > 1);
      if (drops)
        drop_thread(thread->second);
      thread = drops ? threads.erase(thread) : std::next(thread);
    }
    each = is_bad ? processes_.erase(each) : std::next(each);
  }
}

status trace_assembler::add_track(trace_thread track, bool children_come_first, trace_process& process) {
  const nesting found = nest(track.spans, children_come_first);
  if (found.depth > trace_limits::phase_depth)
    return failure{fmt::format("its events are nested {} deep, and the limit is {}", found.depth,
                               trace_limits::phase_depth)};
  built_.lost.rounding_ns += found.cut_ns;
  track.has_overlaps = found.has_overlaps;
  complete_subjects(built_, track.spans);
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
    each.thread.is_main |= built_.kind == trace_kind::llvm && id == process.pid;
    pair_into(spans, each.marks, process.end_ns);
    status added = add_track(std::move(each.thread), children_come_first, process);
    if (added && !each.source_marks.empty()) {
      trace_thread overlay;
      overlay.id = ++last_id;
      overlay.name = built_.texts.intern("headers");
      overlay.is_overlay = true;
      pair_into(overlay.spans, each.source_marks, process.end_ns);
      added = add_track(std::move(overlay), true, process);
    }
    if (!added)
      return added;
  }
  built_.processes.push_back(std::move(process));
  return {};
}

status trace_assembler::finish() {
  if (!built_.summaries.empty())
    built_.kind = trace_kind::llvm;
  drop_bad_ids();
  for (; !asynchronous_.empty(); asynchronous_.erase(asynchronous_.begin()))
    pair_asynchronous(asynchronous_.begin()->first, asynchronous_.begin()->second);
  for (auto& [pid, events] : processes_) {
    if (events.process.start_ns > events.process.end_ns)
      continue; // It has nothing but a name, or ends.
    if (status finished = finish_process(events); !finished)
      return finished;
  }
  if (built_.processes.empty() && out_of_range_ != 0)
    return failure{"its timestamps are out of range: \"ts\" is in microseconds, and these are more than 95 "
                   "years. They may be nanoseconds"};
  return {};
}

} // namespace phasetrace::cli
