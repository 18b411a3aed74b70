// When a phase is ended on the wrong thread, this is how that thread tells the thread that owns the phase.
#pragma once

#include <phasetrace/runtime/bus/phase_stack.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed memory. Any thread may call `post`; only the owning thread calls `take`.
/// Lock-free: a poster claims a letter by changing its token from 0 to `being_written`, and publishes
/// `end_ticks` by storing the real token.
class mailbox {
public:
  /// The message is lost if the mailbox is full. That takes more pending ends than a thread can have open
  /// phases.
  void post(phase_token token, std::uint64_t end_ticks) noexcept {
    for (letter& each : letters_) {
      if (phase_token vacant = 0; each.token.compare_exchange_strong(vacant, being_written)) {
        each.end_ticks = end_ticks;
        each.token.store(token);
        return has_mail_.store(true);
      }
    }
  }

  /// Relaxed, because it is only a hint: `take` synchronizes through each letter's token. A stale false
  /// delays the mail until the next check. The poster changes the registry's version after `post`, so an
  /// owner that has seen the new version sees true here.
  bool has_mail() const noexcept { return has_mail_.load(std::memory_order_relaxed); }

  /// Removes each letter, and calls `use(token, end_ticks)` for it.
  template <class Use>
  void take(Use use) noexcept {
    has_mail_.store(false);
    for (letter& each : letters_) {
      if (const phase_token token = each.token.load(); token > being_written) {
        const std::uint64_t end_ticks = each.end_ticks;
        each.token.store(0);
        use(token, end_ticks);
      }
    }
  }

private:
  static constexpr phase_token being_written = 1;

  struct letter {
    std::atomic<phase_token> token;
    std::uint64_t end_ticks;
  };

  std::atomic<bool> has_mail_;
  letter letters_[stack_capacity];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
