// The built-in sampler, with real signals, in an optimised host. Shares are of CPU time, so load does not
// move them.
#include "support/catch.hpp"
#include "support/perf_events.hpp"
#include "support/profiles.hpp"
#include "support/system.hpp"

#include <phasetrace/profile.hpp>

#include <cstdlib>
#include <filesystem>

namespace pt = phasetrace;
using strings = std::vector<std::string>;

namespace {

struct sampled {
  test::temporary_folder folder;
  std::string recordings = folder / "prof";
  std::string host = HOST;

  test::outcome run(strings arguments, const strings& more = {}) const {
    strings environment = more;
    for (const std::string& usual :
         strings{"PHASETRACE_SAMPLE=1", "PHASETRACE_SAMPLE_LOG=warn", "PHASETRACE_DIR=" + recordings})
      if (std::none_of(more.begin(), more.end(), [&usual](const std::string& each) {
            return each.rfind(usual.substr(0, usual.find('=') + 1), 0) == 0;
          }))
        environment.push_back(usual);
    arguments.insert(arguments.begin(), host);
    return test::run(arguments, environment);
  }

  pt::profile run_quietly(const strings& arguments, const strings& more = {}) const {
    const test::outcome ended = run(arguments, more);
    INFO(ended.out + ended.err);
    CHECK((ended.out + ended.err).empty());
    REQUIRE(ended.status == 0);
    return test::read(recordings);
  }

  /// As the user nobody, if this is root.
  pt::profile run_unprivileged(const strings& arguments, strings more) const {
    std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
    more.emplace_back("AS_NOBODY=1");
    return run_quietly(arguments, more);
  }
};

template <class Chosen>
double samples_where(const pt::profile& all, Chosen chosen) {
  double sum = 0;
  for (const pt::sample_row& row : all.samples.rows)
    sum += chosen(row) ? static_cast<double>(row.samples) : 0;
  return sum;
}

double samples_in_phase(const pt::profile& all, std::string_view phase) {
  return samples_where(all, [phase](const pt::sample_row& row) { return row.phase == phase; });
}

/// "codegen;_start;...;leaf;"
std::string stack_text(const pt::profile& all, const pt::sample_row& row) {
  std::string text;
  for (const std::uint32_t frame : all.samples.stack_of(row))
    text.append(all.samples.frames[frame].name) += ';';
  return text;
}

double samples_under(const pt::profile& all, const std::string& function) {
  return samples_where(
      all, [&](const pt::sample_row& row) { return test::contains(stack_text(all, row), function + '('); });
}

std::string commonest_stack(const pt::profile& all, std::string_view phase) {
  for (const pt::sample_row& row : all.samples.rows)
    if (row.phase == phase)
      return stack_text(all, row);
  return {};
}

/// What the sampler must choose on this machine.
std::string best_trigger(bool is_unprivileged) {
  if (test::perf_event_works(test::perf_event::task_clock,
                             is_unprivileged ? test::perf_user::unprivileged : test::perf_user::this_one))
    return "task-clock";
  test::note_skipped("sampling on the task clock: the kernel forbids perf events");
  return "timer";
}

} // namespace

