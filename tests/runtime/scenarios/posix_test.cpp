// Hosts that fork, and limits that only POSIX has.
#include "scenario.hpp"

#include <filesystem>

using test::host, test::check_unharmed, test::check_keeps_what_it_had;

namespace {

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

TEST_CASE_METHOD(test::scenario, "a forked child's snapshots start afresh") {
  CHECK(run_quietly({host("own_sessions"), "fork"}) == "1");
}

TEST_CASE_METHOD(test::scenario,
                 "forked children get their own files if they record, and nothing counts twice") {
  environment.emplace_back("PHASETRACE_DATA=tree");
  const std::string workers = run_quietly({host("forking")});
  const pt::profile all = profile();
  CHECK(test::shape(all.tree) == "child*20 parent*40 worker*" + workers);
  REQUIRE(test::files_in(recordings).size() == 21);
  for (const pt::process_info& process : all.processes) {
    CHECK(process.run_id == all.processes[0].run_id);
    CHECK(process.open.empty());
    CHECK((&process == &all.processes[0] || process.parent_pid == all.processes[0].pid));
  }
}

TEST_CASE_METHOD(test::scenario, "a host may record from its fork handlers and from its allocator") {
  run_quietly({host("fork_handlers")});
  CHECK(test::shape(profile().tree) == "compile*1(after*1 before fork*1 in parent*1) in child*1");
  CHECK(profile().processes.size() == 2);
}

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
