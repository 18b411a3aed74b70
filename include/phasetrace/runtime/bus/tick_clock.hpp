// The clock that times phases, and how its ticks become nanoseconds.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/platform/posix/clock.hpp>

#include <atomic>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Reads the processor's counter where it can be trusted, and otherwise the steady clock.
///
/// The counter's rate is measured against the steady clock, first over 100 us and again whenever the time
/// since then has doubled. So no interval is much longer than the baseline that its rate came from.
class tick_clock {
public:
  using source = std::uint64_t (*)() noexcept;

  /// Call once, before any other member.
  void start() noexcept {
    if (!os::counter_is_trusted())
      return use([]() noexcept { return static_cast<std::uint64_t>(os::steady_ns()); });
    source_ = nullptr;
    origin_ = read_both();
    origin_wall_ns_ = os::wall_ns();
    while (os::steady_ns() - origin_.ns < first_baseline_ns) {
    }
    calibrate();
  }

  /// Takes nanoseconds from `nanoseconds` instead. Nothing may be subscribed to phases.
  void use(source nanoseconds) noexcept {
    source_ = nanoseconds;
    origin_ = {nanoseconds(), 0};
    origin_wall_ns_ = os::wall_ns();
    ns_per_tick_.store(1, std::memory_order_relaxed);
    calibrate_at_.store(UINT64_MAX, std::memory_order_relaxed);
  }

  /// Whether `now()` is `os::read_counter()`.
  bool uses_counter() const noexcept { return source_ == nullptr; }

  std::uint64_t now() const noexcept {
    return PHASETRACE_DETAIL_UNLIKELY(source_ != nullptr) ? source_() : os::read_counter();
  }

  /// The rate to use for times up to `latest`. Any thread; signal-safe.
  double ns_per_tick(std::uint64_t latest) noexcept {
    // Relaxed: threads that calibrate at once store nearly equal rates, and either will do.
    if (PHASETRACE_DETAIL_UNLIKELY(latest >= calibrate_at_.load(std::memory_order_relaxed)))
      calibrate();
    return ns_per_tick_.load(std::memory_order_relaxed);
  }

  /// Until this tick, `ns_per_tick` keeps its answer.
  std::uint64_t rate_holds_until() const noexcept { return calibrate_at_.load(std::memory_order_relaxed); }

  /// 0 if `end` is before `start`.
  std::int64_t ns_between(std::uint64_t start, std::uint64_t end) noexcept {
    return end > start ? static_cast<std::int64_t>(static_cast<double>(end - start) * ns_per_tick(end)) : 0;
  }

  std::int64_t wall_ns_at(std::uint64_t ticks) noexcept {
    return origin_wall_ns_ + ns_between(origin_.ticks, ticks);
  }

private:
  static constexpr std::int64_t first_baseline_ns = 100'000;

  struct reading {
    std::uint64_t ticks;
    std::int64_t ns;
  };

  /// Both clocks at one instant: the tightest of a few tries, since any one may be interrupted.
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

  PHASETRACE_DETAIL_COLD void calibrate() noexcept {
    const reading latest = read_both();
    if (latest.ticks <= origin_.ticks)
      return;
    const std::uint64_t baseline = latest.ticks - origin_.ticks;
    ns_per_tick_.store(static_cast<double>(latest.ns - origin_.ns) / static_cast<double>(baseline),
                       std::memory_order_relaxed);
    calibrate_at_.store(latest.ticks + baseline, std::memory_order_relaxed);
  }

  source source_ = nullptr;
  reading origin_{};
  std::int64_t origin_wall_ns_ = 0;
  std::atomic<double> ns_per_tick_{1};
  std::atomic<std::uint64_t> calibrate_at_{0};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
