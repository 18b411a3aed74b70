// The bytes of a recording. docs/recording-format.md is the full description.
//
//   | header | process | table, lane 0 | window, lane 0 | table, lane 1 | timeline, lane 0 | ...
//    512 bytes, then chunks, each at a multiple of 512
//
// A lane is written by one thread at a time. Its tables hold a call tree whose counters are updated in place,
// and its window holds the latest timeline entries, which are copied to a timeline chunk when it fills.
// Tables and windows are mapped, and a record is written before its length is published. So the file is valid
// at every instant, and what a killed process stored is in it.
//
// Integers are little-endian. Times are ticks since the recording's origin, unless they are called ns.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace disk {

inline constexpr std::string_view magic{"\x89PHASETR", 8};
/// The version that this release writes. It also reads every earlier version.
inline constexpr std::uint32_t version = 2;
inline constexpr std::string_view extension = ".phasetrace";
/// The extension for a program's own session, when the session that the environment started records to the
/// same folder.
inline constexpr std::string_view own_extension = ".own.phasetrace";
inline constexpr std::size_t alignment = 512;

/// For every word that another thread or process may read while it changes. `store` is a release store and
/// `load` is an acquire load, so a reader that sees a length or a flag also sees what was written before it.
///
/// The same ordering makes the file valid after a kill. A killed thread stops between two instructions, and
/// the compiler may not move an earlier write past a release store.
using os::load;
using os::store;
/// An atomic increment, for a count that several threads update.
using os::increment;

inline std::uint32_t checksum(const void* bytes, std::size_t size) noexcept {
  return static_cast<std::uint32_t>(hash_bytes({static_cast<const char*>(bytes), size}));
}

constexpr std::size_t round_up(std::size_t size, std::size_t step) noexcept {
  return (size + step - 1) / step * step;
}

struct file_header {
  static constexpr std::uint32_t has_timeline = 1;
  /// The writer holds a lock on the file for as long as it lives.
  static constexpr std::uint32_t has_lock = 2;

  char magic[8];
  std::uint32_t version;
  std::uint32_t flags;
  std::uint32_t process_id;
  std::uint32_t parent_process_id;
  std::int64_t origin_wall_ns;
  std::int64_t granularity_ns;
  std::uint64_t check;

  // The members from here on change while the process runs, so `check` does not cover them.
  std::uint64_t ns_per_tick;   ///< The bits of a double.
  std::uint64_t finished_at;   ///< The time of closing plus one; 0 while it is open.
  std::uint64_t seen_alive_ns; ///< Set by the launcher: the writer lived at least this long.
  std::uint64_t chunk_count;
  std::uint64_t exited_with; ///< One more than the exit status; 0 if that is not known.
  std::uint64_t reserved[5];
  std::uint64_t drops[48]; ///< Indexed by `drop_reason`.

  std::uint64_t expected_check() const noexcept { return checksum(this, offsetof(file_header, check)); }
};
static_assert(sizeof(file_header) == alignment);

enum class chunk_type : std::uint32_t { process = 1, table, window, timeline };

struct chunk_header {
  static constexpr std::uint32_t expected_mark = 0x6B6E6863; // "chnk"

  std::uint32_t mark;
  chunk_type type;
  std::uint32_t lane;
  std::uint32_t size; ///< In bytes, including this header.
  std::uint32_t check;
  std::uint32_t payload_check; ///< Only for process and timeline chunks, which never change.
  /// The chunk's sequence number among its lane's tables or timeline pages, and the bytes of payload in use.
  /// They share one word, so that one store changes both.
  std::uint64_t progress;

  static constexpr std::uint64_t progress_of(std::uint32_t sequence, std::size_t used) noexcept {
    return std::uint64_t{sequence} << 32U | used;
  }
  std::uint32_t sequence() const noexcept { return static_cast<std::uint32_t>(progress >> 32U); }
  std::uint32_t used() const noexcept { return static_cast<std::uint32_t>(progress); }
  std::uint32_t expected_check() const noexcept { return checksum(this, offsetof(chunk_header, check)); }
  char* payload() noexcept { return reinterpret_cast<char*>(this + 1); }
};
static_assert(sizeof(chunk_header) == 32);