TEST_CASE_METHOD(sampled, "a 60/30/10 workload comes out within 3 points, at the rate asked for") {
  const std::string how = GENERATE("as it is", "unprivileged", "timer");
  INFO(how);
  const pt::profile all =
      how == "unprivileged"
          ? run_unprivileged({"shares", "4"}, {})
          : run_quietly({"shares", "4"}, {how == "timer" ? "PHASETRACE_SAMPLE_TIMER=On" : "A=b"});
  REQUIRE(all.samples.sources.size() == 1);
  const pt::sampling_info& source = all.samples.sources[0];
  CHECK(std::string{source.trigger} == (how == "timer" ? "timer" : best_trigger(how == "unprivileged")));
  const auto total = static_cast<double>(source.samples);
  CHECK(std::abs(100 * samples_under(all, "sixty") / total - 60) < 3);
  CHECK(std::abs(100 * samples_under(all, "thirty") / total - 30) < 3);
  CHECK(std::abs(100 * samples_in_phase(all, "inner") / total - 10) < 3);
  CHECK(samples_under(all, "outside") == 0);
  CHECK(total >= 0.95 * 1200); // The workload measures out 1.2 s of CPU time itself.
  CHECK(total / (static_cast<double>(source.thread_cpu_ns) / 1e9) >= 0.95 * source.requested_hz);
  CHECK(source.truncated + source.lost == 0);

  const pt::function_row& hottest = all.samples.functions.at(0);
  CHECK(hottest.name == "(anonymous namespace)::sixty()");
  CHECK(hottest.phase == "codegen");
  CHECK(samples_where(all, [](const pt::sample_row& row) {
          return row.subject != (row.phase == "inner" ? "foo()" : "a.c");
        }) == 0);
  CHECK(commonest_stack(all, "inner").rfind("codegen;inner;_start;", 0) == 0);
  CHECK(all.processes.at(0).state == pt::process_state::finished);
}

TEST_CASE_METHOD(sampled, "phases of 50 and 150 us in turn come out within 3 points") {
  const strings arguments{"alternating", "4"}, rate{"PHASETRACE_SAMPLE_HZ=2e3"};
  const bool is_unprivileged = GENERATE(false, true);
  const pt::profile all = is_unprivileged ? run_unprivileged(arguments, rate) : run_quietly(arguments, rate);
  const double brief = samples_in_phase(all, "short"), both = brief + samples_in_phase(all, "long");
  REQUIRE(both > 4000);
  if (best_trigger(is_unprivileged) != "timer")
    CHECK(std::abs(100 * brief / both - 25) < 3);
}

TEST_CASE_METHOD(sampled, "threads that adopt the context are sampled, and others only on request") {
  const bool every_thread = GENERATE(false, true);
  const pt::profile all =
      run_quietly({"threads"}, {every_thread ? "PHASETRACE_SAMPLE_ALL_THREADS=1" : "A=b"});
  CHECK(samples_under(all, "adopter") > 150);
  CHECK(commonest_stack(all, "task").rfind("optimise;task;", 0) == 0);
  CHECK((every_thread ? samples_under(all, "stranger") > 100 : samples_under(all, "stranger") == 0));
  CHECK(samples_in_phase(all, "") >= samples_under(all, "stranger"));
  CHECK(all.samples.sources.at(0).truncated <= 2);
}

TEST_CASE_METHOD(sampled, "`all` samples under every phase, and a filter chooses among them") {
  const bool filters = GENERATE(false, true);
  const pt::profile all =
      run_quietly({"shares", "1"}, {"PHASETRACE_SAMPLE= All\r",
                                    filters ? "PHASETRACE_SAMPLE_FILTER=plain, in*@*foo*" : "A=b"});
  CHECK(samples_in_phase(all, "plain") > 80);
  CHECK(samples_in_phase(all, "inner") > 15);
  CHECK((samples_in_phase(all, "codegen") == 0) == filters);
  CHECK(samples_in_phase(all, "") == 0);
}

TEST_CASE_METHOD(sampled, "a killed compile keeps its samples") {
  CHECK(run({"killed"}).status == 128 + 9);
  const pt::profile all = test::read(recordings);
  CHECK(samples_under(all, "sixty") > 150);
  CHECK(all.processes.at(0).open.at(0).phases.at(0).elapsed_ns > 150'000'000);
}

