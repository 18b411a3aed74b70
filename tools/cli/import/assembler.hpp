// Turning a trace's events, in any order, into processes with nested spans and messages.
#pragma once

#include "trace.hpp"

#include <phasetrace/support/result.hpp>

#include <optional>
#include <tuple>
#include <utility>

namespace phasetrace::cli {

/// Its text is borrowed for the call.
struct trace_event {
  /// The `ph` field, or 0.
  char type = 0;
  std::uint32_t pid = 0, tid = 0;
  std::optional<std::int64_t> at_ns, duration_ns;
  std::string_view name, category;
  /// What pairs an asynchronous beginning with its end.
  std::string id;

  /// From its `args`.
  std::string_view detail, given_name;
  std::int64_t size = -1;
  bool incomplete = false;
  /// Of a `Total X` event only.
  std::optional<std::uint64_t> summary_count;
  /// Of a counter only.
  std::vector<std::pair<std::string_view, number>> values;
};

class trace_assembler {
public:
  explicit trace_assembler(trace& built) noexcept : built_{built} {}

  void add(const trace_event& event);
  /// Fails if phases are nested too deeply.
  status finish();

private:
  /// A `B` or `b` event, or its end.
  struct mark {
    bool begins = false;
    trace_span span;
  };

  struct thread_events {
    trace_thread thread;
    std::vector<mark> marks, source_marks;
  };

  struct asynchronous_events {
    listener_kind kind = listener_kind::time_span;
    std::uint32_t thread = 0;
    std::vector<mark> marks;
  };

  struct process_events {
    trace_process process;
    std::map<std::uint32_t, thread_events> threads;
    /// By category, id and name.
    std::map<std::tuple<std::string, std::string, text_id>, asynchronous_events> asynchronous;
  };

  void select(const trace_event& event);
  text_id intern(std::string_view text, std::size_t limit);
  trace_span span_of(const trace_event& event);
  void add_name(const trace_event& event);
  void add_message(listener_kind kind, std::string_view name, const trace_event& event, number value);
  void add_asynchronous(const trace_event& event);
  void pair_up(std::vector<mark>& marks, std::int64_t last_ns, std::vector<trace_span>& spans);
  status add_track(trace_thread track, bool children_come_first, trace_process& process);
  status finish_process(process_events& events);

  trace& built_;
  std::map<std::uint32_t, process_events> processes_;
  /// Those of the last event, which the next one most often shares.
  process_events* process_ = nullptr;
  thread_events* thread_ = nullptr;
  text_id last_subject_ = 0;
};

} // namespace phasetrace::cli