/// The process chunk is a sequence of fields, each a varint tag, a varint length and text.
enum class process_field : std::uint8_t {
  argument = 1,
  host,
  run_id,
  session_name,
  working_folder,
  clock_read_ps,
  system_call_ps
};

enum class record_type : std::uint8_t {
  thread = 1,
  text,
  node,
  series,
  metric,
  note,
  module,
  frame,
  sample,
  source,
  carry,
  transfer,
  task
};

/// Starts each record of a table. A record's fixed part comes first, and is what `check` covers.
struct record_header {
  std::uint32_t check;
  record_type type;
  std::uint8_t flags;
  std::uint16_t words; ///< Its size in units of 8 bytes.
};

/// A record's checksum, given the size of its fixed part.
inline std::uint32_t record_check(const void* record, std::size_t fixed_size) noexcept {
  return checksum(static_cast<const char*>(record) + sizeof(std::uint32_t),
                  fixed_size - sizeof(std::uint32_t));
}

/// A lane's first record. It describes the thread that used the lane most recently.
struct thread_record {
  static constexpr record_type type = record_type::thread;
  static constexpr std::size_t fixed_size = 8;
  /// The lane holds the thread's spans, and not its phases.
  static constexpr std::uint8_t spans = 1;
  record_header header;
  std::uint64_t id;
  std::uint64_t name[2];
  std::uint64_t thinned; ///< The number of phases that were too short for the timeline.
};

/// A lane's texts are numbered in order from `first_text`. The bytes follow the record, and its checksum
/// covers them.
inline constexpr std::uint32_t no_text = 0, other_text = 1, first_text = 2;
struct text_record {
  static constexpr record_type type = record_type::text;
  static constexpr std::size_t fixed_size = 12;
  record_header header;
  std::uint32_t size;

  /// Call it only on a record in a table, where the bytes follow the record.
  PHASETRACE_DETAIL_HOT bool holds(std::string_view text) const noexcept {
    return size == text.size() && same_bytes(text, reinterpret_cast<const char*>(this + 1));
  }
};

/// One name and subject under one parent. A lane's nodes are numbered in order from 1; parent 0 is the root.
///
/// A node is open at most once at a time, so the open nodes are the thread's stack.
struct node_record {
  static constexpr record_type type = record_type::node;
  static constexpr std::size_t fixed_size = 24;
  /// Flag: every call had a size, and the record includes `size_sum`.
  static constexpr std::uint8_t sized = 1;
  /// Flag: the node is not timed. It stands for one phase in the path of an adopted context.
  static constexpr std::uint8_t context = 2;
  /// Flag: the first node of such a path. Readers file the path from the root, although its work ran inside
  /// this node's parent.
  static constexpr std::uint8_t context_start = 4;
  /// Flag: the nodes below ran in a task. It is always set with the previous two flags, on a node with no
  /// name.
  static constexpr std::uint8_t task = 8;

  record_header header;
  std::uint32_t parent, name, subject;
  std::uint32_t link;  ///< For the writer's own use.
  std::uint64_t count; ///< The number of calls that began.
  /// `2 * (ticks of the calls that ended) + (1 if a call is open)`. One store both adds a call's time and
  /// closes the node, so a kill can neither lose that time nor count it twice.
  std::uint64_t time;
  std::uint64_t instant;  ///< When the open call began, or else when the last call ended.
  std::uint64_t size_sum; ///< Present in the file only with the flag `sized`, or in version 1.
};

constexpr std::size_t node_size(std::uint32_t flags) noexcept {
  return offsetof(node_record, size_sum) + (flags & node_record::sized) * sizeof(std::uint64_t);
}

/// The fixed part of a node that is not written yet.
struct node_start {
  std::uint32_t parent, name, subject, flags, link;

