// One lane's tables, parsed and validated: every number in a record here refers to something that exists.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/format/measures.hpp>
#include <phasetrace/support/attribute.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class lane_tables {
public:
  disk::thread_record thread{};
  /// Indexed by text number.
  std::vector<std::string> texts{"", std::string{other_name}};
  /// Indexed by node number. Element 0 stands for the root.
  std::vector<disk::node_record> nodes{1};
  std::vector<disk::series_record> series;
  std::vector<disk::metric_record> metrics;
  std::vector<disk::note_record> notes;
  /// Indexed by module number and by frame number. In both vectors, element 0 means "none".
  std::vector<disk::module_record> modules{1};
  std::vector<disk::frame_record> frames{1};
  std::vector<disk::sample_record> samples;
  std::vector<disk::source_record> sources;
  std::vector<disk::transfer_record> transfers;
  /// Keyed by node number.
  std::multimap<std::uint64_t, disk::carry_record> carries;

  struct task_note {
    disk::task_record record;
    /// How long each of the task's open phases has run, innermost first. Empty unless the task is suspended.
    std::vector<std::uint64_t> ticks;
  };
  std::vector<task_note> tasks;

  /// The number of records whose type was added by a later release.
  std::uint64_t unknown = 0;

  /// Parses the payload of the lane's next table chunk. Returns false at the first damaged record. Records
  /// are numbered by their order, so nothing after a damaged record can be used.
  bool add_records(std::string_view bytes) {
    while (bytes.size() >= sizeof(disk::record_header)) {
      const auto header = load_bytes<disk::record_header>(bytes.data());
      const std::size_t size = std::size_t{header.words} * 8;
      if (size == 0 || size > bytes.size() || !add_record(header.type, bytes.substr(0, size)))
        return false;
      bytes.remove_prefix(size);
    }
    return bytes.empty();
  }

  measure measure_of(const disk::metric_record& metric) const noexcept {
    if (metric.measured != 0)
      return static_cast<measure>(metric.measured - 1);
    // Release 1.0 did not store the measure, so infer it from the metric's name.
    const bool is_own = static_cast<attribute_role>(metric.header.flags) == attribute_role::own_metric;
    return is_own && texts[metric.name] == cpu_time_metric ? measure::cpu_time
           : is_own && texts[metric.name] == memory_metric ? measure::memory
                                                           : measure::none;
  }

  std::string thread_name() const {
    const std::string_view padded{reinterpret_cast<const char*>(thread.name), sizeof thread.name};
    return std::string{padded.substr(0, padded.find('\0'))};
  }

  /// The latest time that any record mentions.
  std::uint64_t last_instant() const noexcept {
    std::uint64_t last = 0;
    for (const disk::node_record& each : nodes)
      last = std::max(last, each.instant);
    for (const disk::series_record& each : series)
      last = std::max(last, each.instant);
    for (const disk::source_record& each : sources)
      last = std::max(last, each.instant);
    return last;
  }

  /// Returns the numbers of the open nodes, outermost first. A live file is not read atomically, so it may
  /// show several chains of open nodes. The chain that began last is taken as the thread's stack.
  std::vector<std::uint32_t> open_chain() const {
    if (holds_spans())
      return open_spans();
    constexpr std::uint64_t closed = UINT64_MAX;
    std::vector<std::uint64_t> open_since(nodes.size(), closed);
    open_since[0] = 0;
    std::uint32_t innermost = 0;
    for (std::uint32_t at = 1; at < nodes.size(); ++at) {
      const disk::node_record& node = nodes[at];
      if (is_context(node)) {
        open_since[at] = open_since[node.parent];
      } else if ((node.time & 1U) != 0 && open_since[node.parent] <= node.instant && node.instant != closed) {
        open_since[at] = node.instant;
        innermost = node.instant >= open_since[innermost] ? at : innermost;
      }
    }
    std::vector<std::uint32_t> chain;
    for (std::uint32_t at = innermost; at != 0; at = nodes[at].parent)
      if (!is_context(nodes[at]))
        chain.push_back(at);
    std::reverse(chain.begin(), chain.end());
    return chain;
  }

  bool holds_spans() const noexcept { return (thread.header.flags & disk::thread_record::spans) != 0; }

  /// Returns the carry record of an open node's call, or all zeros if the call has been on this node since it
  /// began.
  disk::carry_record carry_of(std::uint32_t open) const noexcept {
    for (auto [each, end] = carries.equal_range(open); each != end; ++each)
      if (each->second.instant == nodes[open].instant)
        return each->second;
    return {};
  }

  /// Returns the number of the innermost task that contains an open node, or 0 if there is none.
  std::uint32_t task_around(std::uint32_t open) const noexcept {
    while (open != 0 && !is_task(nodes[open]))
      open = nodes[open].parent;
    const auto found = open != 0 ? carries.find(open) : carries.end();
    return found != carries.end() ? static_cast<std::uint32_t>(found->second.earlier) : 0;
  }

  /// The nodes of a suspended task's phases, innermost first.
  std::vector<std::uint32_t> chain_of(const task_note& task) const {
    std::vector<std::uint32_t> chain;
    auto at = static_cast<std::uint32_t>(task.record.place);
    // In a live file, the node may have been added after the table that holds it was read.
    for (at = at < nodes.size() ? at : 0; at != 0 && chain.size() < task.ticks.size(); at = nodes[at].parent)
      if (!is_context(nodes[at]))
        chain.push_back(at);
    return chain;
  }

  static bool is_task(const disk::node_record& node) noexcept {
    return (node.header.flags & disk::node_record::task) != 0;
  }
  static bool is_context(const disk::node_record& node) noexcept {
    return (node.header.flags & disk::node_record::context) != 0;
  }

