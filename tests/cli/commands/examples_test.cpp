#include "support/command.hpp"

namespace {
const char* const tinyc = BINARY_DIR "/bin/tinyc";
} // namespace

TEST_CASE("the example compiler's pool is filed under the phase that caused its work") {
  const test::temporary_folder folder;
  const std::string sample = SOURCE_DIR "/examples/compiler/sample.tiny";
  REQUIRE(test::phasetrace({"run", "-o", folder.path(), "--", tinyc, sample, folder / "profiled.c"}).status ==
          0);
  REQUIRE(test::run({tinyc, sample, folder / "plain.c"}).status == 0);
  CHECK((test::read_file(folder / "profiled.c") == test::read_file(folder / "plain.c")));

  const test::json report = test::json_from("report", folder.path());
  const test::json& optimise = report["tree"].with("name", "compile")["children"].with("name", "optimise");
  CHECK(optimise["children"].with("name", "inline")["count"].integer == 9);
  CHECK(optimise["self_ns"].integer == optimise["total_ns"].integer);
  CHECK(report["scalars"].with("name", "program/functions")["sum"].integer == 9);
}

TEST_CASE("the example compiler's programs compute the right result, optimised or not") {
  const test::temporary_folder folder;
  test::write_file(folder / "a.tiny", "fn f(a, b) { let unused = a * a; return (a - b) * (a - b) + b; "
                                      "}\r\nfn main() { return f(f(5, 2), 1) - 2 * 3; }");
  std::vector<std::string> command{tinyc, folder / "a.tiny", folder / "a.c"};
  if (GENERATE(true, false))
    command.insert(command.begin() + 1, "-O0");
  REQUIRE(test::run(command).status == 0);
  REQUIRE(test::run({"cc", folder / "a.c", "-o", folder / "a"}).status == 0);
  CHECK(test::run({folder / "a"}).out == "95\n");

  test::write_file(folder / "a.tiny", "\nfn main() { return g(); }");
  CHECK_CONTAINS(test::run(command).err, "line 2: g is not defined");
}

TEST_CASE("a compiler that rejects its input has not become faster") {
  const test::temporary_folder folder;
  for (const auto& [side, source] : {std::pair{"base", "fn main() { return 1; }"}, {"new", "fn ("}}) {
    test::write_file(folder / "a.tiny", source);
    for (int run = 0; run < 3; ++run)
      test::run({tinyc, folder / "a.tiny", folder / "a.c"}, {"PHASETRACE_DIR=" + folder / side});
  }
  CHECK(test::json_from("report", folder / "new")["processes"].at(0)["exit_status"].integer == 1);
  const test::json found =
      test::json::parse(test::phasetrace({"diff", folder / "base", folder / "new", "--json"}).out);
  CHECK(found["verdict"].text == "inconclusive");
  CHECK(found["jobs_apart"].at(0)["new_unfinished"].integer == 3);
}

TEST_CASE("the short examples do what they say") {
  CHECK(test::run({BINARY_DIR "/bin/example-listeners"}).out == "cache/miss for a.c\ncompile of a.c ended\n");
  CHECK_CONTAINS(test::run({BINARY_DIR "/bin/example-session"}).out, "b.c  (parse)");
  CHECK_CONTAINS(test::run({BINARY_DIR "/bin/example-profiler"}).out, "hottest functions");
  CHECK_CONTAINS(test::run({BINARY_DIR "/bin/example-crash_handler"}).err,
                 " s in inline on main\nphasetrace: ");
}

TEST_CASE("the example server keeps its slow request, which every subcommand reads") {
  const test::temporary_folder folder;
  REQUIRE(test::run({BINARY_DIR "/bin/example-server", folder.path()}).status == 0);
  const test::json report = test::json_from("report", folder.path());
  CHECK((report["subjects"].at(0)["subject"].text == "huge.lua" && report["phases"].items.size() == 2));
  CHECK(test::json_from("where", folder.path())["processes"].at(0)["state"].text == "finished");
  CHECK(test::json_from("scaling", folder.path())["phases_without_sizes"].items.size() == 2);
  CHECK_CONTAINS(test::phasetrace({"diff", folder.path(), folder.path()}).out, "+0.0%");
  CHECK_CONTAINS(test::phasetrace({"export", "--format", "chrome", "-o", "-", folder.path()}).out,
                 "huge.lua");
}