  /// Writes the header and the fixed part. It computes the same value as `record_check`, but from registers:
  /// loading bytes that were just stored in pieces of another size would cause a store-forwarding stall.
  PHASETRACE_DETAIL_HOT void write(char* to) const noexcept {
    const auto pair = [](std::uint64_t low, std::uint64_t high) { return high << 32U | low; };
    const std::uint64_t kind = static_cast<std::uint8_t>(node_record::type) | flags << 8U |
                               node_size(flags) / 8 << 16U,
                        second = pair(parent, name), third = pair(subject, link);
    const std::uint64_t check = hash_pair(
        second, third ^ hash_pair(pair(kind, parent), pair(name, subject) ^ (node_record::fixed_size - 4)));
    const auto put = [to](std::size_t at, std::uint64_t word) { std::memcpy(to + at, &word, sizeof word); };
    put(0, pair(static_cast<std::uint32_t>(check), kind));
    put(8, second);
    put(16, third);
  }
};

/// The history of an open call that began on another node, or was paused. The record applies only while
/// `node` is open and has this `instant`.
struct carry_record {
  static constexpr record_type type = record_type::carry;
  static constexpr std::size_t fixed_size = 8;
  record_header header;
  std::uint64_t node, instant;
  /// How long the call ran before. For a task's node, the task's number.
  std::uint64_t earlier;
  /// How long before `instant` the call's timeline entry starts. A signed value, stored as unsigned.
  std::uint64_t lead;
};

/// Calls that began on the node `from`, and continued on the node `to` because their subject or size changed.
/// A node keeps the time that passed while it was open, so this record says how many calls and ticks a reader
/// must move to the new subject. Transfers are numbered in order from 1.
struct transfer_record {
  static constexpr record_type type = record_type::transfer;
  static constexpr std::size_t fixed_size = 16;
  record_header header;
  std::uint32_t from, to;
  std::uint64_t count, ticks, inner_ticks, from_size, to_size;
  /// The CPU time and the memory growth of the inner phases.
  std::uint64_t inner_usage[2];
};

/// A suspended task. Of all the records for one task, in any lane, the record with the latest `instant`
/// applies.
struct task_record {
  static constexpr record_type type = record_type::task;
  static constexpr std::size_t fixed_size = 12;
  record_header header;
  std::uint32_t task, reserved;
  std::uint64_t instant;
  /// `(number of open phases) << 32 | (innermost node)`. 0 once the task has resumed.
  std::uint64_t place;
  // The record continues with the ticks that each open phase has run, innermost first, one word each.
};

/// Integers are kept apart from doubles, so that they stay exact. The doubles are stored as their bits.
struct number_summary {
  std::uint64_t integer_count, integer_sum, integer_min, integer_max;
  std::uint64_t real_count, real_sum, real_min, real_max;
};

/// The totals for one name of event, duration, time span or scalar. Its flags are the `listener_kind`.
struct series_record {
  static constexpr record_type type = record_type::series;
  static constexpr std::size_t fixed_size = 16;
  record_header header;
  std::uint32_t name, reserved;
  std::uint64_t count;
  std::uint64_t instant;
  number_summary values; ///< Nanoseconds for durations and time spans.
};

/// One attribute of one node, or of node 0 for a count outside any phase. Its flags are the `attribute_role`.
///
/// A record's value type never changes, so one store is enough to change the value. An attribute has a record
/// for each type that it has had. A reader adds up a metric's records, and takes the latest of a property's
/// records.
struct metric_record {
  static constexpr record_type type = record_type::metric;
  static constexpr std::size_t fixed_size = 16;
  /// With this flag, `node` is the number of a transfer, and a reader moves the value from the transfer's
  /// `from` node to its `to` node. So one store both subtracts and adds.
  static constexpr std::uint8_t transferred = 0x80;
  record_header header;
  std::uint32_t node, name;
  std::uint64_t instant;
  std::uint32_t value_type;
  /// The `measure` plus one. Release 1.0 wrote 0, and a reader then goes by the metric's name.
  std::uint32_t measured;
  std::uint64_t value; ///< An integer, the bits of a double, or a text's number.
};

