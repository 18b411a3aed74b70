// These tests make the pages. What a visitor to each should see is in visits.mjs.
#include "cli/answers/traces.hpp"

#include <page/pages.hpp>
#include <page/process_details.hpp>

#include <filesystem>

namespace {

namespace pt = phasetrace;
using test::json, test::span;

constexpr std::int64_t ms = 1'000'000;

std::string page_of(const pt::profile& all) {
  std::string page;
  pt::detail::output out{page};
  pt::export_warnings warnings;
  pt::cli::process_details processes{pt::cli::measure{}};
  REQUIRE(pt::cli::write_html({all, out, warnings}, processes));
  out.flush();
  return page;
}

std::string printed_by(const std::vector<std::string>& arguments) {
  const test::outcome ended = test::phasetrace(arguments);
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  return ended.out;
}

json data_in(const std::string& page) {
  const std::string opening = R"(type="application/json">)";
  const std::size_t start = page.find(opening) + opening.size();
  return json::parse(page.substr(start, page.find("</script>", start) - start));
}

pt::tree_node phase(std::string_view name, std::int64_t self_ns, std::vector<pt::tree_node> children = {}) {
  pt::tree_node made{{1, self_ns, self_ns, 0}, name, 0, {}, std::move(children)};
  for (const pt::tree_node& child : made.children)
    made.total_ns += child.total_ns;
  return made;
}

/// Each node is a phase with one subject, which has its name.
void add_rows(const pt::tree_node& node, pt::profile& all) {
  const pt::phase_totals& totals = node;
  all.phases.push_back({totals, node.name, {}});
  all.subjects.push_back({totals, node.name, node.name, 1, 10, {}});
  all.thread_ns += node.self_ns;
  for (const pt::tree_node& child : node.children)
    add_rows(child, all);
}

pt::profile profile_of(pt::tree_node root) {
  pt::profile all;
  add_rows(root, all);
  std::stable_sort(all.phases.begin(), all.phases.end(),
                   [](auto& a, auto& b) { return a.self_ns > b.self_ns; });
  all.tree = {std::move(root)};
  all.processes.emplace_back().duration_ns = all.wall_ns = all.thread_ns;
  return all;
}

std::string sampled_page() {
  pt::profile all = profile_of(
      phase("compile", ms - 100,
            {phase("optimise", ms, {phase("inline", 6 * ms)}), phase("parse", 2 * ms), phase("tiny", 100)}));
  const auto frame = [](std::string_view name, bool is_phase) {
    return pt::stack_frame{name, is_phase, false, {}, {}, 0};
  };
  all.samples.frames = {frame("compile", true), frame("parse", true), frame("main", false),
                        frame("lex<char>(int)", false), frame("peek", false)};
  all.samples.nodes = {{}, {0, 0}, {1, 1}, {2, 2}, {3, 3}, {4, 4}, {0, 2}};
  // Twice the phase's own time, as chance may have it; and one sample outside any phase.
  all.samples.rows = {{5, "parse", {}, 3, 3 * ms}, {4, "parse", {}, 1, ms}, {6, {}, {}, 1, ms}};
  all.samples.functions = {{"peek", "parse", 3, 3, {}, {}, 0}, {"lex<char>(int)", "parse", 1, 4, {}, {}, 0}};
  return page_of(all);
}

std::string hostile_page() {
  const std::vector<std::string_view> names{"</script><script>document.title='taken'</script>",
                                            "<!--<script>",
                                            "vector<int>",
                                            "<img src=//localhost/x>&amp;\"'",
                                            "a\xE2\x80\xA8z",
                                            "bad\xFF",
                                            "/* data */ $&",
                                            "__proto__"};
  std::vector<pt::tree_node> children;
  children.reserve(names.size());
  for (const std::string_view name : names)
    children.push_back(phase(name, (20 - static_cast<std::int64_t>(children.size())) * ms));
  pt::profile all = profile_of(phase("", 1, children));
  all.phases[0].metrics = {{names[3], pt::attribute_role::summed_metric, 1, 1}};
  all.notes = all.warnings = all.processes[0].command = {std::string{names[3]}, std::string{names[0]}};
  return page_of(all);
}

constexpr std::size_t large_count = 30'000;

/// With the sum of its self times.
std::pair<std::string, std::int64_t> large_page() {
  std::vector<std::string> names;
  names.reserve(large_count);
  std::mt19937 random{1};
  pt::tree_node root = phase("root", 1);
  for (std::size_t at = 0; at < large_count; ++at) {
    pt::tree_node* parent = &root;
    while (!parent->children.empty() && random() % 4 != 0)
      parent = &parent->children[random() % parent->children.size()];
    names.push_back(std::to_string(at) + std::string(400, 'x'));
    parent->children.push_back(phase(names.back(), static_cast<std::int64_t>(1 + random() % 1'000'000)));
  }
  pt::profile all = profile_of(std::move(root));
  all.phases.back().count = 77;
  return {page_of(all), all.thread_ns};
}

std::string exported(const std::string& path, const std::string& measure = "wall") {
  return printed_by({"export", "--format", "html", "--metric", measure, "-o", "-", path});
}

const std::string hanging = R"({"pid":7,"tid":7,"ph":"B","ts":60000,"name":"GVN","args":{"detail":"f100"}})";

/// Three files of one name: one has a quadratic pass, and one died.
std::string build_page() {
  const test::temporary_folder folder;
  std::vector<std::string> events;
  long now = 0;
  for (long size = 10; size <= 100; size += 10) {
    const std::string function = "void project::containers::table<std::pair<long, unsigned long> >::rehash" +
                                 std::to_string(size) + "<int>(std::size_t)";
    events.push_back(
        span("square", std::exchange(now, now + size * size), size * size, function, size * 1'300'000));
    events.push_back(span("line", std::exchange(now, now + size), size, function, size));
  }
  events.insert(events.end(),
                {span("Source", 50'000, 4000, "/inc/big.h"), span("Source", 61'000, 5000, "/inc/big.h"),
                 span("Source", 60'000, 8000, "/inc/all.h"), span("Frontend", 50'000, 42'000),
                 span("ExecuteCompiler", 0, 100'000)});
  test::write_file(folder / "a/util.cpp.json", test::clang_trace(events));
  test::write_file(folder / "b/util.cpp.json", test::clang_trace({span("Source", 21'000, 7000, "/inc/big.h"),
                                                                  span("ExecuteCompiler", 20'000, 30'000)}));
  test::write_file(folder / "c/util.cpp.json",
                   test::clang_trace({hanging, span("lone", 70'000, 10'000, "g", 5)}));
  return exported(folder.path());
}

/// One trace with three processes. The subject `broad` costs the most in all, and `narrow` the most in a
/// phase.
void write_named_trace(const std::string& path) {
  const auto process = [](int pid, const std::string& name, const std::string& phase,
                          const std::string& subject, int length) {
    return fmt::format(R"({{"ph":"M","pid":{0},"name":"process_name","args":{{"name":"{1}"}}}},)"
                       R"({{"ph":"X","pid":{0},"ts":{0},"dur":{4},"name":"{2}","args":{{"detail":"{3}"}}}})",
                       pid, name, phase, subject, length);
  };
  test::write_file(path, test::bare_trace({process(1, "front", "parse", "broad", 6000),
                                           process(2, "back", "GVN", "narrow", 9000),
                                           process(3, "back", "emit", "broad", 5000)}));
}

/// A run in which a compiler crashes, and then one that succeeds.
std::string jobs_page() {
  const test::temporary_folder folder;
  for (const char* script : {"sleep 0.05; ls missing; \"$0\" abort; exit 3", "\"$0\" return; exit 0"})
    test::run_in(folder.path(), {test::command, "run", "-o", "prof", "--hook", "jobs", "--", "sh", "-c",
                                 script, test::ending});
  return exported(folder / "prof");
}

test::outcome diff_of(const test::temporary_folder& folder, const std::string& option = "--fail-above=5") {
  return test::phasetrace({"diff", folder / "base", folder / "new", "--html", option});
}

void write_two_sides(const test::temporary_folder& folder) {
  for (long run = 0; run < 3; ++run) {
    const std::string name = std::to_string(run) + "/a.json";
    test::write_file(folder / ("base/" + name),
                     test::clang_trace({span("</script>", 0, 10'000 + run), span("gone", 20'000, 5'000 + run),
                                        span("steady", 30'000, 15'000 + run)}));
    test::write_file(folder / ("new/" + name), test::clang_trace({span("</script>", 0, 30'000 + run),
                                                                  span("steady", 40'000, 15'000 + run)}));
    test::write_file(folder / ("new/" + std::to_string(run) + "/added.json"),
                     test::clang_trace({span("steady", 0, 1000)}));
  }
}

/// The new side includes a header, runs some passes more often, and has a compile that crashes.
std::string changed_headers_page() {
  const test::temporary_folder folder;
  std::vector<std::string> before{span("Frontend", 0, 10'000)},
      after{span("Source", 0, 40'000, "/inc/big.h"), span("Frontend", 0, 50'000)};
  long now = 50'000;
  for (const long calls : {1, 9, 1187, 11'126}) {
    for (long call = 0; call < std::max(calls, 2L); ++call, ++now) {
      const std::string event = span("pass" + std::to_string(calls), now, 1);
      before.insert(before.end(), call < 2 ? 1 : 0, event);
      after.insert(after.end(), call < calls ? 1 : 0, event);
    }
  }
  before.push_back(span("ExecuteCompiler", 0, now));
  after.push_back(span("ExecuteCompiler", 0, now));
  test::write_file(folder / "base/a.json", test::clang_trace(before));
  test::write_file(folder / "new/a.json", test::clang_trace(after));
  test::write_file(folder / "base/crash.json", test::clang_trace({span("GVN", 0, 5)}));
  test::write_file(folder / "new/crash.json", test::clang_trace({hanging, span("lone", 70'000, 10)}));
  return diff_of(folder).out;
}

} // namespace

TEST_CASE("a visitor finds what each page should show") {
  const test::temporary_folder folder;
  write_named_trace(folder / "named.json");
  write_two_sides(folder);
  const std::pair<const char*, std::string> pages[] = {{"sampled", sampled_page()},
                                                       {"build", build_page()},
                                                       {"named", exported(folder / "named.json")},
                                                       {"counted", exported(folder / "named.json", "count")},
                                                       {"jobs", jobs_page()},
                                                       {"hostile", hostile_page()},
                                                       {"empty", page_of({})},
                                                       {"large", large_page().first},
                                                       {"diff", diff_of(folder).out},
                                                       {"headers", changed_headers_page()}};
  for (const auto& [name, page] : pages) {
    CHECK(test::occurrences(page, "</script>") == 2);
    CHECK(!test::contains(page, "<!--"));
    test::write_file(folder / name + ".html", page);
  }
  const std::string browser =
      std::getenv("PAGE_BROWSER") != nullptr ? std::getenv("PAGE_BROWSER") : "chromium";
  if (!test::has_program(browser) || !std::filesystem::exists(BINARY_DIR "/oracles/node_modules"))
    return test::note_skipped("the pages were not opened in " + browser + "; .ci/run installs it");
  const std::string script = BINARY_DIR "/oracles/visits.mjs";
  const test::outcome ended = test::run({"node", script, browser, folder.path()});
  INFO(ended.err);
  CHECK(ended.out == "visited\n");
}

TEST_CASE("a page too large for 10 MB leaves out detail, and keeps its totals") {
  const auto [page, thread_ns] = large_page();
  CHECK(page.size() < 10'000'000);

  const json data = data_in(page)["measures"].at(0);
  double in_flame = 0;
  for (const json& node : data["flame"].items)
    in_flame += node.at(4).real;
  CHECK(in_flame == static_cast<double>(thread_ns));
  const json& phases = data["tables"].with("title", "phases");
  double in_table = phases["rest"].at(1).real;
  for (const json& row : phases["rows"].items)
    in_table += row.at(1).real;
  CHECK(in_table == static_cast<double>(thread_ns));
  CHECK(phases["omitted"].integer ==
        static_cast<std::int64_t>(large_count + 1 - phases["rows"].items.size()));
}

TEST_CASE("diff --html keeps its gate") {
  const test::temporary_folder folder;
  write_two_sides(folder);
  CHECK(diff_of(folder).status == 1);
  const test::outcome refused = diff_of(folder, "--json");
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "--html cannot be used with");
}