TEST_CASE_METHOD(sampled, "a stack keeps its innermost frames up to the limit") {
  const bool is_limited = GENERATE(true, false);
  const pt::profile all =
      run_quietly({"deep", "2000"}, {is_limited ? "A=b" : "PHASETRACE_SAMPLE_MAX_STACK=3e3"});
  const std::string stack = commonest_stack(all, "codegen");
  CHECK(test::occurrences(stack, "descend(") == (is_limited ? 499 : 2001));
  CHECK(stack.rfind(is_limited ? "codegen;(truncated);" : "codegen;_start;", 0) == 0);
  CHECK((all.samples.sources.at(0).truncated != 0) == is_limited);
  CHECK(test::named(all.samples.functions, "(anonymous namespace)::descend(int)").total_samples <=
        all.samples.sources.at(0).samples);
}

TEST_CASE_METHOD(sampled, "stacks that take longer than a period to walk leave the thread half of its time") {
  const pt::profile all =
      run_quietly({"deep-count", "9900"}, {"PHASETRACE_SAMPLE_MAX_STACK=1e4", "PHASETRACE_SAMPLE_HZ=1e4"});
  const pt::sampling_info& source = all.samples.sources.at(0);
  CHECK(samples_under(all, "count_down") > 10);
  CHECK(samples_in_phase(all, "codegen") == static_cast<double>(source.samples));
  CHECK((source.lost > 0 || best_trigger(false) == "timer"));
}

TEST_CASE_METHOD(sampled,
                 "a captured thread is sampled in work that it borrows, and one that exits is counted") {
  const test::outcome ended = run({"borrows"}, {"PHASETRACE_SAMPLE_LOG=info"});
  CHECK_CONTAINS(ended.err, ": 1 succeeded, 0 failed");
  CHECK(samples_in_phase(test::read(recordings), "other thread's") > 60);
}

TEST_CASE_METHOD(sampled, "a task's profiled phase is sampled whenever it runs, and only then") {
  const pt::profile all = run_quietly({"in-task"});
  CHECK(samples_in_phase(all, "inner") > 60);
  CHECK(samples_under(all, "ten") == 0);
}

TEST_CASE_METHOD(sampled, "sampling stops at the longest capture, and says so") {
  const test::outcome ended = run({"shares", "1"}, {"PHASETRACE_SAMPLE_MAX_SECONDS=0.1"});
  CHECK_CONTAINS(ended.err, "the capture of \"codegen\" outlasted the longest allowed");
  CHECK(samples_under(test::read(recordings), "thirty") == 0);
}

TEST_CASE_METHOD(sampled, "a thread that was disarmed for idling is armed again") {
  CHECK(samples_in_phase(run_quietly({"after-idling"}, {"PHASETRACE_SAMPLE_HZ=1e4"}), "second") > 1000);
}

TEST_CASE_METHOD(sampled, "stacks are walked through realigned frames, signals, fibers and plugins") {
  const pt::profile all = run_quietly({"stacks"});
  const std::pair<const char*, strings> expected[] = {
      {"realigned",
       {"realigned;_start;", "stacks(double)", "realigned(unsigned long);(anonymous namespace)::leaf();"}},
      {"signal", {"signal;_start;", "signalled(int);", "handler(int);(anonymous namespace)::leaf();"}},
      {"alternate stack", {"alternate stack;_start;", "signalled(int);", "handler(int);"}},
#ifndef SANITIZED
      {"fiber", {"fiber();(anonymous namespace)::leaf();"}},
#endif
      {"plugin", {"plugin;_start;", "through_plugin();plugin_call;(anonymous namespace)::leaf();"}},
      {"no return", {"no return;_start;", "last_call();(anonymous namespace)::never_returns();"}}};
  for (const auto& [phase, parts] : expected)
    for (const std::string& part : parts)
      CHECK_CONTAINS(commonest_stack(all, phase), part);
}

