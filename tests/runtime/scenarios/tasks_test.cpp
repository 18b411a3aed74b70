// Real fibers and coroutines, and counting inside `operator new`.
#include "scenario.hpp"

#include <phasetrace/report.hpp>

using test::host;
using test::named;

namespace {

/// For hosts that start their own session, with the fake clock.
struct own_session : test::scenario {
  own_session() { environment.erase(environment.begin()); }
};

} // namespace

TEST_CASE_METHOD(own_session, "fibers that take turns each get their own time") {
  CHECK(run({host("fibers"), "tasks", recordings}).status == 0);
  const pt::profile all = profile();
  CHECK(test::shape(all.tree) == "baseline*1 event loop*1 optimise*1(regalloc*1)");
  // Each is also open for 100 ns on either side of its one suspension.
  CHECK(test::subject(all, "baseline", "small.js").total_ns == 20'000'200);
  CHECK(test::subject(all, "optimise", "big.js").total_ns == 200'000'200);
  CHECK(test::subject(all, "regalloc", "big.js").total_ns == 100'000'000);
  CHECK(named(named(all.phases, "optimise").metrics, "spills").value.as_integer() == 7);
  CHECK(named(all.phases, "event loop").self_ns == 5'000'400);
  CHECK(all.dropped.empty());
}

TEST_CASE_METHOD(own_session, "fibers with no tasks get one warning that names them") {
  const test::outcome ended = run({host("fibers"), "plain", recordings});
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "phasetrace::task") == 1);
  CHECK_CONTAINS(test::text_report(profile()), "phasetrace::task");
}

TEST_CASE_METHOD(own_session, "100,000 suspended tasks fit in 100 MB, and where shows them") {
  const std::string peak_kb = run_quietly({host("fibers"), "many", recordings});
  CHECK((test::is_sanitized || std::stol(peak_kb) < 100'000'000 / 1024));
  const pt::profile all = profile();
  CHECK(all.processes.at(0).suspended.size() == 100'000);
  CHECK(all.dropped.empty());
  CHECK_CONTAINS(pt::format_where(all), "99990 more suspended tasks");
}

TEST_CASE_METHOD(own_session, "coroutines that change threads get exact figures") {
  run_quietly({host("coroutines"), recordings});
  const pt::profile all = profile();
  CHECK(test::shape(all.tree) == "compile*50(emit*50 parse*50)");
  CHECK(named(all.phases, "parse").total_ns == 1'650'000);
  CHECK(named(named(all.phases, "parse").metrics, "tokens").value.as_integer() == 3000);
  for (int number = 0; number < 50; ++number) {
    const pt::subject_row& row = test::subject(all, "compile", std::to_string(number) + ".js");
    CHECK(std::tuple{row.count, row.total_ns, row.self_ns, row.size_sum} ==
          std::tuple{1U, 44'000, 4000, number});
  }
  CHECK(all.without_subject.empty());
  CHECK(all.dropped.empty());
}

#ifndef SANITIZED // A sanitizer has its own operator new.
TEST_CASE_METHOD(test::scenario, "bytes are counted inside operator new, and kept at a kill") {
  CHECK(run({host("counted_new")}).status == test::killed);
  const pt::profile all = profile();
  CHECK(named(named(all.phases, "parse").metrics, "allocated_bytes").value.as_integer() == 100'000);
  CHECK(named(named(all.phases, "hang").metrics, "allocated_bytes").value.as_integer() == 7000);
}
#endif