struct note_record {
  static constexpr record_type type = record_type::note;
  static constexpr std::size_t fixed_size = 16;
  record_header header;
  std::uint32_t text, reserved;
};

/// An executable or shared library in which samples were taken. A lane's modules are numbered in order
/// from 1.
struct module_record {
  static constexpr record_type type = record_type::module;
  static constexpr std::size_t fixed_size = 24;
  record_header header;
  std::uint32_t path, build_id, stamp, reserved;
};

/// A checksum of a file's size and modification time, to detect a change in a file that has no build id.
inline std::uint32_t stamp_of(std::uint64_t size, std::int64_t changed_at) noexcept {
  const std::uint64_t words[] = {size, static_cast<std::uint64_t>(changed_at)};
  return checksum(words, sizeof words);
}

/// `truncated` stands for the outer frames of a stack that was not walked to its root.
enum class frame_kind : std::uint8_t { native, phase, truncated };

/// One step of a sampled stack. Its flags are the `frame_kind`. Numbered in order from 1; parent 0 is the
/// root.
struct frame_record {
  static constexpr record_type type = record_type::frame;
  static constexpr std::size_t fixed_size = 24;
  record_header header;
  std::uint32_t parent;
  std::uint32_t place;   ///< A phase's name, a module's number, or 0 for code outside any module.
  std::uint64_t address; ///< The address in the module's file, without the load bias.
};

/// The samples with one innermost frame and one subject.
struct sample_record {
  static constexpr record_type type = record_type::sample;
  static constexpr std::size_t fixed_size = 16;
  record_header header;
  std::uint32_t frame, subject;
  std::uint64_t count, cpu_ns;
};

/// The samples that one trigger took under one tag.
struct source_record {
  static constexpr record_type type = record_type::source;
  static constexpr std::size_t fixed_size = 32;
  record_header header;
  std::uint32_t tag, user, trigger, reserved;
  std::uint64_t requested_hz; ///< The bits of a double.
  std::uint64_t samples, thread_cpu_ns, truncated, lost, instant;
};

/// The low two bits of a timeline entry's first byte. A gap is a phase's end less the previous phase's end.
enum class entry_form : std::uint8_t {
  /// Three varints: `tag_of(phase, 2 * node + has_details)`, the gap, and the duration. With `has_details`, a
  /// text follows that holds the phase's size and attributes.
  phase,
  /// A varint tag with the `entry_type`, and then its fields as a text.
  other,
  short_phase,
  tiny_phase,
};

constexpr std::uint64_t tag_of(entry_form form, std::uint64_t number) noexcept {
  return number << 2U | static_cast<std::uint64_t>(form);
}

/// A phase's entry in a fixed number of bytes, which is quicker to write than varints. From the low bits up,
/// it holds the form, the node, the gap and the duration. Only short phases fit, but only for short phases
/// does the cost of writing matter.
struct packing {
  entry_form form;
  std::size_t size;
  unsigned node_bits, time_bits;

  /// 0 if the phase fits.
  constexpr std::uint64_t excess(std::uint64_t node, std::uint64_t gap,
                                 std::uint64_t duration) const noexcept {
    return (node >> (node_bits - time_bits) | gap | duration) >> time_bits;
  }
  constexpr std::uint64_t pack(std::uint64_t node, std::uint64_t gap, std::uint64_t duration) const noexcept {
    return tag_of(form, (duration << time_bits | gap) << node_bits | node);
  }
};
inline constexpr packing tiny_packing{entry_form::tiny_phase, 4, 10, 10};
inline constexpr packing short_packing{entry_form::short_phase, 6, 16, 15};

enum class entry_type : std::uint8_t { event, duration, time_span, scalar, thread };

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::disk
