// What the recording tests share.
#pragma once

#include "support/catch.hpp"
#include "support/fake_clock.hpp"
#include "support/profiles.hpp"
#include "support/system.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

namespace pt = phasetrace;

namespace test {

/// Every phase goes on the timeline.
inline pt::session_options recording_to(const temporary_folder& folder) {
  pt::session_options options;
  options.directory = folder.path();
  options.granularity = {};
  return options;
}

/// Records `work` by the fake clock, and reads the file back.
template <class Work>
pt::profile record(const pt::session_options& options, Work work) {
  const fake_clock clock;
  pt::session session{options};
  work();
  session.finalize();
  return read(session.path());
}

/// A nanosecond, and then a phase that lasts `ns`.
inline void timed(pt::text_view name, std::uint64_t ns, const pt::subject& about = "") {
  fake_clock::pass(1);
  const pt::phase guard{name, about};
  fake_clock::pass(ns);
}

} // namespace test
