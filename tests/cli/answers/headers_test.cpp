// For a build, diff names the header or the template that changed.
#include "two_builds.hpp"

#include <filesystem>

using test::json;

namespace {

/// Each side is a checkout of its own, with two files that share common.h.
void build_side(const test::two_builds& builds, const std::string& side, const std::string& common,
                const std::string& compile, bool is_hooked) {
  test::write_file(builds / side + "/common.h", common);
  for (const char* file : {"/a.cpp", "/b.cpp"})
    test::write_file(builds / side + file, "#include \"common.h\"\nint one() { return 1; }\n");
  std::vector<std::string> words{"env", "-C", builds / side};
  if (is_hooked)
    words.insert(words.end(), {test::command, "run", "-o", "prof", "--hook", "all", "--"});
  words.insert(words.end(), {"sh", "-ec", compile + " -c a.cpp; " + compile + " -c b.cpp"});
  const test::outcome built = test::run(words);
  INFO(built.err);
  REQUIRE(built.status == 0);
}

std::string first_row_of(const std::string& text) {
  const std::size_t start = text.find('\n', text.find("\n\n") + 2) + 1;
  return text.substr(start, text.find('\n', start) - start);
}

} // namespace

TEST_CASE("an added include is diff's first row, with the header that includes it") {
  const std::string compile =
      GENERATE("clang++-14 -ftime-trace", "clang++-19 -ftime-trace", "clang++-14", "g++");
  const bool is_hooked = !test::contains(compile, "trace");
  const char* hook = compile == "g++" ? "/phasetrace-gcc.so" : "/phasetrace-hook-llvm.so";
  if (!test::has_program(compile.substr(0, compile.find(' '))) ||
      (is_hooked && !std::filesystem::exists(BINARY_DIR "/lib/phasetrace" + std::string{hook})))
    return test::note_skipped("an added include with " + compile + ": it or its hook is missing");
  const test::two_builds builds;
  build_side(builds, "base", "#include <vector>\n", compile, is_hooked);
  build_side(builds, "new", "#include <vector>\n#include <regex>\n", compile, is_hooked);

  INFO(compile << '\n' << builds.diff().out);
  CHECK_CONTAINS(first_row_of(builds.diff().out), "/regex, included by common.h: added");
  const json header = builds.diff_json()["headers"].at(0);
  CHECK(std::filesystem::path{header["included_by"].text}.filename() == "common.h");
  CHECK((header["base_count"].real == 0 && header["new_count"].real == 2));
  const json counts = builds.diff_json()["counts"];
  for (const json& each : counts.items)
    CHECK((each["name"].text != "Source" || each["new"].at(0).integer > each["base"].at(0).integer));
  if (!is_hooked)
    return;
  const test::outcome gated = builds.diff({"--metric", "source_bytes", "--fail-above", "1"});
  CHECK(gated.status == 1);
  CHECK_CONTAINS(first_row_of(gated.out), "/regex, included by common.h: added");
  CHECK_CONTAINS(gated.err, "most of that is the header " + header["name"].text);
  CHECK(builds.diff_json({"--metric", "source_bytes"})["headers"].items.size() == 1);
}

TEST_CASE("a template that is instantiated more often leads the diff") {
  const test::two_builds builds;
  for (const long instances : {1, 30}) {
    std::vector<std::string> events;
    events.reserve(static_cast<std::size_t>(instances) + 1);
    for (long at = 0; at < instances; ++at)
      events.push_back(test::span("InstantiateClass", 1000 * at, 1000, "box<" + std::to_string(at) + ">"));
    events.push_back(test::span("Frontend", 0, 5000 + 1000 * instances));
    test::write_file(builds / (instances == 1 ? "base/a.json" : "new/a.json"), test::clang_trace(events));
  }
  CHECK_CONTAINS(first_row_of(builds.diff().out), "box<$>: 30 times, from 1");
  const json family = builds.diff_json()["templates"].at(0);
  CHECK((std::abs(family["base"].real - 1e6) < 1 && std::abs(family["new"].real - 30e6) < 1));
}
