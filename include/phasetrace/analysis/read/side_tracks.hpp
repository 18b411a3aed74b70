// The timeline's tracks that are not threads. Each task gets one track, and each thread's spans get as many
// as they need.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>
#include <phasetrace/format/drops.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Buffers the entries of these tracks until `replay`. A track's entries must be in order and must nest, but
/// a task's entries are spread over the lanes of all the threads that ran it.
class side_tracks {
public:
  /// If `task` is 0, `phase` is a span of the thread `phase.thread`.
  void add(std::uint32_t task, const timeline_phase& phase) {
    const std::size_t first = attributes_.size();
    for (attribute each : phase.attributes) {
      each.key = kept(each.key);
      each.value = each.value.type() == value_type::text ? kept(each.value.as_text()) : each.value;
      attributes_.push_back(each);
    }
    slices_.push_back(
        {phase.start_ns, phase.end_ns, phase.size, first,
         task != 0 ? first_task_track + task % first_task_track : phase.thread % first_span_track,
         texts_.intern(phase.name), texts_.intern(phase.subject),
         static_cast<std::uint16_t>(phase.attributes.size()), phase.incomplete});
  }

  void name_thread(std::uint32_t id, std::string_view name) { thread_names_[id] = name; }

  void replay(timeline_visitor& visitor) {
    const std::vector<std::uint32_t> threads = spread_spans();
    std::sort(slices_.begin(), slices_.end(), [](const slice& a, const slice& b) {
      return std::tie(a.track, a.end_ns, b.start_ns) < std::tie(b.track, b.end_ns, a.start_ns);
    });
    std::uint32_t named = 0;
    for (const slice& each : slices_) {
      if (std::exchange(named, each.track) != each.track)
        visitor.on_thread(each.track,
                          each.track >= first_task_track
                              ? "task " + std::to_string(each.track - first_task_track)
                              : thread_names_[threads[each.track - first_span_track]] + " (spans)");
      visitor.on_phase({each.track,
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
  static constexpr std::uint32_t first_span_track = 200'000'000, first_task_track = 300'000'000;

  struct slice {
    std::int64_t start_ns, end_ns, size;
    std::size_t first_attribute;
    std::uint32_t track;
    text_id name, subject;
    std::uint16_t attribute_count;
    bool incomplete;
  };

  /// Puts each span on the first of its thread's tracks on which it nests. Returns the thread of each track.
  std::vector<std::uint32_t> spread_spans() {
    std::sort(slices_.begin(), slices_.end(), [](const slice& a, const slice& b) {
      return std::tie(a.track, a.start_ns, b.end_ns) < std::tie(b.track, b.start_ns, a.end_ns);
    });
    std::vector<std::uint32_t> threads;
    // For each of the current thread's tracks, the end times of the spans that are open on that track.
    std::vector<std::vector<std::int64_t>> open;
    for (slice& each : slices_) {
      if (each.track >= first_task_track)
        break;
      if (threads.empty() || threads.back() != each.track)
        open.clear();
      std::size_t at = 0;
      // The recorder never has more than `limits::depth` spans open at once, so the search can stop there.
      for (; at < std::min(open.size(), limits::depth); ++at) {
        while (!open[at].empty() && open[at].back() < each.start_ns)
          open[at].pop_back();
        if (open[at].empty() || open[at].back() > each.end_ns)
          break;
      }
      if (at == open.size()) {
        open.emplace_back();
        threads.push_back(each.track);
      }
      open[at].push_back(each.end_ns);
      each.track = first_span_track + static_cast<std::uint32_t>(threads.size() - open.size() + at);
    }
    return threads;
  }

  std::string_view kept(std::string_view text) { return texts_[texts_.intern(text)]; }

  text_pool texts_;
  std::map<std::uint32_t, std::string> thread_names_;
  std::vector<slice> slices_;
  std::vector<attribute> attributes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
