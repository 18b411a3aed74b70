// A track of the timeline for each task.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The phases of tasks. They are kept to the end, since a task's are spread over the lanes of the threads
/// that ran it, and a track must be in order.
class task_tracks {
public:
  void add(std::uint32_t task, const timeline_phase& phase) {
    const std::size_t first = attributes_.size();
    for (attribute each : phase.attributes) {
      each.key = kept(each.key);
      each.value = each.value.type() == value_type::text ? kept(each.value.as_text()) : each.value;
      attributes_.push_back(each);
    }
    slices_.push_back({phase.start_ns, phase.end_ns, phase.size, first, task, texts_.intern(phase.name),
                       texts_.intern(phase.subject), static_cast<std::uint16_t>(phase.attributes.size()),
                       phase.incomplete});
  }

  void replay(timeline_visitor& visitor) {
    std::sort(slices_.begin(), slices_.end(), [](const slice& a, const slice& b) {
      return std::tie(a.task, a.end_ns, b.start_ns) < std::tie(b.task, b.end_ns, a.start_ns);
    });
    std::uint32_t named = 0;
    for (const slice& each : slices_) {
      if (std::exchange(named, each.task) != each.task)
        visitor.on_thread(first_track + each.task, "task " + std::to_string(each.task));
      visitor.on_phase({first_track + each.task,
                        texts_[each.name],
                        texts_[each.subject],
                        each.start_ns,
                        each.end_ns,
                        each.size,
                        each.incomplete,
                        {attributes_.data() + each.first_attribute, each.attribute_count}});
    }
  }

private:
  static constexpr std::uint32_t first_track = 300'000'000;

  struct slice {
    std::int64_t start_ns, end_ns, size;
    std::size_t first_attribute;
    std::uint32_t task;
    text_id name, subject;
    std::uint16_t attribute_count;
    bool incomplete;
  };

  std::string_view kept(std::string_view text) { return texts_[texts_.intern(text)]; }

  text_pool texts_;
  std::vector<slice> slices_;
  std::vector<attribute> attributes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
