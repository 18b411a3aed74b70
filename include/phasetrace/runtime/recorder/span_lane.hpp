// Recording the spans that one thread began. They may end in any order.
//
// Each name has a node, with a child node for each subject. A node is open while any of its spans is open, so
// overlapping spans never count the same instant twice. Only the subjects' nodes count calls.
#pragma once

#include <phasetrace/runtime/recorder/lane.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages. Used by one thread at a time.
class span_lane : public lane {
public:
  explicit span_lane(recording& target) noexcept : lane{target, disk::thread_record::spans} {}

  PHASETRACE_DETAIL_COLD void begin_span(const raw_phase& span) noexcept {
    if (count_ == limits::depth)
      return recording_.count_drop(drop_reason::span_limit);
    const std::uint32_t name = tables_.text_number(from_raw(span.head.name), need::structure);
    const tree_writer::node_reference of_name = tree_.node_for({0, name, disk::no_text, 0}, false),
                                      own = tree_.node_for(
                                          {of_name.number, name,
                                           tables_.text_number(from_raw(span.subject), need::detail),
                                           size_flag(span)},
                                          false);
    if (of_name.record == nullptr || own.record == nullptr)
      return;
    const open_span& added = open_[count_++] = {span.id,
                                                next_instant(*this, span.start_ticks),
                                                span.subject_size,
                                                {of_name.record, own.record},
                                                own.number};
    if ((own.record->header.flags & disk::node_record::sized) != 0)
      disk::store(own.record->size_sum, own.record->size_sum + static_cast<std::uint64_t>(span.subject_size));
    disk::store(own.record->count, own.record->count + 1);
    for (disk::node_record* node : added.nodes) {
      if ((node->time & 1U) == 0)
        disk::store(node->instant, added.start);
      disk::store(node->time, node->time | 1U);
    }
  }

  /// Does nothing if the span is not in this recording.
  PHASETRACE_DETAIL_COLD void end_span(const raw_phase& span) noexcept {
    std::size_t at = 0;
    while (at != count_ && open_[at].id != span.id)
      ++at;
    if (at == count_)
      return;
    const open_span ended = open_[at];
    open_[at] = open_[--count_];
    const std::uint64_t now = next_instant(*this, span.end_ticks);
    if (now >= calibrate_at)
      calibrate(now);
    for (const std::size_t level : {1U, 0U}) {
      disk::node_record& node = *ended.nodes[level];
      for (at = 0; at != count_ && open_[at].nodes[level] != &node;)
        ++at;
      if (at != count_)
        break;
      disk::store(node.time, node.time - 1 + 2 * (now - node.instant));
      disk::store(node.instant, now);
    }
    if (now - ended.start >= granularity)
      add_to_timeline(ended.number, now, now - ended.start, ended.size, {});
    else
      disk::store(tables_.thread().thinned, tables_.thread().thinned + 1);
  }

private:
  struct open_span {
    std::uint64_t id, start;
    std::int64_t size;
    /// The node of the span's name, and the node of its subject. `number` is the number of the subject's
    /// node.
    disk::node_record* nodes[2];
    std::uint32_t number;
  };

  std::size_t count_ = 0;
  open_span open_[limits::depth];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
