// Checking a Chrome export against the DevTools trace engine.
#pragma once

#include "catch.hpp"
#include "json.hpp"
#include "profiles.hpp"
#include "system.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

namespace test {

/// Nothing, with a note, where the engine is not installed.
inline std::optional<json> read_with_devtools(const std::string& trace) {
  if (!std::filesystem::exists(BINARY_DIR "/oracles/node_modules") || !has_program("node")) {
    note_skipped("the DevTools trace engine is not installed; tests/run.sh installs it");
    return std::nullopt;
  }
  const outcome ended = run({"node", BINARY_DIR "/oracles/devtools.mjs", trace});
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  return json::parse(ended.out);
}

/// For a process with one thread: the engine has every phase, with the same depth, start and duration.
inline void check_same_phases(const json& seen, const phasetrace::profile& all, bool has_jobs = false) {
  std::vector<timeline::entry> recorded = timeline_of(all).phases;
  std::sort(recorded.begin(), recorded.end(),
            [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
  REQUIRE(seen["phases"].items.size() == recorded.size());
  // The axis starts with the first job, if there are jobs.
  const std::int64_t lead_ns =
      has_jobs ? seen["phases"].at(0)["start_ns"].integer - recorded.at(0).start_ns : 0;
  std::vector<std::int64_t> open_until;
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    while (!open_until.empty() && open_until.back() <= recorded[i].start_ns)
      open_until.pop_back();
    const json& phase = seen["phases"].at(i);
    REQUIRE(phase["name"].text == recorded[i].name);
    REQUIRE(phase["depth"].integer == static_cast<std::int64_t>(open_until.size()));
    REQUIRE(phase["start_ns"].integer == lead_ns + recorded[i].start_ns);
    REQUIRE(phase["duration_ns"].integer == recorded[i].end_ns - recorded[i].start_ns);
    open_until.push_back(recorded[i].end_ns);
  }
}

} // namespace test
