#include "examples.hpp"
#include "support/json.hpp"

#include <commands/pprof.hpp>

#include <phasetrace/export.hpp>

#include <csignal>
#include <filesystem>
#include <map>
#include <random>
#include <set>

#ifndef _WIN32
#include <sys/wait.h>
#endif

using test::json, test::timed;

namespace {

using weights = std::map<std::string, std::int64_t>;

const weights phase_weights{{"compile", 1'000'000},
                            {"compile;optimise", 1'000'000},
                            {"compile;optimise;inline", 6'000'000},
                            {"compile;parse", 2'000'000}};
const weights sample_weights{{"compile;parse;run", 200'000},
                             {"compile;parse;run;lex<char>(int)", 400'000},
                             {"compile;parse;run;lex<char>(int);peek", 900'000},
                             {"run", 400'000},
                             {"(no stack)", 100'000}};

/// Returns the path.
std::string exported(const pt::profile& all, std::string_view format, const std::string& path) {
  const auto write_pprof = [&all](pt::detail::output& out, pt::export_warnings& warnings) {
    return pt::cli::write_pprof({all, out, warnings});
  };
  const auto written = format == "pprof" ? pt::detail::export_to_file(write_pprof, path)
                                         : pt::export_profile_to_file(all, format, path);
  INFO(written.error());
  REQUIRE(written);
  return path;
}

bool is_installed(const std::string& path) {
  // Wine shows Linux's files, but those programs do not understand its paths.
  const bool is_there = !test::is_windows && std::filesystem::exists(path);
  if (!is_there)
    test::note_skipped(path + " is not installed; .ci/run installs it");
  return is_there;
}

/// What a program that must not complain prints, with each run of spaces as one.
std::string output_of(const std::vector<std::string>& command) {
  test::outcome ended = test::run(command);
  CHECK(std::pair{ended.status, ended.err} == std::pair{0, std::string{}});
  ended.out.erase(
      std::unique(ended.out.begin(), ended.out.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
      ended.out.end());
  return ended.out;
}

weights weights_in(const json& profile) {
  weights found;
  for (const json& stack : profile["stacks"].items)
    found[stack.key] = stack.integer;
  return found;
}

} // namespace

TEST_CASE("folded stacks hold self times or samples, and flamegraph.pl draws them") {
  const test::temporary_folder folder, other;
  const pt::profile all = test::compiled(folder);
  for (const auto& [given, expected] :
       {std::pair{all, phase_weights}, {test::with_samples(all), sample_weights}}) {
    weights found;
    for (const std::string& line : test::lines_of(test::read_file(exported(given, "folded", folder / "out"))))
      CHECK(found.emplace(line.substr(0, line.rfind(' ')), std::stoll(line.substr(line.rfind(' ')))).second);
    CHECK(found == expected);
  }

  const std::string flamegraph = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl";
  if (!is_installed(flamegraph))
    return;
  CHECK_CONTAINS(output_of({"perl", flamegraph, "--countname=ns", folder / "out"}),
                 "parse (1,500,000 ns, 75.00%)");
  const pt::profile odd = test::record(test::recording_to(other), [] {
    timed("pass 2", 600);
    timed("a;b\nc", 300);
    timed(" ", 100);
  });
  const std::string drawn =
      output_of({"perl", flamegraph, "--countname=ns", exported(odd, "folded", other / "out")});
  for (const char* title :
       {"pass_2 (600 ns, 60.00%)", "a:b\\nc (300 ns, 30.00%)", "(unnamed) (100 ns, 10.00%)"})
    CHECK_CONTAINS(drawn, title);
}

TEST_CASE("pprof reads the stacks, lines, inlined frames and labels") {
  const test::temporary_folder folder;
  const pt::profile all = test::compiled(folder);
  const std::string phases = exported(all, "pprof", folder / "phases.pb");
  const std::string samples = exported(test::with_samples(all), "pprof", folder / "samples.pb");
  const std::string pprof = "/usr/lib/go-1.19/pkg/tool/linux_amd64/pprof";
  if (!is_installed(pprof))
    return;
  const auto ask = [&pprof](std::vector<std::string> words) {
    words.insert(words.begin(), {pprof, "-symbolize=none", "-unit=ns"});
    return output_of(words);
  };
  CHECK_CONTAINS(ask({"-traces", phases}), " phase: inline\n 6000000ns inline\n optimise\n compile\n");
  CHECK_CONTAINS(ask({"-top", "-sample_index=calls", "-unit=minimum", phases}),
                 " 2 40.00% 40.00% 2 40.00% inline");
  const std::string traces = ask({"-traces", "-lines", samples});
  CHECK_CONTAINS(traces, " phase: parse\n subject: a.c\n 900000ns peek /src/lex.hpp:3 (inline)\n"
                         " lex<char>(int) /src/lex.cpp:20\n run /src/main.cpp:7\n parse\n compile\n");
  CHECK_CONTAINS(traces, "100000ns (no stack)");
  CHECK_CONTAINS(ask({"-top", "-tagfocus=subject=b.c", samples}),
                 "accounting for 100000ns, 5.00% of 2000000ns");
  CHECK_CONTAINS(ask({"-comments", samples}), "tag 20260101-42-box, user ada");
}

TEST_CASE("speedscope reads the samples, the totals and the timeline") {
  const test::temporary_folder folder;
  const pt::profile all = test::compiled(folder);
  const std::string path = exported(test::with_samples(all), "speedscope", folder / "a.speedscope.json");
  CHECK(json::parse(test::read_file(path))["profiles"].at(2)["events"].items.size() == 10);
  const std::string chromium = "/usr/bin/chromium";
  if (!is_installed(chromium) || !is_installed(BINARY_DIR "/oracles/node_modules/speedscope"))
    return;
  const std::string oracle = BINARY_DIR "/oracles/speedscope.mjs";
  const json seen =
      json::parse(output_of({"node", oracle, chromium, path, exported(all, "folded", folder / "a.folded")}));
  CHECK(weights_in(seen.at(0).with("name", "samples")) == sample_weights);
  CHECK(weights_in(seen.at(0).with("name", "phases")) == phase_weights);
  CHECK(weights_in(seen.at(0).at(2)) == phase_weights);
  CHECK(weights_in(seen.at(1).at(0)) == phase_weights);
}

namespace {

/// Random nested phases, and their beginnings and ends as they happened.
struct invented_timeline final : pt::detail::ordered_visitor {
  void invent(std::mt19937& random, std::uint32_t thread, int depth) {
    const std::string_view name = std::string_view{"abcdef"}.substr(random() % 6, 1);
    const std::int64_t start_ns = now_ns += static_cast<std::int64_t>(random() % 2);
    expected += fmt::format("+{}{} ", name, start_ns);
    for (auto children = depth == 0 ? 40 : depth < 6 ? random() % 3 : 0; children != 0; --children)
      invent(random, thread, depth + 1);
    now_ns = std::max(now_ns + static_cast<std::int64_t>(random() % 2), start_ns + 1);
    expected += fmt::format("-{}{} ", name, now_ns);
    phases.push_back({thread, name, {}, start_ns, now_ns, -1, false, {}});
  }

  void begin_thread(std::uint32_t, std::string_view, std::int64_t, std::int64_t) override {}
  void end_thread() override { heard += "| "; }
  void on_edge(bool is_beginning, pt::detail::text_id name, std::int64_t at_ns) override {
    heard += fmt::format("{}{}{} ", is_beginning ? '+' : '-', names[name], at_ns);
    held -= is_beginning ? 1 : 0;
  }

  std::vector<pt::timeline_phase> phases;
  std::int64_t now_ns = 0, held = 0;
  std::string expected, heard;
  pt::detail::text_pool names;
};

} // namespace

TEST_CASE("any timeline is put in the order of time, holding one block at a time") {
  std::mt19937 random{11};
  for (std::size_t block_size = 1; block_size <= 40; ++block_size) {
    invented_timeline timeline;
    for (const std::uint32_t thread : {1U, 2U, 1U}) {
      timeline.invent(random, thread, 0);
      timeline.expected += "| ";
    }
    std::int64_t most_held = 0;
    pt::process_info process;
    process.read_timeline = [&, readings = 0](pt::timeline_visitor& visitor) mutable {
      ++readings;
      for (const pt::timeline_phase& phase : timeline.phases) {
        visitor.on_phase(phase);
        most_held = std::max(most_held, timeline.held += readings == 2 ? 1 : 0);
      }
    };
    pt::export_warnings warnings;
    pt::detail::start_order{timeline, timeline.names, warnings, block_size}.replay(process);
    REQUIRE(timeline.heard == timeline.expected);
    REQUIRE(most_held <= static_cast<std::int64_t>(block_size) + 7);
  }
}

TEST_CASE("the Proton file has self values, and a root that lists what can be summed") {
  const test::temporary_folder folder;
  const json file =
      json::parse(test::read_file(exported(test::compiled(folder), "proton", folder / "a.hatchet")));
  CHECK((file.items.size() == 2 && file.at(1).items.empty()));
  const auto describe = [](const json& node) {
    std::string text = node["frame"]["name"].text + '/' + node["frame"]["type"].text;
    for (const json& each : node["metrics"].items)
      text += ' ' + each.key + '=' + (each.text.empty() ? std::to_string(each.integer) : each.text);
    return text;
  };
  const json& optimise = file.at(0)["children"].at(0)["children"].at(0);
  CHECK(describe(file.at(0)) == "ROOT/function time (ns)=0 count=0 cpu_time (ns)=0 ir/inlined=0");
  CHECK(describe(optimise) ==
        "optimise/function time (ns)=1000000 count=1 cpu_time (ns)=1000000 ir/inlined=0");
  CHECK(describe(optimise["children"].at(0)) == "inline/function time (ns)=6000000 count=2 cpu_time "
                                                "(ns)=6000000 arena_bytes=4194304 ir/inlined=4 mode=bar");
}

TEST_CASE("a metric whose name means something to Proton's viewer gets another") {
  const test::temporary_folder folder;
  test::record(test::recording_to(folder), [] {
    pt::phase counting{"count"};
    for (const char* name :
         {"node", "name", "Time (ms)", "cpu_time", "_hatchet_nid", "metric:node", "a (inc)", "nodes"})
      counting.add(name, 2);
    counting.set("device_id", 1);
  });
  const json file =
      json::parse(test::read_file(exported(test::read(folder.path()), "proton", folder / "a.hatchet")));
  const auto keys_of = [](const json& node) {
    std::set<std::string> keys;
    for (const json& each : node["metrics"].items)
      keys.insert(each.key);
    return keys;
  };
  std::set<std::string> keys{"time (ns)",
                             "count",
                             "cpu_time (ns)",
                             "metric:node",
                             "metric:name",
                             "metric:Time (ms)",
                             "metric:cpu_time",
                             "metric:_hatchet_nid",
                             "metric:metric:node",
                             "a [inc]",
                             "nodes"};
  CHECK(keys_of(file.at(0)) == keys);
  keys.insert("metric:device_id");
  CHECK(keys_of(file.at(0)["children"].at(0)) == keys);
}

TEST_CASE("a database loads the CSV, whose rows keep runs apart and add up") {
  const test::temporary_folder folder;
  pt::session_options options = test::recording_to(folder);
  options.run_id = "first";
  test::record(options, test::compile);
  options.run_id = "second";
  options.data = pt::data_mode::tree;
  test::record(options, [] {
    timed("=1+1", 500, "f(\"a\", b)\n");
    timed("=1+1", 200);
    pt::record_scalar("-nodes", -2.5);
  });
  const pt::profile all = test::read(folder.path());
  const std::string path = exported(all, "csv", folder / "a.csv");
  CHECK_CONTAINS(test::read_file(path), R"(,phase,'=1+1,"f(""a"", b)\n",1,500,500,0,,,,,{},{})");
  if (!test::has_program("sqlite3"))
    return test::note_skipped("sqlite3 is not installed; tests/run.sh installs it");
  const auto ask = [&path](const std::string& query) {
    return output_of({"sqlite3", "-init", "/dev/null", ":memory:", ".import --csv '" + path + "' t", query});
  };
  CHECK(ask("select distinct host from t") == all.processes[0].host + '\n');
  CHECK(ask("select run_id, sum(cast(self_ns as integer)), sum(metrics ->> '$.\"ir/inlined\"') from t group "
            "by 1") == "first|10000000|4\nsecond|700|\n");
  CHECK(ask("select mean_size + 0 = 30, properties ->> 'mode' from t where subject = 'bar'") == "1|bar\n");
  CHECK(ask("select name, count, sum from t where kind = 'scalar'") == "'-nodes|1|-2.5\n");

  std::filesystem::remove(all.processes[1].path);
  const std::string before = test::read_file(path);
  CHECK_CONTAINS(pt::export_profile_to_file(all, "csv", path).error(), all.processes[1].path);
  CHECK(test::read_file(path) == before);
}

#ifndef _WIN32 // It has neither unnamed files nor such permissions.
TEST_CASE("an export that is killed leaves nothing behind, and one that ends keeps the file's permissions") {
  const test::temporary_folder folder, out;
  pt::profile all = test::compiled(folder);
  test::write_file(out / "trace.json", "earlier");
  std::filesystem::permissions(out / "trace.json", std::filesystem::perms::owner_all);
  if (pt::detail::os::file::create_unnamed(out.path(), 0600).error() != 0)
    test::note_skipped("this file system has no unnamed files");
  else if (const pid_t child = fork(); child == 0) {
    all.processes[0].read_timeline = [](pt::timeline_visitor&) { raise(SIGKILL); };
    pt::export_profile_to_file(all, "chrome", out / "trace.json");
    _exit(0);
  } else {
    waitpid(child, nullptr, 0);
  }
  CHECK(test::files_in(out.path()).size() == 1);
  CHECK(test::read_file(out / "trace.json") == "earlier");
  CHECK(std::filesystem::status(exported(all, "chrome", out / "trace.json")).permissions() ==
        std::filesystem::perms::owner_all);
}
#endif

TEST_CASE("an exception from an export's callback reaches the caller") {
  const auto refuse = [](std::string_view /*block*/) { throw std::length_error{"full"}; };
  CHECK_THROWS_AS(pt::export_profile({}, "csv", refuse), std::length_error);
}
