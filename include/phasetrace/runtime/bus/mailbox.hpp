// How one thread tells another that a phase of the other's has ended.
#pragma once

#include <phasetrace/runtime/bus/phase_stack.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be in zeroed memory. Any thread may post; its own thread takes. Lock-free.
class mailbox {
public:
  /// It is lost if there is no room, which takes more ends than a thread can have open.
  void post(phase_token token, std::uint64_t end_ticks) noexcept {
    for (letter& each : letters_) {
      if (phase_token vacant = 0; each.token.compare_exchange_strong(vacant, being_written)) {
        each.end_ticks = end_ticks;
        each.token.store(token);
        return has_mail_.store(true);
      }
    }
  }

  bool has_mail() const noexcept { return has_mail_.load(std::memory_order_relaxed); }

  /// Calls `use(token, end_ticks)` for each.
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
