// The clock that times phases, and how its ticks become nanoseconds.
#pragma once

#include <phasetrace/abi/listeners.h>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/hash.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A handle to the bus's clock. It reads the processor's counter where that counter can be trusted, and
/// otherwise the steady clock.
///
/// The counter's rate is measured against the steady clock: first over 100 us, and again each time that the
/// clock's age has doubled. So no interval is much longer than the baseline over which its rate was measured.
class tick_clock {
public:
  using source = std::uint64_t (*)() noexcept;

  constexpr tick_clock() noexcept = default;
  constexpr explicit tick_clock(phasetrace_abi_clock* state) noexcept : state_{state} {}

  /// Call before any other member.
  void start() const noexcept {
    if (!os::counter_is_trusted())
      return use([]() noexcept { return static_cast<std::uint64_t>(os::steady_ns()); });
    const reading origin = read_both();
    *state_ = {sizeof *state_, nullptr, origin.ticks, origin.ns, os::wall_ns(), bits_of(1), 0};
    while (os::steady_ns() - origin.ns < first_baseline_ns) {
    }
    calibrate();
  }

  /// Replaces the clock with the function `nanoseconds`. Call it only while no listener is subscribed to
  /// phases.
  void use(source nanoseconds) const noexcept {
    *state_ = {sizeof *state_, nanoseconds, nanoseconds(), 0, os::wall_ns(), bits_of(1), UINT64_MAX};
  }

  /// Whether `now()` is `os::read_counter()`.
  bool uses_counter() const noexcept { return state_->source == nullptr; }

  std::uint64_t now() const noexcept {
    return PHASETRACE_DETAIL_UNLIKELY(!uses_counter()) ? state_->source() : os::read_counter();
  }

  /// The rate to use for times up to `latest`. Any thread may call it, and it is signal-safe.
  ///
  /// `calibrate` stores the rate and then `calibrate_at`, both with release ordering, so a thread that sees
  /// the new deadline also sees a new rate. Threads that calibrate at once store nearly equal rates, and
  /// either rate will do.
  double ns_per_tick(std::uint64_t latest) const noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(latest >= rate_holds_until()))
      calibrate();
    return double_from(os::load(state_->ns_per_tick));
  }

  /// The tick at which `ns_per_tick` will next measure the rate.
  std::uint64_t rate_holds_until() const noexcept { return os::load(state_->calibrate_at); }

  /// 0 if `end` is before `start`.
  std::int64_t ns_between(std::uint64_t start, std::uint64_t end) const noexcept {
    return end > start ? static_cast<std::int64_t>(static_cast<double>(end - start) * ns_per_tick(end)) : 0;
  }

  std::int64_t wall_ns_at(std::uint64_t ticks) const noexcept {
    return state_->origin_wall_ns + ns_between(state_->origin_ticks, ticks);
  }

private:
  static constexpr std::int64_t first_baseline_ns = 100'000;

  struct reading {
    std::uint64_t ticks;
    std::int64_t ns;
  };

  /// Reads both clocks at nearly the same instant. Any attempt may be interrupted, so it keeps the quickest
  /// of a few.
  static reading read_both() noexcept {
    reading best{};
    std::uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 5; ++attempt) {
      const std::uint64_t before = os::read_counter();
      const std::int64_t ns = os::steady_ns();
      const std::uint64_t width = os::read_counter() - before;
      if (width < tightest) {
        tightest = width;
        best = {before + width / 2, ns};
      }
    }
    return best;
  }

  PHASETRACE_DETAIL_COLD void calibrate() const noexcept {
    const reading latest = read_both();
    if (latest.ticks <= state_->origin_ticks)
      return;
    const std::uint64_t baseline = latest.ticks - state_->origin_ticks;
    os::store(state_->ns_per_tick, bits_of(static_cast<double>(latest.ns - state_->origin_steady_ns) /
                                           static_cast<double>(baseline)));
    os::store(state_->calibrate_at, latest.ticks + baseline);
  }

  phasetrace_abi_clock* state_ = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
