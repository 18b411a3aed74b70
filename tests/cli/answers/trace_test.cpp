// Reading Chrome's trace format, in all the forms that it comes in.
#include "traces.hpp"

#include "import/import.hpp"

#include <filesystem>

using phasetrace::profile;
using test::span, test::named, test::outcome, test::read_text;

profile test::read_traces(const std::string& path) {
  const auto listing = phasetrace::cli::list_inputs({path});
  const phasetrace::result<profile> all =
      listing ? phasetrace::cli::read_some(*listing, {}) : phasetrace::failure{listing.error()};
  if (!all)
    throw std::runtime_error{all.error()};
  return *all;
}

namespace {

std::string mark(char type, const std::string& name, long at) {
  return R"({"ph":")" + std::string{type} + R"(","pid":7,"tid":7,"ts":)" + std::to_string(at) +
         R"(,"name":")" + name + "\"}";
}

std::string times_of(const profile& all) {
  std::string text = test::shape(all.tree);
  for (const phasetrace::phase_row& row : all.phases)
    text +=
        ' ' + std::string{row.name} + '=' + std::to_string(row.total_ns) + '/' + std::to_string(row.self_ns);
  return text;
}

/// Random calls inside each other. Returns when they end.
long add_calls(test::noise& random, long now, int depth, std::vector<std::string>& spans,
               std::vector<std::string>& marks) {
  for (int calls = depth == 0 ? 3 : 0; calls > 0 || (depth < 5 && random.uniform() < 0.6); --calls) {
    const std::string name{static_cast<char>('a' + static_cast<int>(4 * random.uniform()))};
    const long start = now + (random.uniform() < 0.5 ? 1 : 0);
    marks.push_back(mark('B', name, start));
    now = add_calls(random, start, depth + 1, spans, marks) + 1;
    marks.push_back(mark('E', "", now));
    spans.push_back(span(name, start, now - start));
  }
  return now;
}

} // namespace

TEST_CASE("every form of one trace gives the same profile") {
  const std::string parse = span("parse", 10, 30, "a.c"), compile = span("compile", 0, 100);
  const std::string forms[] = {
      test::clang_trace({parse, compile}),
      '[' + compile + ',' + parse + ']',
      '[' + compile + ",\n" + parse,
      '[' + compile + ",\n" + parse + ",\n",
      '[' + compile + ",\n" + parse + ",\n]",
      R"({"traceEvents":[)" + compile + ',' + parse + ']',
      R"({"traceEvents":[)" + compile + ',' + parse + ",],}",
      "[" + compile + "\n" + parse.substr(0, parse.size() - 2) + ", },}]",
      R"({"before":")" + std::string(300'000, 'x') + R"(\\","traceEvents":[)" + compile + ',' + parse + "]}",
      "\xEF\xBB\xBF{\r\n  \"other\": [{}],\r\n  \"traceEvents\": [\r\n" + parse + ",\r\n" + compile +
          "\r\n  ]\r\n}\r\n",
      R"([{"args":{"detail":"a\u002ec"},"name":"parse","dur":3e1,"ts":"10","ph":"X","tid":"main","pid":"cc"},
          {"ph":"X","name":"compile","ts":0.0,"dur":100.000,"pid":"cc","tid":"main"}])",
      '[' + test::joined({mark('B', "compile", 0), parse, mark('E', "", 100)}) + ']'};
  for (const std::string& form : forms) {
    INFO(form);
    const profile all = read_text(form);
    CHECK(times_of(all) == "compile*1(parse*1) compile=100000/70000 parse=30000/30000");
    CHECK(test::subject(all, "parse", "a.c").total_ns == 30'000);
    CHECK((all.dropped.empty() && all.warnings.empty()));
    CHECK(all.processes.at(0).state == phasetrace::process_state::finished);
  }
}

TEST_CASE("spans in any order, and beginnings with ends, give the same tree") {
  test::noise random{1};
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<std::string> spans, marks;
    add_calls(random, 0, 0, spans, marks);
    const profile paired = read_text('[' + test::joined(marks) + ']');
    REQUIRE(times_of(read_text(test::clang_trace(spans))) == times_of(paired));
    std::shuffle(spans.begin(), spans.end(), std::mt19937{static_cast<unsigned>(trial)});
    REQUIRE(times_of(read_text('[' + test::joined(spans) + ']')) == times_of(paired));
    REQUIRE(test::sum_of_self_times(paired) == paired.thread_ns);
  }
}

