// For `all_threads`: a thread that arms the others, of which the bus may never hear.
//
// It ends soon after the last capture does, so it never keeps a process alive.
#pragma once

#include <phasetrace/platform/sampling.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/runtime/sampler/sampler.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class PHASETRACE_DETAIL_PER_MODULE thread_scout {
public:
  /// Call after a capture was added. False if there is none running and none can be started.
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
      // An exchange, so that the capture of a thread which has just found this one running is seen below.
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
