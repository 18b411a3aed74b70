// Converting a timeline, whose phases are in the order that they ended, into begin and end events in time
// order.
//
// A phase comes after all its inner phases in the timeline, but its begin event must come before theirs. So
// the timeline is read twice, and divided into blocks at times called *cuts*. The first pass keeps only the
// phases that cross a cut: at most one stack of phases for each cut. The second pass sorts one block at a
// time, together with the kept phases that begin in that block.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Within a thread, times never decrease, and the last phase to begin is the first to end.
class ordered_visitor {
public:
  virtual ~ordered_visitor() = default;
  virtual void begin_thread(std::uint32_t id, std::string_view name, std::int64_t start_ns,
                            std::int64_t end_ns) = 0;
  virtual void on_edge(bool is_beginning, text_id name, std::int64_t at_ns) = 0;
  virtual void end_thread() = 0;
};

class start_order final : timeline_visitor {
public:
  /// Phase names are interned in `names`.
  start_order(ordered_visitor& visitor, text_pool& names, std::vector<std::string>& warnings,
              std::size_t block_size = 32'768) noexcept
      : visitor_{visitor}, names_{names}, warnings_{warnings}, block_size_{block_size} {}

  void replay(const process_info& process) {
    plans_.clear();
    for (const bool is_planning : {true, false}) {
      is_planning_ = is_planning;
      visits_.clear();
      process.read_timeline(*this);
      leave_thread();
    }
  }

private:
  struct span {
    std::int64_t start_ns, end_ns;
    /// If two phases have the same start and end, the phase with the higher serial encloses the other.
    std::uint64_t serial;
    text_id name;
  };

  /// What the first pass found in one uninterrupted sequence of a thread's phases.
  struct plan {
    std::int64_t start_ns = INT64_MAX, end_ns = INT64_MIN;
    std::vector<std::int64_t> cuts;
    std::vector<span> spanning;

    bool spans_cut(const span& phase) const noexcept {
      const auto cut = std::upper_bound(cuts.begin(), cuts.end(), phase.start_ns);
      return cut != cuts.end() && *cut < phase.end_ns;
    }
  };

  void on_thread(std::uint32_t id, std::string_view name) override { thread_names_[id] = name; }

  void on_warning(const std::string& message) override {
    if (!is_planning_)
      warnings_.push_back(message);
  }

  void on_phase(const timeline_phase& phase) override {
    if (plan_ == nullptr || phase.thread != thread_)
      enter_thread(phase.thread);
    const span next{phase.start_ns, std::max(phase.start_ns, phase.end_ns), ++serial_,
                    names_.intern(phase.name)};
    return is_planning_ ? add_to_plan(next) : add_to_block(next);
  }

  void enter_thread(std::uint32_t id) {
    leave_thread();
    thread_ = id;
    plan_ = &plans_[{id, visits_[id]++}];
    serial_ = next_cut_ = 0;
    now_ns_ = plan_->start_ns;
    if (!is_writing())
      return;
    std::sort(plan_->spanning.begin(), plan_->spanning.end(),
              [](const span& a, const span& b) { return a.start_ns > b.start_ns; });
    visitor_.begin_thread(id, thread_names_[id], plan_->start_ns, plan_->end_ns);
  }

  /// False in the first pass, and for a thread that a running process started between the two passes.
  bool is_writing() const noexcept {
    return !is_planning_ && plan_ != nullptr && plan_->start_ns <= plan_->end_ns;
  }

  void leave_thread() {
    if (is_writing()) {
      write_block(INT64_MAX);
      end_phases_until(INT64_MAX);
      visitor_.end_thread();
    }
    plan_ = nullptr;
  }

  void add_to_plan(const span& phase) {
    plan_->start_ns = std::min(plan_->start_ns, phase.start_ns);
    plan_->end_ns = std::max(plan_->end_ns, phase.end_ns);
    if (plan_->spans_cut(phase))
      plan_->spanning.push_back(phase);
    if (serial_ % block_size_ == 0)
      plan_->cuts.push_back(plan_->end_ns);
  }

  void add_to_block(span phase) {
    // A running process may have recorded more phases since the first pass. Ignore the time after the planned
    // end.
    if (phase.start_ns > plan_->end_ns)
      return;
    phase.end_ns = std::min(phase.end_ns, plan_->end_ns);
    while (next_cut_ < plan_->cuts.size() && plan_->cuts[next_cut_] < phase.end_ns)
      write_block(plan_->cuts[next_cut_++]);
    if (!plan_->spans_cut(phase))
      block_.push_back(phase);
  }

  void write_block(std::int64_t cut_ns) {
    for (auto& spanning = plan_->spanning; !spanning.empty() && spanning.back().start_ns < cut_ns;
         spanning.pop_back())
      block_.push_back(spanning.back());
    std::sort(block_.begin(), block_.end(), [](const span& a, const span& b) {
      return std::tie(a.start_ns, b.end_ns, b.serial) < std::tie(b.start_ns, a.end_ns, a.serial);
    });
    for (span phase : block_) {
      end_phases_until(phase.start_ns);
      // A child ends after its parent only in a timeline that is damaged or comes from another tool.
      phase.end_ns = open_.empty() ? phase.end_ns : std::min(phase.end_ns, open_.back().end_ns);
      write_edge(true, phase.name, phase.start_ns);
      open_.push_back(phase);
    }
    block_.clear();
  }

  void end_phases_until(std::int64_t at_ns) {
    for (; !open_.empty() && open_.back().end_ns <= at_ns; open_.pop_back())
      write_edge(false, open_.back().name, open_.back().end_ns);
  }

  void write_edge(bool is_beginning, text_id name, std::int64_t at_ns) {
    now_ns_ = std::max(now_ns_, at_ns);
    visitor_.on_edge(is_beginning, name, now_ns_);
  }

  ordered_visitor& visitor_;
  text_pool& names_;
  std::vector<std::string>& warnings_;
  std::size_t block_size_;

  bool is_planning_ = true;
  std::map<std::uint32_t, std::string> thread_names_;
  /// The key is the thread id, and the number of earlier sequences of that thread's phases.
  std::map<std::pair<std::uint32_t, std::uint32_t>, plan> plans_;
  std::map<std::uint32_t, std::uint32_t> visits_;

  plan* plan_ = nullptr;
  std::uint32_t thread_ = 0;
  std::uint64_t serial_ = 0;
  std::size_t next_cut_ = 0;
  std::int64_t now_ns_ = 0;
  std::vector<span> block_, open_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
