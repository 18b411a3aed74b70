#include "process_details.hpp"

#include "scaling/text_numbers.hpp"

#include <phasetrace/format/compile_names.hpp>

#include <fmt/format.h>

namespace phasetrace::cli {
namespace {

constexpr std::size_t phases_per_process = 8, calls_per_process = 400;

} // namespace

std::optional<std::int64_t> process_details::shortest_phase_ns(const process_info& process) {
  constexpr std::int64_t pixels = 1000;
  return process.has_timeline ? std::optional{process.duration_ns / pixels} : std::nullopt;
}

void process_details::on_thread(std::uint32_t id, std::string_view name) { thread_names_[id] = name; }

void process_details::on_phase(const timeline_phase& phase) {
  calls_.push_back({phase.thread, std::string{phase.name}, std::string{phase.subject}, phase.incomplete,
                    phase.start_ns, phase.end_ns - phase.start_ns});
  if (calls_.size() > 8 * calls_per_process)
    keep_longest();
}

/// A parent ends after its children, so of two equally long calls the later is kept, and comes first.
void process_details::keep_longest() {
  std::stable_sort(calls_.begin(), calls_.end(), [](const seen_call& a, const seen_call& b) {
    return std::pair{a.incomplete, a.length_ns} < std::pair{b.incomplete, b.length_ns};
  });
  calls_.erase(calls_.begin(),
               calls_.end() - static_cast<std::ptrdiff_t>(std::min(calls_.size(), calls_per_process)));
}

void process_details::take_timeline(process_detail& into) {
  keep_longest();
  std::map<std::uint32_t, std::uint32_t> threads;
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call) {
    const auto [thread, is_new] = threads.try_emplace(call->thread, threads.size());
    if (const std::string& name = thread_names_[call->thread]; is_new)
      into.threads.push_back(texts_.intern(name.empty() ? fmt::format("thread {}", call->thread) : name));
    into.calls.push_back({thread->second, texts_.intern(call->name), texts_.intern(call->subject),
                          call->incomplete, call->start_ns, call->length_ns});
  }
  calls_.clear();
  thread_names_.clear();
}

void process_details::on_process(const process_info& process,
                                 const std::vector<detail::process_share>& shares) {
  growth_collector::on_process(process, shares);
  process_detail& added = details_[{process.path, process.pid}];
  text_numbers phases;
  for (const detail::process_share& share : shares) {
    const std::uint32_t at = phases.of(share.phase);
    if (at == added.phases.size())
      added.phases.emplace_back(share.phase, 0);
    detail::add_capped(added.phases[at].second, share.totals.self_ns);
    if (share.totals.count != 0 &&
        (share.phase == detail::compile_names::compile || share.phase == detail::compile_names::link))
      added.file = share.subject.empty() ? added.file : share.subject;
  }
  std::sort(added.phases.begin(), added.phases.end(), [](const auto& a, const auto& b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  added.phases.resize(std::min(added.phases.size(), phases_per_process));
  added.phases.shrink_to_fit();
  take_timeline(added);
}

const process_detail& process_details::of(const process_info& process) const {
  static const process_detail nothing;
  const auto found = details_.find({process.path, process.pid});
  return found != details_.end() ? found->second : nothing;
}

} // namespace phasetrace::cli
