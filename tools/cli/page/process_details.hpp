// What the page shows of each process apart: its costliest phases, its own timeline, and its scaling points.
#pragma once

#include "scaling/collector.hpp"

#include <map>
#include <unordered_map>

namespace phasetrace::cli {

struct shown_call {
  /// Index into `process_detail::threads`.
  std::uint32_t thread = 0;
  detail::text_id name = 0, subject = 0;
  bool incomplete = false;
  /// Since the start of the process.
  std::int64_t start_ns = 0, length_ns = 0;
};

struct process_detail {
  /// Names and self times, the costliest first.
  std::vector<std::pair<std::string_view, std::int64_t>> phases;
  /// The source file of a compile, or the output of a link. Empty if it is unknown.
  std::string_view file;
  std::vector<detail::text_id> threads;
  /// The longest first, so that any first part of them has each call's parent.
  std::vector<shown_call> calls;
};

class process_details final : public growth_collector {
public:
  using growth_collector::growth_collector;

  std::optional<std::int64_t> shortest_phase_ns(const process_info& process) override;
  void on_thread(std::uint32_t id, std::string_view name) override;
  void on_phase(const timeline_phase& phase) override;
  void on_process(const process_info& process, const std::vector<detail::process_share>& shares) override;

  /// An empty one for a process that it did not see.
  const process_detail& of(const process_info& process) const;
  std::string_view text(detail::text_id id) const { return texts_[id]; }

private:
  struct seen_call {
    std::uint32_t thread;
    std::string name, subject;
    bool incomplete;
    std::int64_t start_ns, length_ns;
  };

  void keep_longest();
  void take_timeline(process_detail& into);

  /// By path and pid.
  std::map<std::pair<std::string, std::uint32_t>, process_detail> details_;
  detail::text_pool texts_;
  std::map<std::uint32_t, std::string> thread_names_;
  std::vector<seen_call> calls_;
};

} // namespace phasetrace::cli
