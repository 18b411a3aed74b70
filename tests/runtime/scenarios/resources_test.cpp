// Hosts that use a lot, or have little.
#include "scenario.hpp"

#include <filesystem>

using test::host, test::check_unharmed, test::check_keeps_what_it_had;

namespace {

void check_bounded(const test::scenario& setting, const std::string& peak_kilobytes) {
  CHECK(std::filesystem::file_size(test::files_in(setting.recordings).at(0)) < 1'500'000);
  if (!test::is_sanitized)
    CHECK(std::stol(peak_kilobytes) < (test::is_windows ? 26'000 : 16'000)); // Wine has 10 MB of its own.
}

} // namespace

TEST_CASE_METHOD(test::scenario, "one name on eight threads is counted exactly") {
  run_quietly({host("threads"), "together"});
  CHECK(test::count_of(profile(), "work") == 160'000);
  CHECK(test::timeline_of(profile()).phases.size() == 160'000);
}

TEST_CASE_METHOD(test::scenario, "10,000 short-lived threads take bounded memory and disk") {
  check_bounded(*this, run_quietly({host("threads"), "brief"}));
  CHECK(test::count_of(profile(), "work") == 10'000);
  CHECK(test::occurrences(test::chrome_trace(profile()), "thread_name") == 10'000);
}

TEST_CASE_METHOD(test::scenario, "recursion past the depth limit is timed as (other)") {
  check_bounded(*this, run_quietly({host("deep_recursion")}));
  const pt::profile all = profile();
  CHECK(test::count_of(all, "recurse") == 256);
  CHECK(all.dropped.at("depth_limit") == 100'000 - 256);
  CHECK(test::named(all.phases, "(other)").self_ns > 19'000'000);
  CHECK(test::sum_of_self_times(all) == test::named(all.phases, "recurse").total_ns);
}

TEST_CASE_METHOD(test::scenario, "names past the limit are filed as (other), and known ones still count") {
  run_quietly({host("many_names")});
  const pt::profile all = profile();
  CHECK(test::count_of(all, "0") == 2);
  CHECK(test::count_of(all, "(other)") == 40'000 - (all.phases.size() - 1));
  CHECK(test::named(all.events, "0").count == 2);
  CHECK(test::named(all.events, "(other)").count == 40'000 - 32'768);
}

TEST_CASE("a folder that cannot be written gets one warning") {
  const test::temporary_folder folder;
  test::write_file(folder / "file", "");
  for (const std::string& unwritable : {folder / "file", folder / "file/below",
                                        std::string{test::is_windows ? "Q:/no such drive" : "/proc/self"}}) {
    const test::outcome ended =
        test::run({host("scarce_resources"), "none"}, {"PHASETRACE_DIR=" + unwritable});
    check_unharmed(ended, 1);
    CHECK_CONTAINS(ended.err, "cannot record to " + unwritable);
  }
}

TEST_CASE_METHOD(test::scenario, "a warning into a closed pipe does not kill the host") {
  check_unharmed(run({host("scarce_resources"), "broken-stderr"}), 0);
}

TEST_CASE_METHOD(test::scenario,
                 "a host that closes all descriptors loses nothing, and its files stay its own") {
  test::write_file(folder / "object", "");
  check_unharmed(run({host("scarce_resources"), "closed", folder / "object"}), 0);
  CHECK(test::read_file(folder / "object").empty());
  CHECK(test::count_of(profile(), "after") == 20'000);
}

TEST_CASE_METHOD(test::scenario, "no warning or report lands in a file that took the number of stderr") {
  environment.emplace_back("PHASETRACE_REPORT=1");
  test::write_file(folder / "object", "");
  check_unharmed(run({host("scarce_resources"), "reused-stderr", folder / "object"}), 0);
  CHECK(test::read_file(folder / "object").empty());
  check_keeps_what_it_had(profile());
}

TEST_CASE_METHOD(test::scenario, "a relative folder stays where it was when the host changes its own") {
  check_unharmed(test::run_in(folder.path(), {host("scarce_resources"), "moved"}, {"PHASETRACE_DIR=prof"}),
                 0);
  CHECK(test::count_of(profile(), "after") == 20'000);
}
