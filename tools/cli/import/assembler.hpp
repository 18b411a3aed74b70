// Turning a trace's events, in any order, into processes with nested spans and messages.
#pragma once

#include "trace.hpp"
#include "trace_event.hpp"

#include <phasetrace/support/result.hpp>

#include <optional>
#include <tuple>
#include <utility>

namespace phasetrace::cli {

class trace_assembler {
public:
  explicit trace_assembler(trace& built) noexcept : built_{built} {}

  void add(const trace_event& event);
  /// Fails if phases are nested too deeply, or if every time is out of range.
  status finish();

private:
  /// A `B` or `b` event, or its end.
  struct mark {
    bool begins = false;
    std::uint32_t pid = 0, tid = 0;
    trace_span span;
  };

  struct thread_events {
    trace_thread thread;
    trace_id::written_as id_form{};
    std::vector<mark> marks, source_marks;
    std::uint64_t count = 0;
  };

  struct process_events {
    trace_process process;
    trace_id::written_as id_form{};
    std::map<std::uint32_t, thread_events> threads;
  };

  /// Whether it is a duration; its name; and its category and id.
  using asynchronous_key = std::tuple<bool, text_id, std::string>;

  void select(const trace_event& event);
  text_id intern(std::string_view text, std::size_t limit);
  trace_span span_of(const trace_event& event);
  void add_name(const trace_event& event);
  void add_message(listener_kind kind, std::string_view name, const trace_event& event, number value);
  void add_asynchronous(const trace_event& event);
  void add_time_span(const asynchronous_key& key, const mark& paired);
  void drop_bad_ids();
  void drop_thread(const thread_events& events);
  void pair_asynchronous(const asynchronous_key& key, std::vector<mark>& marks);
  void pair_into(std::vector<trace_span>& spans, std::vector<mark>& marks, std::int64_t last_ns);
  status add_track(trace_thread track, bool children_come_first, trace_process& process);
  status finish_process(process_events& events);

  /// Calls `on_pair(mark)` with each beginning that has an end, and leaves the other marks in `marks`.
  template <class OnPair>
  static void pair_up(std::vector<mark>& marks, OnPair on_pair);

  trace& built_;
  std::map<std::uint32_t, process_events> processes_;
  std::map<asynchronous_key, std::vector<mark>> asynchronous_;
  std::uint64_t out_of_range_ = 0;
  /// Those of the last event, which the next one most often shares.
  process_events* process_ = nullptr;
  thread_events* thread_ = nullptr;
  text_id last_subject_ = 0;
};

} // namespace phasetrace::cli