TEST_CASE_METHOD(sampled, "a symbolizer adds files, lines and inlined frames") {
  run_quietly({"shares", "1"});
  pt::read_options options;
  options.samples = pt::sample_detail::lines;
  for (const char* tool : {"addr2line", "llvm-addr2line", "off", "/bin/true", "no such tool"}) {
    INFO(tool);
    const bool works = test::contains(tool, "addr2line");
    if (works && !test::has_program(tool)) {
      test::note_skipped(std::string{tool} + " is not installed");
      continue;
    }
    setenv("PHASETRACE_SYMBOLIZER", tool, 1);
    const pt::profile all = *pt::read_profile({recordings}, options);
    const pt::function_row& hottest = all.samples.functions.at(0);
    CHECK(hottest.name == "(anonymous namespace)::sixty()");
    CHECK(hottest.line == (works ? 13 : 0));
    CHECK(test::contains(std::string{hottest.file}, "hosts/workloads.cpp") == works);
    const pt::stack_frame& leaf = all.samples.frames[all.samples.stack_of(all.samples.rows.at(0)).back()];
    CHECK((leaf.is_inlined && leaf.name.substr(0, 4) == "burn") == works);
    CHECK(all.warnings.empty() == (works || tool == std::string{"off"}));
  }
  unsetenv("PHASETRACE_SYMBOLIZER");
}

TEST_CASE_METHOD(sampled, "a binary that was rebuilt, damaged or removed is noticed") {
  host = folder / "my host";
  std::filesystem::copy_file(HOST, host);
  run_quietly({"shares", "1"});
  const std::string bytes = test::read_file(host);
  const auto check = [this](const std::string& warning) {
    const pt::profile all = test::read(recordings);
    CHECK(all.samples.functions.at(0).name == "[my host]");
    CHECK_CONTAINS(all.warnings.at(0), host + warning);
  };
  std::string rebuilt = bytes;
  rebuilt[bytes.find(std::string{"\3\0\0\0GNU\0", 8}) + 8] ^= 1;
  test::write_file(host, rebuilt);
  check(" was rebuilt");
  std::filesystem::remove(host);
  check(" cannot be read");
  // Without its symbols, a function still has its start.
  test::write_file(host, bytes.substr(0, bytes.size() - 1));
  CHECK(test::read(recordings).samples.functions.at(0).name.substr(0, 10) == "my host+0x");
  CHECK(test::read(recordings).samples.functions.at(0).self_samples > 140);
}

TEST_CASE_METHOD(sampled, "enabling logs the tag and the command, and the end logs the counts") {
  const test::outcome ended =
      test::run({"env", "-C", folder.path(), HOST, "deep"},
                {"PHASETRACE_SAMPLE=yes", "PHASETRACE_SAMPLE_HZ=fast", "PHASETRACE_SAMPLE_FRACTION=2"});
  const std::string path = test::files_in(folder / "phasetrace-data").at(0);
  const pt::profile all = test::read(path);
  const pt::sampling_info& source = all.samples.sources.at(0);
  CHECK_CONTAINS(source.tag, "Z-" + std::to_string(all.processes[0].pid) + '-' + all.processes[0].host);
  CHECK(std::string{source.user} + '\n' == test::run({"id", "-un"}).out);
  CHECK_CONTAINS(ended.err,
                 std::string{source.tag} + "; to open the result: phasetrace report '" + path + "'\n");
  CHECK_CONTAINS(ended.err, ": 1 succeeded, 0 failed, 0 ignored, 0 filtered\n");
  CHECK(test::occurrences(ended.err, "PHASETRACE_SAMPLE_HZ=\"fast\" is not a number from 1 to 10000") == 1);
  CHECK(test::occurrences(ended.err, "PHASETRACE_SAMPLE_FRACTION") == 1);
  CHECK(source.requested_hz == 1000);
  CHECK(all.processes[0].state == pt::process_state::finished);
}

