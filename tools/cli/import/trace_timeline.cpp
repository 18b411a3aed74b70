#include "trace_timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace phasetrace::cli {
namespace {

/// Viewers need the phases of a track to nest. So a span that overlaps a sibling moves to a further track,
/// with the spans inside it. Returns each span's track; 0 is the thread's own.
std::vector<std::uint32_t> assign_tracks(const std::vector<trace_span>& spans) {
  std::vector<std::uint32_t> tracks(spans.size());
  // Spans are visited last first. These are the start of the earliest child on each parent's track, and of
  // the earliest span on each further track.
  std::vector<std::int64_t> children_start(spans.size() + 1, INT64_MAX);
  std::multimap<std::int64_t, std::uint32_t, std::greater<>> further;
  for (std::size_t at = spans.size(); at-- != 0;) {
    const trace_span& span = spans[at];
    std::int64_t& sibling_start = children_start[std::min<std::size_t>(span.parent, spans.size())];
    if (span.end_ns <= sibling_start) {
      sibling_start = span.start_ns;
      tracks[at] = span.parent != no_parent ? tracks[span.parent] : 0;
      continue;
    }
    const bool is_free = !further.empty() && span.end_ns <= further.begin()->first;
    tracks[at] =
        is_free ? further.extract(further.begin()).mapped() : static_cast<std::uint32_t>(further.size() + 1);
    further.emplace(span.start_ns, tracks[at]);
  }
  return tracks;
}

class process_replay {
public:
  process_replay(const trace_process& process, const detail::text_pool& texts, detail::text_pool& subjects,
                 timeline_visitor& visitor, std::int64_t shortest_ns)
      : process_{process}, texts_{texts}, subjects_{subjects}, visitor_{visitor}, shortest_ns_{shortest_ns} {
    for (const trace_thread& thread : process.threads)
      last_id_ = std::max(last_id_, thread.id);
  }

  void run() {
    for (const trace_thread& thread : process_.threads) {
      visitor_.on_thread(thread.id, texts_[thread.name]);
      if (thread.has_overlaps)
        replay_on_tracks(thread);
      else
        for (const trace_span& span : thread.spans)
          replay(thread.id, span);
    }
    for (timeline_message message : process_.messages) {
      message.start_ns -= process_.start_ns;
      message.end_ns -= process_.start_ns;
      visitor_.on_message(message);
    }
  }

private:
  void replay(std::uint32_t thread, const trace_span& span) {
    if (span.length_ns() < shortest_ns_ && !span.incomplete)
      return;
    visitor_.on_phase({thread,
                       texts_[span.name],
                       subjects_[subjects_.intern_subject(texts_[span.subject])],
                       span.start_ns - process_.start_ns,
                       span.end_ns - process_.start_ns,
                       span.size,
                       span.incomplete,
                       {}});
  }

  void replay_on_tracks(const trace_thread& thread) {
    const std::vector<std::uint32_t> tracks = assign_tracks(thread.spans);
    std::vector<std::uint32_t> order(tracks.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return tracks[a] < tracks[b]; });
    std::uint32_t track = 0;
    for (const std::uint32_t at : order) {
      if (std::exchange(track, tracks[at]) != tracks[at])
        visitor_.on_thread(++last_id_, fmt::format("{} (overlapping)",
                                                   thread.name != 0 ? std::string{texts_[thread.name]}
                                                                    : fmt::format("thread {}", thread.id)));
      replay(track == 0 ? thread.id : last_id_, thread.spans[at]);
    }
  }

  const trace_process& process_;
  const detail::text_pool& texts_;
  detail::text_pool& subjects_;
  timeline_visitor& visitor_;
  const std::int64_t shortest_ns_;
  std::uint32_t last_id_ = 0;
};

} // namespace

void replay_process(const trace_process& process, const detail::text_pool& texts, detail::text_pool& subjects,
                    timeline_visitor& visitor, std::int64_t shortest_ns) {
  process_replay{process, texts, subjects, visitor, shortest_ns}.run();
}

void trace_timelines::replay(const detail::input_file& file, std::uint32_t pid, timeline_visitor& visitor) {
  const std::lock_guard lock{mutex_};
  const auto [place, is_new] = open_.try_emplace(file.path);
  auto& [read, replayed] = place->second;
  if (is_new)
    read = read_trace(file, subject_keys_);
  if (read) {
    const auto process =
        std::lower_bound(read->processes.begin(), read->processes.end(), pid,
                         [](const trace_process& each, std::uint32_t wanted) { return each.pid < wanted; });
    if (process != read->processes.end() && process->pid == pid)
      replay_process(*process, read->texts, read->texts, visitor, 0);
    else
      visitor.on_warning(file.path + ": the file has changed, and its timeline is left out");
  } else {
    visitor.on_warning(read.error());
  }
  if (!read || ++replayed >= read->processes.size())
    open_.erase(place);
}

} // namespace phasetrace::cli
