// What the report answers about a build, from clang's own traces.
#include "traces.hpp"

using test::json, test::span;

namespace {

/// A header as clang 14 writes it, or as later ones do.
std::string source(bool is_asynchronous, long start, long length, const std::string& path) {
  const std::string common = R"({"pid":7,"tid":7,"cat":"Source","id":0,"name":"Source","ts":)";
  return is_asynchronous ? common + std::to_string(start) + R"(,"ph":"b","args":{"detail":")" + path +
                               "\"}}," + common + std::to_string(start + length) + R"(,"ph":"e"})"
                         : span("Source", start, length, path);
}

/// By name, the microseconds of the outermost calls that end inside a header which began during them. Clang
/// takes such a call for one nested in itself, and leaves it out of its total.
std::map<std::string, double> missed_by_clang(const std::vector<json>& events) {
  std::map<std::string, double> missed, outer_start;
  std::vector<std::pair<double, double>> open_headers;
  for (std::size_t at = events.size(); at-- != 0;) {
    const json& event = events[at];
    if (event["ph"].text == "b")
      open_headers.emplace_back(event["ts"].real, events[at + 1]["ts"].real);
    if (event["ph"].text != "X" || event["tid"].integer != event["pid"].integer)
      continue;
    const double start = event["ts"].real, end = start + event["dur"].real;
    double& counted_from = outer_start.try_emplace(event["name"].text, 1e18).first->second;
    if (start >= counted_from)
      continue;
    counted_from = start;
    if (std::any_of(open_headers.begin(), open_headers.end(),
                    [&](const auto& header) { return header.first > start && header.first <= end; }))
      missed[event["name"].text] += end - start;
  }
  return missed;
}

} // namespace

TEST_CASE("at granularity 0, the totals are clang's own") {
  const std::string clang = GENERATE("clang++-14", "clang++-19", "clang++-22");
  if (!test::has_program(clang)) {
    test::note_skipped(clang + " is not installed, so its traces were not read");
    return;
  }
  const test::temporary_folder folder;
  test::write_file(folder / "inner.h", "#include <vector>\n");
  test::write_file(folder / "a.cpp",
                   "#include \"inner.h\"\nvoid add(std::vector<int>& all) { all.push_back(1); }\n");
  REQUIRE(test::run({clang, "-O2", "-c", folder / "a.cpp", "-o", folder / "a.o", "-ftime-trace",
                     "-ftime-trace-granularity=0"})
              .status == 0);

  const phasetrace::profile all = test::read_traces(folder.path());
  const json written = json::parse(test::read_file(folder / "a.json"));
  std::map<std::string, double> missed = missed_by_clang(written["traceEvents"].items);
  std::size_t compared = 0;
  for (const json& event : written["traceEvents"].items) {
    const std::string& name = event["name"].text;
    if (name.rfind("Total ", 0) != 0)
      continue;
    INFO(clang << ": " << name);
    const phasetrace::phase_row& row = test::named(all.phases, name.substr(6));
    // Clang adds up exact times, but writes each event's two ends in whole microseconds.
    const double rounding_us = 1 + static_cast<double>(row.count);
    CHECK(std::abs(static_cast<double>(row.total_ns) / 1000 - missed[name.substr(6)] - event["dur"].real) <=
          rounding_us);
    ++compared;
  }
  CHECK(compared == all.phases.size());
  CHECK(all.thread_ns == test::named(all.phases, "ExecuteCompiler").total_ns);
  CHECK(test::sum_of_self_times(all) == all.thread_ns);
  CHECK((all.dropped.empty() && all.notes.empty()));

  const json build = test::json_from("report", folder.path())["build"];
  CHECK(build["back_end_ns"].integer == test::named(all.phases, "Backend").total_ns);
  CHECK(build["template_families"].with("name", "std::vector<$>::push_back")["count"].integer >= 1);
  CHECK(build["functions"]
            .with("name", "add(std::vector<int, std::allocator<int> >&)")["machine_code_ns"]
            .integer > 0);
  std::int64_t optimiser_ns = 0;
  for (const json& function : build["functions"].items)
    optimiser_ns += function["optimiser_ns"].integer;
  const char* manager = clang == "clang++-14" ? "PassManager<llvm::Function>" : "PassManager<Function>";
  CHECK(optimiser_ns == test::named(all.phases, manager).total_ns);
  CHECK(build["headers"].at(0)["name"].text == folder / "inner.h");
  CHECK(build["headers"].at(1)["chains"].at(0)["through"].at(0).text == folder / "inner.h");
}

TEST_CASE("the report adds up files, templates, functions and headers") {
  const bool is_new = GENERATE(false, true);
  const test::temporary_folder folder;
  test::write_file(
      folder / "a.json",
      test::clang_trace({source(is_new, 10, 20, "lib/../v.h"), source(is_new, 30, 5, "w.h"),
                         source(is_new, 10, 40, "a.h"), span("InstantiateClass", 62, 10, "fib<1>"),
                         span("InstantiateClass", 60, 30, "fib<2>"), span("Frontend", 0, 100),
                         span("PassManager<Function>", 100, 7, "_Z1fIiEvv"),
                         span("OptFunction", 110, 3, "_Z1fIiEvv"), span("OptFunction", 120, 4, "_Z1fIcEvv"),
                         span("Backend", 100, 50), span("ExecuteCompiler", 0, 160)}));
  test::write_file(folder / "b.json",
                   test::clang_trace({source(is_new, 0, 25, "./v.h"), span("Frontend", 0, 30)}));

  const json report = test::json_from("report", folder.path());
  const json& build = report["build"];
  CHECK(report["thread_ns"].integer == 190'000);
  CHECK(report["phases"].with("name", "Source")["total_ns"].integer == 65'000);
  CHECK((build["front_end_ns"].integer == 130'000 && build["back_end_ns"].integer == 50'000));
  CHECK(build["files"].at(0)["name"].text == folder / "a.json");
  CHECK(build["files"].at(0)["total_ns"].integer == 160'000);
  CHECK(build["templates"].with("name", "fib<2>")["self_ns"].integer == 20'000);
  CHECK(build["template_families"].with("name", "fib<$>")["total_ns"].integer == 30'000);
  CHECK(build["functions"].with("name", "void f<int>()")["total_ns"].integer == 10'000);
  CHECK(build["function_families"].with("name", "void f<$>()")["total_ns"].integer == 14'000);
  CHECK(build["headers"].with("name", "a.h")["self_ns"].integer == 15'000);
  const json& header = build["headers"].at(0);
  CHECK(
      (header["name"].text == "v.h" && header["count"].integer == 2 && header["total_ns"].integer == 45'000));
  CHECK(header["chains"].at(0)["through"].items.empty());
  CHECK(header["chains"].at(1)["through"].at(0).text == "a.h");

  const std::string summary = test::phasetrace({"report", folder.path()}).out;
  for (const char* part :
       {"front end 130 us", "a.json", "fib<2>", "fib<$>", "void f<int>()", "v.h", "--view build"})
    CHECK_CONTAINS(summary, part);
  const std::string headers =
      test::phasetrace({"report", folder.path(), "--view", "headers", "--include", "v.h"}).out;
  CHECK_CONTAINS(headers, "through a.h");
  CHECK_FALSE(test::contains(headers, "w.h"));
}
