// These tests make the pages. What a visitor to each should see is in visits.mjs.
#include "cli/answers/traces.hpp"

#include <page/pages.hpp>
#include <page/processes.hpp>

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
  for (const pt::process_info& each : all.processes) {
    pt::profile one;
    one.processes = {each};
    processes.add(all.processes.size() == 1 ? all : one);
  }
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

void visit(const std::string& name, const std::string& page) {
  if (!test::has_program("chromium") || !std::filesystem::exists(BINARY_DIR "/oracles/node_modules"))
    return test::note_skipped("the page was not opened in Chromium; .ci/run installs it");
  const test::temporary_folder folder;
  test::write_file(folder / "page.html", page);
  const std::string script = BINARY_DIR "/oracles/visits.mjs";
  const test::outcome ended = test::run({"node", script, name, folder / "page.html"});
  INFO(ended.err);
  CHECK(ended.out == "visited\n");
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

void write_trace(const std::string& path, const std::string& text) {
  std::filesystem::create_directories(std::filesystem::path{path}.parent_path());
  test::write_file(path, text);
}

} // namespace

TEST_CASE("the page zooms, searches and sorts, by mouse and by keyboard, with samples beneath the phases") {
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
  const std::string page = page_of(all);
  CHECK(data_in(page)["flame"].items.size() == 10);
  visit("sampled", page);
}

TEST_CASE("the page of a build has its timeline, its scaling plots and the compile that died") {
  const test::temporary_folder folder;
  std::vector<std::string> events;
  long now = 0;
  for (long size = 10; size <= 100; size += 10) {
    const std::string function = "f" + std::to_string(size);
    events.push_back(span("square", std::exchange(now, now + size * size), size * size, function, size));
    events.push_back(span("line", std::exchange(now, now + size), size, function, size));
  }
  events.push_back(span("ExecuteCompiler", 0, 100'000));
  write_trace(folder / "a.json", test::clang_trace(events));
  write_trace(folder / "b.json", test::clang_trace({span("ExecuteCompiler", 20'000, 30'000)}));
  write_trace(folder / "c.json", test::clang_trace({R"({"pid":7,"tid":7,"ph":"B","ts":60000,"name":"GVN"})",
                                                    span("lone", 70'000, 10'000, "g", 5)}));
  visit("build", printed_by({"export", "--format", "html", "-o", "-", folder.path()}));
}

TEST_CASE("names stay text on the page") {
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
  const std::string page = page_of(all);
  CHECK(test::occurrences(page, "</script>") == 2);
  CHECK(!test::contains(page, "<!--"));
  visit("hostile", page);
}

TEST_CASE("an empty profile has a page that says so") {
  const std::string page = page_of({});
  CHECK(data_in(page)["tables"].items.empty());
  visit("empty", page);
}

TEST_CASE("a page too large for 10 MB leaves out detail, says so, and keeps its totals") {
  constexpr std::size_t count = 30'000;
  std::vector<std::string> names;
  names.reserve(count);
  std::mt19937 random{1};
  pt::tree_node root = phase("root", 1);
  for (std::size_t at = 0; at < count; ++at) {
    pt::tree_node* parent = &root;
    while (!parent->children.empty() && random() % 4 != 0)
      parent = &parent->children[random() % parent->children.size()];
    names.push_back(std::to_string(at) + std::string(400, 'x'));
    parent->children.push_back(phase(names.back(), static_cast<std::int64_t>(1 + random() % 1'000'000)));
  }
  pt::profile all = profile_of(std::move(root));
  all.phases.back().count = 77;
  const std::string page = page_of(all);
  CHECK(page.size() < 10'000'000);

  const json data = data_in(page);
  double in_flame = 0;
  for (const json& node : data["flame"].items)
    in_flame += node.at(4).real;
  CHECK(in_flame == static_cast<double>(all.thread_ns));
  const json& phases = data["tables"].with("title", "phases");
  double in_table = phases["rest"].at(1).real;
  for (const json& row : phases["rows"].items)
    in_table += row.at(1).real;
  CHECK(in_table == static_cast<double>(all.thread_ns));
  CHECK(phases["omitted"].integer == static_cast<std::int64_t>(count + 1 - phases["rows"].items.size()));
  visit("large", page);
}

TEST_CASE("diff --html draws what became slower and faster, and keeps its gate") {
  const test::temporary_folder folder;
  for (long run = 0; run < 3; ++run) {
    const std::string name = std::to_string(run) + "/a.json";
    write_trace(folder / ("base/" + name),
                test::clang_trace({span("</script>", 0, 10'000 + run), span("gone", 20'000, 5'000 + run),
                                   span("steady", 30'000, 15'000 + run)}));
    write_trace(folder / ("new/" + name), test::clang_trace({span("</script>", 0, 30'000 + run),
                                                             span("steady", 40'000, 15'000 + run)}));
    write_trace(folder / ("new/" + std::to_string(run) + "/added.json"),
                test::clang_trace({span("steady", 0, 1000)}));
  }
  const test::outcome gated =
      test::phasetrace({"diff", folder / "base", folder / "new", "--html", "--fail-above", "5"});
  CHECK(gated.status == 1);
  visit("diff", gated.out);

  const test::outcome refused =
      test::phasetrace({"diff", folder / "base", folder / "new", "--html", "--json"});
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "--html cannot be used with");
}
