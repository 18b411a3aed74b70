// Reading manifests and Ninja's logs.
#include "builds.hpp"
#include "hooks/manifest_writer.hpp"
#include "import/job_files.hpp"

#include <phasetrace/analysis/model/build_costs.hpp>
#include <phasetrace/analysis/model/wall_shares.hpp>

#include <random>

namespace {

namespace hooks = phasetrace::hooks;
using hooks::record_kind;
using phasetrace::detail::job_info;

/// The jobs of each build, as "a.o b.o | a.o".
std::string builds_in(const test::temporary_folder& folder, const std::string& log) {
  test::write_file(folder / "log", log);
  const auto read = phasetrace::cli::read_ninja_log({folder / "log", true});
  REQUIRE(read);
  std::string text;
  for (const phasetrace::detail::run_jobs& run : read->runs) {
    text += text.empty() ? "" : "| ";
    for (const job_info& job : run.jobs)
      text += job.command[0] + ' ';
  }
  return text;
}

/// `origin_s` is when its build began.
std::string log_line(std::int64_t origin_s, int start_ms, int end_ms, const std::string& output,
                     const std::string& hash = {}) {
  return std::to_string(start_ms) + '\t' + std::to_string(end_ms) + '\t' +
         std::to_string((1'700'000'000 + origin_s) * 1000 * test::ms + end_ms * test::ms) + '\t' + output +
         '\t' + (hash.empty() ? output : hash) + '\n';
}

} // namespace

TEST_CASE_METHOD(test::build, "the builds in a real log of Ninja's are told apart") {
  test::write_file(folder / "build.ninja",
                   "rule make\n  command = sleep $time; touch $out\n"
                   "build a.o: make\n  time = 0.05\nbuild b.o b.d: make\n  time = 0.1\n"
                   "build app: make a.o b.o\n  time = 0.3\nbuild late: make\n  time = 0.7\n");
  prepare("ninja app; ninja late; rm app; ninja app");
  const test::json found = test::json_from("report", folder.path());
  REQUIRE(found["runs"].items.size() == 3);
  CHECK(found["jobs"].items.size() == 5);
  CHECK(found["coverage"].is_null);
  CHECK(test::job_of(found, "b.o")["command"].items.size() == 2);
  CHECK(test::job_of(found, "app")["wall_ns"].integer >= 299 * test::ms);
  CHECK(test::job_of(found, "app")["wall_share_ns"].integer == test::job_of(found, "app")["wall_ns"].integer);
  CHECK(
      test::first_line(test::phasetrace({"report", folder / ".ninja_log", "--latest", "--view", "jobs"}).out)
          .substr(0, 7) == "1 job: ");
}

TEST_CASE("Ninja's log is read with CRLF and a BOM, without dates, cut short, and compacted") {
  const test::temporary_folder folder;
  const std::string heading = "# ninja log v5\n";
  CHECK(builds_in(
            folder,
            "\xEF\xBB\xBF# ninja log v6\r\n0\t9\t0\ta b.o\t1\r\n0\t5\t0\tc\t2\r\n0\t7\t0\tc\t2\r\n3\t8") ==
        "a b.o | c | c ");
  // An output that was left as it was keeps its old time.
  CHECK(builds_in(folder, heading + log_line(100, 0, 10, "a") + log_line(0, 10, 20, "kept") +
                              log_line(100, 20, 30, "b")) == "a kept b ");
  std::vector<std::string> lines;
  std::string expected;
  for (int number = 0; number < 20; ++number) {
    lines.push_back(
        log_line(number < 10 ? 0 : 60, number % 10 * 100, number % 10 * 100 + 300, std::to_string(number)));
    expected += (number == 10 ? "| " : "") + std::to_string(number) + ' ';
  }
  std::shuffle(lines.begin(), lines.end(), std::mt19937{GENERATE(1U, 2U, 3U, 4U, 5U)});
  std::string log = heading;
  for (const std::string& line : lines)
    log += line;
  CHECK(builds_in(folder, log + log_line(120, 0, 5, "3")) == expected + "| 3 ");
  test::write_file(folder / ".ninja_log", "something else\n");
  CHECK_CONTAINS(test::phasetrace({"report", folder / ".ninja_log"}).err, "not a log of Ninja's");
}

TEST_CASE_METHOD(test::build, "a kill is put down to lack of memory only if the kernel has counted one") {
  const std::string path = folder / "a.phasetrace-run";
  test::write_file(path, "");
  const auto note = [&path](record_kind kind, pid_t pid, pid_t owner, std::vector<const char*> words,
                            std::uint32_t kills) {
    hooks::manifest_record record = hooks::new_record(kind, pid, owner);
    record.status = -SIGKILL;
    record.memory_kills = kills;
    record.peak_rss_bytes = kind == record_kind::collected ? std::int64_t{3} << 30U : -1;
    words.push_back(nullptr);
    REQUIRE(hooks::append(path.c_str(), record, words.data()) == 0);
  };
  note(record_kind::run, 1, 1, {"id", "host", "jobs"}, 4);
  note(record_kind::launched, 2, 1, {"clang", "a.cpp"}, 0);
  const bool is_counted = GENERATE(false, true);
  note(record_kind::collected, 2, 1, {}, is_counted ? 5 : 4);
  CHECK_CONTAINS(test::first_line(test::phasetrace({"report", path}).out),
                 is_counted ? "killed as out of memory, at 3.00 GiB" : "of signal 9 (SIGKILL), at 3.00 GiB");
}

TEST_CASE_METHOD(test::build,
                 "a manifest that is cut or damaged anywhere loses at most the job that was hit") {
  shell("jobs", "for n in 1 2 3 4 5; do /bin/true $n; done; :");
  const std::string path = test::files_in(output).at(0), whole = test::read_file(path);
  const std::size_t first_size = whole.find("\x89JOB", 1);
  std::mt19937 random{15};
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t place = first_size + random() % (whole.size() - first_size);
    std::string bytes = whole;
    bytes[place] = static_cast<char>(~bytes[place]);
    test::write_file(path, trial % 2 == 0
                               ? bytes
                               : whole.substr(0, place) +
                                     whole.substr(std::min(whole.find("\x89JOB", place + 1), whole.size())));
    const auto read = phasetrace::cli::read_manifest({path, true});
    REQUIRE(read);
    CAPTURE(trial, place);
    CHECK((trial % 2 != 0 || read->warnings.size() == 1));
    const std::vector<job_info>& jobs = read->runs.at(0).jobs;
    CHECK(jobs.size() >= 5);
    CHECK(jobs.size() <= 7);
    CHECK(std::all_of(jobs.begin(), jobs.end(),
                      [](const job_info& job) { return job.wall_ns >= 0 && !job.has_failed(); }));
  }
}

TEST_CASE("a collection of garbage is not charged to the function that it interrupted") {
  phasetrace::profile all;
  const auto add = [&all](std::string_view phase, std::string_view function, std::int64_t total_ns) {
    phasetrace::subject_row& row = all.subjects.emplace_back();
    row.phase = phase;
    row.subject = function;
    row.total_ns = total_ns;
  };
  add("GimplePasses", "swap", 1003);
  add("CollectGarbage", "swap", 1000);
  add("RtlPasses", "swap", 2);
  add("GimplePasses", "main", 50);
  const auto functions = phasetrace::detail::build_costs_of(all).functions;
  CHECK(functions.at(0).name == "main");
  CHECK(functions.at(1).optimiser_ns == 3);
  CHECK(functions.at(1).total_ns == 5);
}

TEST_CASE_METHOD(test::build, "each answer that keeps processes apart opens a recording once") {
  if (!test::has_program("strace"))
    return test::note_skipped("counting the files that are opened: strace is not installed");
  shell("all", R"("$BARE_WORKER" work 1; "$BARE_WORKER" work 1)");
  const std::string answer =
      GENERATE("report --view jobs", "export --format csv -o out", "export --format html -o out", "scaling");
  const std::string calls =
      prepare("strace -f -e trace=openat " + std::string{test::command} + ' ' + answer + " prof").err;
  CHECK(test::occurrences(calls, ".phasetrace\"") == 2);
}

TEST_CASE("wall shares equal those of looking at every instant") {
  std::mt19937 random{7};
  for (int trial = 0; trial < 200; ++trial) {
    constexpr std::int64_t length = 30, step_ns = 720'720;
    std::vector<job_info> jobs(1 + random() % 8);
    for (std::size_t at = 0; at < jobs.size(); ++at) {
      jobs[at].parent = at != 0 && random() % 3 != 0 ? random() % at : phasetrace::detail::no_job;
      jobs[at].start_ns = step_ns * static_cast<std::int64_t>(random() % length);
      jobs[at].wall_ns = step_ns * static_cast<std::int64_t>(random() % length);
      jobs[at].cpu_ns = random() % 4 == 0 ? 0 : jobs[at].wall_ns;
    }
    phasetrace::detail::run_info made;
    made.job_count = jobs.size();
    phasetrace::detail::wall_splitter::split(made, jobs);
    std::vector<std::int64_t> shares(jobs.size()), alone(jobs.size());
    const auto runs = [](const job_info& job, std::int64_t now) {
      return job.start_ns <= now && now < job.end_ns();
    };
    const auto has_child = [&](std::size_t at, std::int64_t now) {
      return std::any_of(jobs.begin(), jobs.end(),
                         [&](const job_info& job) { return job.parent == at && runs(job, now); });
    };
    for (std::int64_t now = 0; now < 2 * length * step_ns; now += step_ns)
      for (std::size_t at = 0; at < jobs.size(); ++at)
        alone[at] += runs(jobs[at], now) && !has_child(at, now) ? step_ns : 0;
    for (std::int64_t now = 0; now < 2 * length * step_ns; now += step_ns) {
      std::vector<std::size_t> busy, idle;
      for (std::size_t at = 0; at < jobs.size(); ++at)
        if (runs(jobs[at], now) && (!has_child(at, now) || *jobs[at].cpu_ns > 2 * alone[at]))
          (jobs[at].cpu_ns == 0 ? idle : busy).push_back(at);
      const std::vector<std::size_t>& working = busy.empty() ? idle : busy;
      for (const std::size_t at : working)
        shares[at] += step_ns / static_cast<std::int64_t>(working.size());
    }
    for (std::size_t at = 0; at < jobs.size(); ++at)
      REQUIRE(jobs[at].wall_share_ns == shares[at]);
  }
}
