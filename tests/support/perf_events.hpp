// What the kernel lets this machine count. The tests ask it directly, so that a sampler which wrongly falls
// back to its timer fails them and is not taken for a limit of the machine.
#pragma once

namespace test {

enum class perf_event { task_clock, cycles };
enum class perf_user { this_one, unprivileged };

/// Whether a thread may sample its own user-mode code on that event. `unprivileged` is the user nobody, if
/// this is root.
bool perf_event_works(perf_event event, perf_user user = perf_user::this_one);

/// Whether `perf record` can be tested. If not, notes that `what` is skipped, and says whether the tool is
/// missing or the kernel forbids it.
bool can_run_perf(const char* what);

} // namespace test
