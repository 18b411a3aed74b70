#include "support/catch.hpp"
#include "support/counting_malloc.hpp"

#include <phasetrace/listeners.hpp>
#include <phasetrace/phase.hpp>

#include <thread>

#ifdef COUNTS_ALLOCATIONS

namespace pt = phasetrace;
using test::allocations;

TEST_CASE("dispatch allocates nothing, from a thread's first message on") {
  std::size_t heard = 0, during_dispatch = 0, during_string = 0;
  const auto hear = [&heard](const pt::event&) { ++heard; };
  const pt::subscription all[] = {pt::on_event(hear),     pt::on_event(hear),  pt::on_duration(hear),
                                  pt::on_time_span(hear), pt::on_scalar(hear), pt::on_phase_begin(hear)};
  std::thread{[&] {
    const std::size_t before = allocations;
    pt::record_event("event", {{"key", "a text that is too long for any small-string buffer"}});
    pt::record_scalar("scalar", 1);
    pt::phase{"a name that is new", pt::subject{"some subject", 3}}.set("mode", "fast");
    during_dispatch = allocations - before;
    const std::string counted(100, 'x');
    during_string = allocations - before;
  }}.join();
  CHECK(heard == 6);
  CHECK(during_dispatch == 0);
  CHECK(during_string == 1);
}

#endif
