// The report that PHASETRACE_REPORT prints, beside the command's from the same recording.
#include "scenario.hpp"

#include <phasetrace/report.hpp>

#include <regex>
#include <sstream>

using test::host;

namespace {

/// The rows under a heading, with single spaces.
std::vector<std::string> rows_under(const std::string& report, const std::string& title) {
  std::istringstream lines{report.substr(report.find(title))};
  std::vector<std::string> rows;
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line) && !line.empty();)
    rows.push_back(std::regex_replace(line, std::regex{"^ +| +(?= )"}, ""));
  return rows;
}

std::string line_with(const std::string& text, const std::string& part) {
  const std::size_t start = text.find(part);
  return text.substr(start, text.find('\n', start) - start);
}

} // namespace

TEST_CASE_METHOD(test::scenario, "the report at exit has the figures of phasetrace report") {
  environment.emplace_back("PHASETRACE_REPORT=1");
  const std::string own = run({host("reporting")}).err;
  pt::profile all = profile();
  // It does not infer waiting.
  all.waiting_ns = 0;
  for (pt::phase_row& row : all.phases)
    row.waiting_ns = 0;
  for (pt::subject_row& row : all.subjects)
    row.waiting_ns = 0;
  pt::view_options options;
  options.metrics = {"self", "self/%", "total", "count"};
  CHECK(rows_under(own, "costliest phases").size() == 5);
  CHECK(rows_under(own, "costliest phases") == rows_under(*pt::format_view(all, "flat", options), "phases"));
  CHECK(rows_under(own, "costliest subjects") ==
        rows_under(*pt::format_view(all, "subjects", options), "subjects"));
  CHECK_CONTAINS(own, "foo()  (fold)");

  std::vector<std::string> own_tree = rows_under(own, "call tree"),
                           tree = rows_under(*pt::format_view(all, "tree"), "call tree");
  std::sort(own_tree.begin(), own_tree.end());
  std::sort(tree.begin(), tree.end());
  CHECK(own_tree == tree);

  const std::string summary = test::text_report(all);
  for (const char* part : {"scenario-reporting", "unattributed: ", "note: ", "dropped: "})
    CHECK(line_with(own, part) == line_with(summary, part));
  CHECK_CONTAINS(own, "phasetrace report '" + all.processes.at(0).path + "'\n");
}

#if !defined(THREAD_SANITIZED) && !defined(_WIN32) // There are no real samples then.
TEST_CASE_METHOD(test::scenario,
                 "the report at exit keeps samples that have no folder, and says how to read them") {
  const test::outcome ended = test::run_in(folder.path(), {host("reporting"), "busy"},
                                           {"PHASETRACE_REPORT=1", "PHASETRACE_SAMPLE=all"});
  const std::string path = test::files_in(folder / "phasetrace-data").at(0);
  const pt::profile all = test::read(path);
  CHECK(all.warnings.empty());
  CHECK(all.processes.at(0).state == pt::process_state::finished);
  CHECK_CONTAINS(ended.err, "for the hottest functions in " +
                                std::to_string(all.samples.sources.at(0).samples) +
                                " samples: phasetrace report " + path.substr(folder.path().size() + 1));
}
#endif
