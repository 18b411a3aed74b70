// One event of a trace, between its JSON and its place in a thread.
#pragma once

#include <phasetrace/support/attribute.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace::cli {

/// A `pid` or `tid`. One that is no plain number stands for a number that no real process or thread has.
struct trace_id {
  enum class written_as : std::uint8_t { number, text, other };

  std::uint32_t value = 0;
  written_as form = written_as::number;
};

/// Its text is borrowed from the parser.
struct trace_event {
  /// The `ph` field, or 0.
  char type = 0;
  trace_id pid, tid;
  /// Nothing if it is missing, no number, or out of range.
  std::optional<std::int64_t> at_ns, duration_ns;
  bool is_out_of_range = false;
  std::string_view name, category;
  /// What pairs an asynchronous beginning with its end, and whether that must be in the same process.
  std::string id;
  bool has_local_id = false;

  /// From its `args`.
  std::string_view subject, given_name, function_arguments;
  std::int64_t size = -1;
  bool incomplete = false, has_source_location = false;
  /// The subject is under a key that the user named.
  bool has_chosen_subject = false;
  /// Of a `Total X` event only.
  std::optional<std::uint64_t> summary_count;
  /// Of a counter only.
  std::vector<std::pair<std::string_view, number>> values;

  /// It shows time again that another event has.
  bool is_repeat = false;
  /// Its name is the subject of the events inside it.
  bool is_action = false;
  /// Its thread waits for the others.
  bool is_on_main_thread = false;
};

} // namespace phasetrace::cli
