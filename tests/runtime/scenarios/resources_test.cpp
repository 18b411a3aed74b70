// Hosts that use a lot, or have little.
#include "scenario.hpp"

#include <filesystem>

using test::host;

namespace {

void check_bounded(const test::scenario& setting, const std::string& peak_kilobytes) {
  CHECK(std::filesystem::file_size(test::files_in(setting.recordings).at(0)) < 1'500'000);
  if (!test::is_sanitized)
    CHECK(std::stol(peak_kilobytes) < 16'000);
}

void check_unharmed(const test::outcome& ended, std::size_t warnings) {
  INFO(ended.err);
  CHECK(ended.status == 7);
  CHECK(ended.out == "result");
  CHECK(test::occurrences(ended.err, "\n") == warnings);
  CHECK(test::occurrences(ended.err, "phasetrace: warning: ") == warnings);
}

void check_keeps_what_it_had(const pt::profile& all) {
  CHECK(all.warnings.empty());
  CHECK(test::timeline_of(all).warnings.empty());
  CHECK(test::count_of(all, "before") == 10);
  CHECK(all.dropped.at("write_failed") > 0);
  CHECK(all.processes.at(0).state == pt::process_state::finished);
}

/// Those of the steady_state host, between its marks. It must allocate nothing there.
std::size_t steady_system_calls(test::scenario& setting, const std::string& variable) {
  setting.environment.push_back(variable);
  const std::string log = setting.folder / "calls.txt";
  CHECK(setting.run_quietly({"strace", "--output", log, host("steady_state")}) == "begin end 0 of some");
  const std::string calls = test::read_file(log);
  const std::size_t begin = calls.find("write(1, \"begin"), end = calls.find("write(1, \"end");
  REQUIRE(begin < end);
  const std::string between = calls.substr(begin, end - begin);
  // Where the kernel cannot read this clock in user mode, no tracer can avoid the call.
  return test::occurrences(between, "\n") - 1 - test::occurrences(between, "(CLOCK_MONOTONIC");
}

} // namespace

TEST_CASE_METHOD(test::scenario, "in the steady state a phase allocates nothing and makes no system call") {
  if (test::is_sanitized || !test::has_program("strace"))
    return test::note_skipped("counting system calls needs strace, and no sanitizer");
  SECTION("for totals") {
    CHECK(steady_system_calls(*this, "PHASETRACE_DATA=tree") == 0);
    CHECK(test::count_of(profile(), "verify") == 30'600);
  }
  SECTION("for the timeline, only a few to write each page of 64 KB") {
    const std::size_t calls = steady_system_calls(*this, "PHASETRACE_DATA=timeline");
    CHECK(calls > 0);
    CHECK(calls < 10 * std::filesystem::file_size(test::files_in(recordings).at(0)) / 65'536);
    CHECK(test::timeline_of(profile()).phases.size() == 122'400);
  }
}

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
  for (const std::string& unwritable : {folder / "file", folder / "file/below", std::string{"/proc/self"}}) {
    const test::outcome ended =
        test::run({host("scarce_resources"), "none"}, {"PHASETRACE_DIR=" + unwritable});
    check_unharmed(ended, 1);
    CHECK_CONTAINS(ended.err, "cannot record to " + unwritable);
  }
}

TEST_CASE_METHOD(test::scenario, "a file-size limit or a lack of descriptors gets one warning") {
  check_unharmed(run({host("scarce_resources"), GENERATE("file-size", "descriptors")}), 1);
  check_keeps_what_it_had(profile());
}

#ifndef SANITIZED // ThreadSanitizer writes a file of its own when it starts.
TEST_CASE_METHOD(test::scenario, "a file-size limit of nothing leaves no file") {
  const test::outcome ended =
      run({"sh", "-c", R"({ ulimit -f 0; "$0" none; echo " $?"; } 2>&1 | cat)", host("scarce_resources")});
  CHECK_CONTAINS(ended.out, "File too large\nresult 7\n");
  CHECK(test::files_in(recordings).empty());
}
#endif

TEST_CASE_METHOD(test::scenario, "a warning into a closed pipe does not kill the host") {
  check_unharmed(run({host("scarce_resources"), "broken-stderr"}), 0);
}

TEST_CASE_METHOD(test::scenario, "a full disk gets one warning") {
  if (test::run({"unshare", "-rm", "mount", "-t", "tmpfs", "none", folder.path()}).status != 0) {
    test::note_skipped("a full disk: this user may not mount a file system in a namespace");
    return;
  }
  const char* script =
      R"sh(mkdir "$PHASETRACE_DIR" && mount -t tmpfs -o size="$2" none "$PHASETRACE_DIR" || exit
                          "$0" none; status=$?; cp -r "$PHASETRACE_DIR" "$1"; exit $status)sh";
  check_unharmed(run({"unshare", "-rm", "sh", "-c", script, host("scarce_resources"), folder / "copy",
                      GENERATE("64k", "300k", "1200k")}),
                 1);
  check_keeps_what_it_had(test::read(folder / "copy"));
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
  check_unharmed(
      test::run({"env", "-C", folder.path(), host("scarce_resources"), "moved"}, {"PHASETRACE_DIR=prof"}), 0);
  CHECK(test::count_of(profile(), "after") == 20'000);
}