TEST_CASE("of two spans with the same times, the outer is the later for clang and the earlier for others") {
  const std::vector<std::string> events{span("first", 0, 9), span("second", 0, 9)};
  CHECK(test::shape(read_text(test::clang_trace(events)).tree) == "second*1(first*1)");
  CHECK(test::shape(read_text('[' + test::joined(events) + ']').tree) == "first*1(second*1)");
}

TEST_CASE("a trace cut anywhere gives its whole events and a warning, or an error") {
  const std::string first = span("a", 0, 5, R"(]}\"{)"), second = span("b", 5, 5),
                    start = R"({"traceEvents":[)";
  const std::string whole = test::clang_trace({first, second});
  for (std::size_t size = start.size(); size <= whole.find("],\"beg"); ++size) {
    INFO(size);
    if (size < start.size() + first.size()) {
      CHECK_THROWS(read_text(whole.substr(0, size)));
      continue;
    }
    const profile all = read_text(whole.substr(0, size));
    CHECK(all.phases.size() == (size < whole.find(second) + second.size() ? 1 : 2));
    CHECK(all.warnings.size() == 1);
    CHECK(all.processes.at(0).state == phasetrace::process_state::died);
  }
}

TEST_CASE("events that are no phases become messages, or are counted") {
  const profile all = read_text(
      '[' +
      test::joined({span("outer", 0, 50), span("late", 40, 30), span("negative", 1, -1), mark('i', "hit", 3),
                    mark('s', "flow", 4), mark('E', "", 5), "12", mark('b', "wait", 5), mark('e', "wait", 25),
                    R"({"ph":"C","pid":7,"ts":1,"name":"heap","args":{"used":5}})",
                    R"({"ph":"X","pid":7,"ts":1e300,"dur":1,"name":"far"})"}) +
      ']');
  CHECK(times_of(all) == "late*1 outer*1 outer=50000/50000 late=30000/30000");
  CHECK(named(all.events, "hit").count == 1);
  CHECK(named(all.time_spans, "wait").sum.as_integer() == 20'000);
  CHECK(named(all.scalars, "heap/used").sum.as_integer() == 5);
  CHECK(all.dropped == std::map<std::string, std::uint64_t>{
                           {"invalid_events", 3}, {"misplaced_end", 1}, {"unknown_events", 1}});
}

TEST_CASE("where shows the phases that a trace left open") {
  const test::temporary_folder folder;
  test::write_file(folder / "hung",
                   '[' + test::joined({mark('B', "compile", 0), mark('B', "GVN", 10), span("x", 20, 30)}) +
                       ',');
  const test::json process = test::json_from("where", folder / "hung")["processes"].at(0);
  CHECK(process["state"].text == "died");
  CHECK(process["open"].at(0)["phases"].at(1)["name"].text == "GVN");
  CHECK(process["open"].at(0)["phases"].at(1)["elapsed_ns"].integer == 40'000);
}

TEST_CASE("a folder's other JSON is counted, and its exports are not read twice") {
  const test::temporary_folder folder;
  test::write_file(folder / "compile_commands.json", R"([{"file":"a.c","arguments":["cc","ph"]}])");
  test::write_file(folder / ".vscode/settings.json", "// not even JSON\n{}");
  const outcome nothing = test::phasetrace({"report", folder.path()});
  CHECK(nothing.status == 2);
  CHECK_CONTAINS(nothing.err, "only other JSON");
  CHECK_CONTAINS(test::phasetrace({"report", folder / "compile_commands.json"}).err, "no trace events");

  test::write_file(folder / "sub/A.JSON",
                   test::clang_trace({span("parse", 10, 30, "a.c", 5), span("compile", 0, 100)}));
  test::write_file(folder / "sub/b.json", test::clang_trace({span("compile", 0, 50)}));
  test::write_file(folder / "sub/killed.json", "");
  REQUIRE(
      test::phasetrace({"export", "--format", "chrome", "-o", folder / "out.json", folder.path()}).status ==
      0);
  const profile all = test::read_traces(folder.path());
  CHECK(all.dropped == std::map<std::string, std::uint64_t>{
                           {"exported_files", 1}, {"other_json_files", 2}, {"unreadable_files", 1}});
  CHECK(times_of(all) == "compile*2(parse*1) compile=150000/120000 parse=30000/30000");
  const profile exported = test::read_traces(folder / "out.json");
  CHECK(times_of(exported) == times_of(all));
  CHECK(test::subject(exported, "parse", "a.c").size_sum == 5);
}

TEST_CASE("a trace past a limit, or in another encoding, is refused with the cause") {
  const test::temporary_folder folder;
  const std::string path = folder / "a.json";
  const auto refusal = [&path] {
    const outcome ended = test::phasetrace({"report", path});
    CHECK((ended.status == 2 && ended.out.empty()));
    return ended.err;
  };
  test::write_file(path,
                   R"({"traceEvents":)" + std::string(1'000'000, '[') + std::string(1'000'000, ']') + '}');
  CHECK_CONTAINS(refusal(), "deeper than the limit of 256");
  test::write_file(path, test::clang_trace(std::vector<std::string>(16'385, span("deep", 0, 1))));
  CHECK_CONTAINS(refusal(), "nested 16385 deep, and the limit is 16384");
  std::filesystem::resize_file(path, (std::uintmax_t{1} << 30U) + 1);
  CHECK_CONTAINS(refusal(), "it has 1025 MiB, and the limit for a trace is 1024 MiB");
  test::write_file(path, std::string{"\xFF\xFE[\0", 4});
  CHECK_CONTAINS(refusal(), "UTF-16");
  test::write_file(path, test::clang_trace({span("caf\xE9", 0, 1)}));
  CHECK_CONTAINS(refusal(), "not UTF-8");
  test::write_file(path, "[\n{\"ph\":\"X\",\"ts\":NaN}]");
  CHECK_CONTAINS(refusal(), "line 2, column 16: unexpected \"NaN\"");
  test::write_file(path, '[' + span("a", 0, 1) + std::string(200'000, '\n') + "  {\"ph\" 1}]");
  CHECK_CONTAINS(refusal(), "in the value at line 200001, column 3");
  test::write_file(path, span("a", 0, 1) + '\n' + span("b", 1, 1) + '\n');
  CHECK_CONTAINS(refusal(), "it is JSON Lines");
  test::write_file(path, test::clang_trace({span("a", 0, 1)}) + '\n' + test::clang_trace({span("b", 0, 1)}));
  CHECK_CONTAINS(refusal(), "line 2, column 1: more text follows the end of the trace");
  test::write_file(path, test::bare_trace({span("a", 1'766'684'000'000'000'000, 5000)}));
  CHECK_CONTAINS(refusal(), "its timestamps are out of range");
  test::write_file(path, test::clang_trace({}));
  CHECK_CONTAINS(refusal(), "no event");
}

TEST_CASE("a trace's time outside its phases is unattributed, and a negative number may be quoted") {
  const profile all =
      read_text('[' +
                test::joined({span("a", 0, 10), span("b", 13, 7),
                              R"({"ph":"C","pid":7,"tid":7,"ts":"1","name":"c","args":{"value":"-5"}})"}) +
                ']');
  CHECK(all.unattributed_ns == 3000);
  CHECK(named(all.scalars, "c").sum.as_double() == -5);
}

TEST_CASE("past the tree's depth, no node holds more time than its parent") {
  std::vector<std::string> events;
  events.reserve(600);
  for (long depth = 0; depth < 600; ++depth)
    events.push_back(span(depth % 2 == 0 ? "a" : "b", depth, 2000 - 2 * depth));
  const profile all = read_text('[' + test::joined(events) + ']');
  const phasetrace::tree_node* node = &all.tree.at(0);
  for (; !node->children.empty(); node = &node->children[0])
    REQUIRE((node->children.size() == 1 && node->total_ns == node->self_ns + node->children[0].total_ns));
  CHECK(node->self_ns == node->total_ns);
  CHECK(all.dropped.at("tree_depth_limit") == 600 - 513);
}

TEST_CASE("a clang trace that is cut keeps its place in its run") {
  const test::temporary_folder folder;
  for (const char* run : {"run-1", "run-2"}) {
    std::filesystem::create_directory(folder / run);
    test::write_file(folder / run + "/a.json", test::clang_trace({span("Frontend", 0, 5)}));
  }
  test::write_file(folder / "run-2/b.json", R"({"traceEvents":[)" + span("Source", 0, 5) + R"(,{"pi)");
  const phasetrace::process_info cut = test::read_traces(folder.path()).processes.back();
  CHECK((cut.state == phasetrace::process_state::died && cut.start_ns > 1'700'000'000'000'000'000));
  CHECK_CONTAINS(cut.run_id, "run-2");
  CHECK(test::occurrences(test::phasetrace({"export", "--format", "csv", "-o", "-", folder.path()}).out,
                          cut.run_id + ',') >= 2);
}