private:
  /// Returns the nodes of the open spans, oldest first. These are the nodes for the spans' subjects. The
  /// parent of each is the node for the span's name.
  std::vector<std::uint32_t> open_spans() const {
    std::vector<std::uint32_t> open;
    for (std::uint32_t at = 1; at < nodes.size(); ++at)
      if (nodes[at].parent != 0 && (nodes[at].time & 1U) != 0)
        open.push_back(at);
    std::sort(open.begin(), open.end(),
              [this](std::uint32_t a, std::uint32_t b) { return nodes[a].instant < nodes[b].instant; });
    return open;
  }

  /// Copies `bytes` into `record`. Returns false if `bytes` is too short or the checksum is wrong. Extra
  /// bytes are allowed, because a later release may make a record longer.
  template <class Record>
  static bool decode(std::string_view bytes, Record& record, std::size_t tail_size = 0) noexcept {
    std::memcpy(&record, bytes.data(), std::min(bytes.size(), sizeof record));
    const std::size_t size =
        Record::type == disk::record_type::node ? disk::node_size(record.header.flags) : sizeof record;
    return bytes.size() >= size + tail_size &&
           record.header.check == disk::record_check(bytes.data(), Record::fixed_size + tail_size);
  }

  template <class Record, class Check>
  static bool append(std::string_view bytes, std::vector<Record>& records, Check is_sound) {
    Record record{};
    if (!decode(bytes, record) || !is_sound(record))
      return false;
    records.push_back(record);
    return true;
  }

  bool add_text(std::string_view bytes) {
    disk::text_record record{};
    if (bytes.size() < sizeof record)
      return false;
    const std::size_t size = load_bytes<disk::text_record>(bytes.data()).size;
    if (size > limits::subject_size || !decode(bytes, record, size))
      return false;
    texts.emplace_back(bytes.substr(sizeof record, size));
    return true;
  }

  /// Rejects a stack that is deeper than the sampler can produce, because an export takes time for each frame
  /// of each stack.
  bool add_frame(std::string_view bytes) {
    return append(bytes, frames, [this](const disk::frame_record& each) {
      const auto kind = static_cast<disk::frame_kind>(each.header.flags);
      if (each.parent >= frames.size() || kind > disk::frame_kind::truncated ||
          each.place >= (kind == disk::frame_kind::phase ? texts.size() : modules.size()))
        return false;
      return frame_depths_.emplace_back(frame_depths_[each.parent] + 1) <=
             limits::depth + limits::stack_frames + 2;
    });
  }

  /// A record with the flag `transferred` becomes two records. One subtracts the value from the transfer's
  /// `from` node, and the other adds it to the `to` node.
  bool add_metric(std::string_view bytes) {
    disk::metric_record record{};
    if (!decode(bytes, record))
      return false;
    const bool is_transferred = (record.header.flags & disk::metric_record::transferred) != 0;
    record.header.flags = static_cast<std::uint8_t>(record.header.flags & ~disk::metric_record::transferred);
    if (record.name >= texts.size() ||
        record.header.flags > static_cast<std::uint8_t>(attribute_role::own_metric) ||
        (is_transferred ? record.node - 1 >= transfers.size() : record.node >= nodes.size()))
      return false;
    if (is_transferred) {
      const disk::transfer_record& moved = transfers[record.node - 1];
      disk::metric_record& taken = metrics.emplace_back(record);
      taken.node = moved.from;
      taken.value = record.value_type == static_cast<std::uint32_t>(value_type::real)
                        ? bits_of(-double_from(record.value))
                        : 0 - record.value;
      record.node = moved.to;
    }
    metrics.push_back(record);
    return true;
  }

  bool add_carry(std::string_view bytes) {
    disk::carry_record record{};
    return decode(bytes, record) && carries.emplace(record.node, record) != carries.end();
  }

  bool add_task(std::string_view bytes) {
    disk::task_record record{};
    if (!decode(bytes, record))
      return false;
    std::vector<std::uint64_t> ticks(
        std::min<std::uint64_t>(record.place >> 32U, (bytes.size() - sizeof record) / 8));
    for (std::size_t at = 0; at < ticks.size(); ++at)
      ticks[at] = load_bytes<std::uint64_t>(bytes.data() + sizeof record + 8 * at);
    tasks.push_back({record, std::move(ticks)});
    return true;
  }

  bool add_record(disk::record_type type, std::string_view bytes) {
    switch (type) {
    case disk::record_type::thread: return decode(bytes, thread);
    case disk::record_type::text: return add_text(bytes);
    case disk::record_type::node:
      return append(bytes, nodes, [this](const disk::node_record& node) {
        return node.parent < nodes.size() && node.name < texts.size() && node.subject < texts.size();
      });
    case disk::record_type::series:
      return append(bytes, series, [this](const disk::series_record& each) {
        return each.name < texts.size() &&
               each.header.flags <= static_cast<std::uint8_t>(listener_kind::scalar);
      });
    case disk::record_type::metric: return add_metric(bytes);
    case disk::record_type::note:
      return append(bytes, notes, [this](const disk::note_record& note) { return note.text < texts.size(); });
    case disk::record_type::module:
      return append(bytes, modules, [this](const disk::module_record& each) {
        return std::max(each.path, each.build_id) < texts.size();
      });
    case disk::record_type::frame: return add_frame(bytes);
    case disk::record_type::sample:
      return append(bytes, samples, [this](const disk::sample_record& each) {
        return each.frame < frames.size() && each.subject < texts.size();
      });
    case disk::record_type::source:
      return append(bytes, sources, [this](const disk::source_record& each) {
        return std::max({each.tag, each.user, each.trigger}) < texts.size();
      });
    case disk::record_type::carry: return add_carry(bytes);
    case disk::record_type::transfer:
      return append(bytes, transfers, [this](const disk::transfer_record& each) {
        return std::min(each.from, each.to) != 0 && std::max(each.from, each.to) < nodes.size();
      });
    case disk::record_type::task: return add_task(bytes);
    }
    // For a record type that a later release adds, the checksum covers only the header. So a reader can tell
    // an unknown type from damage.
    ++unknown;
    return load_bytes<disk::record_header>(bytes.data()).check ==
           disk::record_check(bytes.data(), sizeof(disk::record_header));
  }

  std::vector<std::uint32_t> frame_depths_{0};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
