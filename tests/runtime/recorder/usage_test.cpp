// CPU time per phase. Memory needs a process of its own, and is among the scenarios.
#include "fixture.hpp"

#include <thread>

using pt::detail::os::thread_cpu_ns;
using test::named;

namespace {

pt::session_options measuring(bool cpu_time, bool memory) {
  pt::session_options options;
  options.cpu_time = cpu_time;
  options.memory = memory;
  return options;
}

void spin(std::int64_t ns) {
  for (const std::int64_t end = thread_cpu_ns() + ns; thread_cpu_ns() < end;) {
  }
}

std::int64_t cpu_of(const pt::tree_node& node) { return named(node.metrics, "cpu_ns").value.as_integer(); }

} // namespace

TEST_CASE("a phase's CPU time is its thread's, and includes its children's there") {
  constexpr std::int64_t spun = 5'000'000;
  const pt::session session{measuring(true, false)};
  const std::int64_t before = thread_cpu_ns();
  {
    PHASETRACE_PHASE("outer");
    for (int i = 0; i < 2; ++i) {
      PHASETRACE_PHASE("inner");
      spin(spun);
    }
    std::thread{[from = pt::current_context()] {
      const pt::adopted_context here{from};
      PHASETRACE_PHASE("worker");
      spin(4 * spun);
    }}.join();
  }
  const std::int64_t used = thread_cpu_ns() - before;
  const pt::profile all = session.snapshot();
  const pt::tree_node& outer = all.tree.at(0);
  CHECK(cpu_of(named(outer.children, "inner")) >= 2 * spun);
  CHECK(cpu_of(named(outer.children, "worker")) >= 4 * spun);
  CHECK(cpu_of(outer) >= cpu_of(named(outer.children, "inner")));
  CHECK(cpu_of(outer) <= used);
  CHECK(named(outer.metrics, "cpu_ns").role == pt::attribute_role::own_metric);
}

TEST_CASE("each session has just the measures that it asked for, beside a phase's full set of its own") {
  const pt::session plain, cpu{measuring(true, false)}, memory{measuring(false, true)},
      both{measuring(true, true)};
  {
    pt::phase guard{"work"};
    for (std::size_t i = 0; i < pt::limits::phase_attributes; ++i)
      guard.add("metric " + std::to_string(i), 1);
  }
  const auto extras = [](const pt::session& session) {
    const pt::profile all = session.snapshot();
    std::string names = std::to_string(all.tree.at(0).metrics.size());
    for (const pt::metric& each : all.tree[0].metrics)
      names += each.role == pt::attribute_role::own_metric ? ' ' + std::string{each.name} : "";
    return names;
  };
  CHECK(extras(plain) == "128");
  CHECK(extras(cpu) == "129 cpu_ns");
  CHECK(extras(memory) == "129 rss_growth_bytes");
  CHECK(extras(both) == "130 cpu_ns rss_growth_bytes");
}

TEST_CASE("a phase that began while the session was active is measured to its end") {
  pt::session session{measuring(true, false)};
  {
    PHASETRACE_PHASE("kept");
    session.deactivate();
    PHASETRACE_PHASE("paused");
    spin(1'000'000);
  }
  const pt::profile all = session.snapshot();
  CHECK(test::shape(all.tree) == "kept*1");
  CHECK(cpu_of(all.tree[0]) >= 1'000'000);
}