TEST_CASE_METHOD(sampled, "a period in cycles is used where they are counted, and otherwise refused aloud") {
  const test::outcome ended = run({"shares", "1"}, {"PHASETRACE_SAMPLE_CYCLES=1e6"});
  const pt::profile all = test::read(recordings);
  const bool has_counter = test::perf_event_works(test::perf_event::cycles);
  if (!has_counter)
    test::note_skipped("sampling on cycles: there are no hardware counters");
  CHECK((all.samples.sources.at(0).trigger == "cycles") == has_counter);
  CHECK(test::contains(ended.err, "CPU cycles cannot be counted") == !has_counter);
  CHECK(samples_under(all, "sixty") > 100);
}

TEST_CASE_METHOD(sampled, "the host sees no EINTR, keeps its signals and its descriptors") {
  const std::string mode = GENERATE("waits", "own-signals", "closes-all");
  const std::string timer = GENERATE("0", "1");
  INFO(mode + timer);
  const pt::profile all =
      run_quietly({mode}, {"PHASETRACE_SAMPLE_HZ=5000", "PHASETRACE_SAMPLE_TIMER=" + timer});
  CHECK(all.samples.sources.at(0).samples > 100);
}

TEST_CASE_METHOD(sampled, "nothing runs on in a forked or exec'd child, and the parent's sampling does") {
  const pt::profile all =
      run_quietly({"children"}, {GENERATE("PHASETRACE_SAMPLE_TIMER=0", "PHASETRACE_SAMPLE_TIMER=1")});
  CHECK(samples_in_phase(all, "after") > 30);
  CHECK(samples_in_phase(all, "child") > 30);
  CHECK(commonest_stack(all, "child").rfind("child;_start;", 0) == 0);
}

TEST_CASE_METHOD(sampled, "a thread that blocks the signal is left alone, with one warning") {
  const test::outcome ended =
      run({"blocks"}, {"PHASETRACE_SAMPLE_LOG=info", "PHASETRACE_SAMPLE_ALL_THREADS=1"});
  INFO(ended.out);
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "its thread blocks SIGURG") == 1);
  CHECK_CONTAINS(ended.err, "1 succeeded, 2 failed");
}

#ifndef SANITIZED // AddressSanitizer's own runtime does not survive this, sampled or not.
TEST_CASE_METHOD(sampled, "at 5 kHz it survives malloc, throw, dlopen, fork and JIT frames") {
  const char* seconds = std::getenv("STRESS_SECONDS");
  const pt::profile all = run_quietly({"stress", seconds != nullptr ? seconds : "3"},
                                      {"PHASETRACE_SAMPLE_HZ=5000", "PHASETRACE_DATA=tree"});
  for (const char* phase : {"malloc", "throw", "dlopen", "jit"})
    CHECK(samples_in_phase(all, phase) > 20);
  CHECK(test::count_of(all, "fork") > 3);
  CHECK(samples_where(all, [&all](const pt::sample_row& row) {
          return test::contains(stack_text(all, row), "compile_and_run();(unknown code);");
        }) > 0);
}
#endif

#ifndef SANITIZED // A sanitizer needs more stack than these have.
TEST_CASE_METHOD(sampled, "a sample needs no room on the host's stacks") {
  const strings host_arguments = GENERATE(strings{"small-alternate", "8192"},
                                          strings{"late-alternate", "8192"}, strings{"small-fiber", "512"});
  const std::string trigger = GENERATE("PHASETRACE_SAMPLE_TIMER=0", "PHASETRACE_SAMPLE_TIMER=1");
  INFO(host_arguments[0] + ' ' + trigger);
  const pt::profile all = run_quietly(host_arguments, {trigger});
  CHECK(samples_in_phase(all, "compile") > 60);
  if (host_arguments[0] == "small-fiber")
    CHECK(samples_under(all, "spin") > 60);
}

TEST_CASE_METHOD(sampled,
                 "a thread whose alternate stack is too small or stale is not sampled, with a warning") {
  const test::outcome ended =
      run(GENERATE(strings{"small-alternate", "4096"}, strings{"stale-alternate", "65536"}));
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "too small for a signal");
}
#endif
