// For the setting `all_threads`: the scout is a background thread that arms all other threads, including
// those that never use the bus.
//
// The scout ends soon after the last capture does, so it never keeps a process alive.
#pragma once

#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/runtime/sampler/sampler.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class PHASETRACE_DETAIL_PER_MODULE thread_scout {
public:
  /// Starts the scout unless it is running. Call after a capture was added. Returns false if the scout is
  /// needed and cannot be started.
  static bool send(sampler& engine) noexcept {
    if (!claim(engine) || os::start_quiet_thread(run, &engine))
      return true;
    engine.scout_process.store(0);
    return false;
  }

private:
  static constexpr std::int64_t interval_ns = 5'000'000;
  static constexpr int most_idle_rounds = 20;

  static bool claim(sampler& engine) noexcept {
    const std::uint32_t process = os::process_id();
    return engine.scout_process.exchange(process) != process;
  }

  static bool is_wanted(const sampler& engine) noexcept {
    const sampling_plan* plan = engine.plan();
    return plan != nullptr && plan->all_threads && engine.captures.any(os::process_id(), os::steady_ns());
  }

  static void* run(void* argument) noexcept {
    auto& engine = *static_cast<sampler*>(argument);
    do {
      for (int idle_rounds = 0; idle_rounds < most_idle_rounds; os::sleep_for(interval_ns)) {
        idle_rounds = is_wanted(engine) ? 0 : idle_rounds + 1;
        if (idle_rounds == 0)
          arm_all(engine);
      }
      engine.disarm_other_threads();
      // Another thread may have just added a capture, and started no scout because `claim` found this scout
      // running. An exchange, unlike a store, reads from that `claim` and synchronizes with it. So
      // `is_wanted` below sees the new capture, and this scout continues.
      engine.scout_process.exchange(0);
    } while (is_wanted(engine) && claim(engine));
    return nullptr;
  }

  static void arm_all(sampler& engine) noexcept {
    os::visit_threads(
        [](void* self, std::uint32_t thread) { static_cast<sampler*>(self)->arm_other_thread(thread); },
        &engine);
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
