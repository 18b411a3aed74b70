// every_record [die|long]: records every kind of record and timeline entry. add.sh makes fixtures with it.
#include <phasetrace/events.hpp>
#include <phasetrace/integrations/kernel_ledger.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/runtime/autostart/recording.hpp>
#include <phasetrace/runtime/autostart/sampling.hpp>
#include <phasetrace/span.hpp>
#include <phasetrace/task.hpp>

#include <chrono>
#include <csignal>
#include <thread>

namespace pt = phasetrace;
using namespace std::chrono_literals;

namespace {

void spin(std::chrono::nanoseconds length) {
  for (const auto end = std::chrono::steady_clock::now() + length; std::chrono::steady_clock::now() < end;) {
  }
}

void optimise() {
  for (int i = 0; i < 3; ++i) {
    pt::phase pass{"inline", pt::subject{"_ZNSt6vectorIiSaIiEE9push_backERKi", 10 * i}};
    pass.add("inlined", i);
    pass.add_own("cost", 0.5);
    pass.set("mode", "fast");
    pass.set("changed", true);
    PHASETRACE_PHASE("inline");
  }
  // One for each form of timeline entry, after one that only makes the node.
  for (const std::chrono::nanoseconds length : {0us, 0us, 3us, 100us}) {
    PHASETRACE_PHASE("verify");
    spin(length);
  }
  std::thread{[from = pt::current_context()] {
    const pt::adopted_context here{from};
    PHASETRACE_PHASE("fold", "größe \"quoted\"\n");
  }}.join();
}

/// One task is left suspended, and one span open.
void take_turns() {
  pt::span header{"header", "a.h", 40};
  static const auto* const module = new pt::span{"module", "std"};
  static auto* const jobs = new pt::task[2];
  static auto* const open = new pt::movable_phase[2];
  for (const int job : {0, 1}) {
    const pt::running_task here{jobs[job]};
    open[job].restart("function", "unnamed");
    PHASETRACE_COUNT("tokens", 5);
    spin(100us);
  }
  header.end();
  const pt::running_task here{jobs[0]};
  open[0].set_subject("main", module->is_open() ? 7 : 0);
  spin(100us);
  open[0].end();
}

void launch_kernel() {
  PHASETRACE_PHASE("autotune");
  const std::int64_t start_ns = pt::current_phase()->start_ns();
  pt::detail::kernel_ledger kernels;
  pt::detail::kernel_ledger::describe_device(0, "num_sms", 132);
  kernels.note_launch(1, pt::current_phase());
  kernels.add({1, false, "_Z4gemmPf", 0, 7, start_ns, start_ns + 5000});
}

void send_messages() {
  pt::record_event("cache/hit", {{"key", "a.h"}, {"warm", true}, {"bytes", -512}, {"share", 0.25}});
  pt::record_duration("link", 250ms);
  pt::record_duration("link", -1);
  const auto now = std::chrono::system_clock::now();
  pt::record_time_span("queued", now, now + 2ms);
  pt::record_scalar("nodes", 1042);
  pt::record_scalar("nodes", -0.5);
  pt::record_note("a note");
}

} // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  PHASETRACE_COUNT("options");
  PHASETRACE_PHASE("compile", "a.c", 12);
  optimise();
  take_turns();
  launch_kernel();
  send_messages();
  for (int i = 0; mode == "long" && i < 20'000; ++i) {
    PHASETRACE_PHASE("filler");
  }
  PHASETRACE_PHASE("emit");
  spin(20ms);
  if (mode == "die")
    std::raise(SIGKILL);
  return 3;
}
