// Telling builds, runs, copies and headers apart in a folder of traces.
#include "traces.hpp"

#include <filesystem>
#include <set>

using phasetrace::profile;
using test::span, test::named, test::outcome;

namespace {

/// A compile of `length_s` that began `after_s` seconds after a fixed date.
std::string compile_at(long after_s, long length_s) {
  const std::string trace = test::clang_trace({span("Frontend", 0, length_s * 1'000'000, "f", 1)});
  return trace.substr(0, trace.rfind(':') + 1) + std::to_string((1'700'000'000 + after_s) * 1'000'000) + '}';
}

std::size_t runs_in(const profile& all) {
  std::set<std::string> runs;
  for (const phasetrace::process_info& each : all.processes)
    runs.insert(each.run_id);
  return runs.size();
}

} // namespace

TEST_CASE("a folder that mixes builds gets a warning, and every subcommand can take the latest") {
  const test::temporary_folder folder;
  test::write_file(folder / "a/removed.json", compile_at(0, 9));
  test::write_file(folder / "a/one.json", compile_at(604'800, 1));
  test::write_file(folder / "a/two.json", compile_at(604'801, 2));
  const profile all = test::read_traces(folder / "a");
  CHECK((runs_in(all) == 2 && all.wall_ns == 12'000'000'000));
  CHECK_CONTAINS(all.warnings.at(0), "of 2 builds");
  CHECK_CONTAINS(all.warnings.at(0), "2023-11-21 22:13:20 UTC, with 2 of the 3 traces");

  const auto latest = [&folder](const std::string& words) {
    const outcome ended = test::shell_in(folder, "phasetrace " + words + " --latest --json");
    CHECK_CONTAINS(ended.out + ended.err,
                   "--latest leaves out 1 of the 3 traces, which had ended 604791 s before");
    CHECK_FALSE(test::contains(ended.err, "builds"));
    return test::json::parse(ended.out);
  };
  CHECK(latest("report a")["wall_ns"].integer == 3'000'000'000);
  CHECK(latest("where a")["processes"].items.size() == 2);
  CHECK(latest("scaling a")["phases"].at(0)["total_ns"].integer == 1'500'000'000);
  CHECK(std::llround(latest("diff a a")["total"]["new"].real) == 3'000'000'000);
  CHECK_CONTAINS(test::shell_in(folder, "phasetrace export --latest --format csv -o a/removed.json a").err,
                 "one of the recordings");
}

TEST_CASE("a pause is part of one build if Ninja's log says so, and otherwise is in doubt") {
  const test::temporary_folder folder;
  test::write_file(folder / "a.json", compile_at(0, 1));
  test::write_file(folder / "b.json", compile_at(11, 1));
  CHECK_CONTAINS(test::read_traces(folder.path()).notes.at(0),
                 "no trace ran for 10.0 s before " + folder / "b.json");
  test::write_file(folder / "c.json", compile_at(100, 1));
  CHECK(runs_in(test::read_traces(folder.path())) == 2);
  test::write_file(folder / ".ninja_log", "# ninja log v5\n0\t1000\t1700000001000000000\ta.o\t1\n"
                                          "11000\t12000\t1700000012000000000\tb.o\t2\n"
                                          "100000\t101000\t1700000101000000000\tc.o\t3\n");
  // A build inside that one, as CMake's ExternalProject makes.
  test::write_file(folder / "inner/.ninja_log", "# ninja log v5\n0\t1000\t1700000012000000000\tb.o\t2\n");
  const profile all = test::read_traces(folder.path());
  CHECK((runs_in(all) == 1 && all.warnings.empty() && all.notes.empty()));
  const test::json latest =
      test::json::parse(test::phasetrace({"report", folder.path(), "--latest", "--json"}).out);
  CHECK((latest["processes"].items.size() == 3 && latest["notes"].items.empty()));
  CHECK(latest["jobs"].items.size() == 4);
  REQUIRE(test::shell_in(folder, "mkdir copy && cp .ninja_log copy").status == 0);
  CHECK(test::read_traces(folder.path()).jobs.size() == 4);
}

TEST_CASE("a rebuild straight after a build is told by the trace that it overwrote") {
  const std::string rebuilt = GENERATE("a", "c");
  const test::temporary_folder folder;
  for (const char* name : {"a.c", "b.c", "c.c"})
    test::write_file(folder / name, "int x;\n");
  if (test::shell_in(folder, "stat -c %W a.c").out == "0\n")
    return test::note_skipped("the file system does not say when a file was created");
  REQUIRE(test::shell_in(folder, "for f in a b c; do clang-14 -c -ftime-trace $f.c; done").status == 0);
  CHECK(runs_in(test::read_traces(folder.path())) == 1);
  const test::json latest =
      test::json::parse(test::shell_in(folder, "sleep 0.3; clang-14 -c -ftime-trace " + rebuilt +
                                                   ".c; phasetrace where . --latest --json")
                            .out);
  CHECK((latest["processes"].items.size() == 1 &&
         latest["processes"].at(0)["path"].text == "./" + rebuilt + ".json"));
}

TEST_CASE("a second quick rebuild is told by the edit before it") {
  const test::temporary_folder folder;
  if (test::shell_in(folder, "stat -c %W .").out == "0\n")
    return test::note_skipped("the file system does not say when a file was created");
  const test::json latest = test::json::parse(test::shell_in(folder, R"sh(
    build() { for f; do echo 'int x;' >$f.c; clang-14 -c -ftime-trace -ftime-trace-granularity=0 "$PWD/$f.c"; done; sleep 0.2; }
    build a b c; build a; build b; phasetrace where . --latest --json)sh")
                                                  .out);
  CHECK((latest["processes"].items.size() == 1 && latest["processes"].at(0)["path"].text == "./b.json"));
}

TEST_CASE("numbered folders are runs, and the folders of targets are not") {
  const auto runs = [](const std::string& first, const std::string& second) {
    const test::temporary_folder folder;
    test::write_file(folder / first + "/main.json", compile_at(0, 1));
    test::write_file(folder / second + "/main.json", compile_at(1, 1));
    return runs_in(test::read_traces(folder.path()));
  };
  CHECK(runs("CMakeFiles/app17.dir", "CMakeFiles/app20.dir") == 1);
  CHECK(runs("CMakeFiles/test-1.dir", "CMakeFiles/test-2.dir") == 1);
  CHECK(runs("test1.p", "test2.p") == 1);
  CHECK(runs("_objs/t1", "_objs/t2") == 1);
  CHECK(runs("obj/app17", "obj/app20") == 1);
  CHECK(runs("obj/app_17", "obj/app_20") == 1);
  CHECK(runs("run-1", "run-2") == 2);
  CHECK(runs("try1", "try2") == 2);
  CHECK(runs("run3", "run7") == 2);
  CHECK(runs("nightly_1041/app17.dir", "nightly_1057/app17.dir") == 2);
}

TEST_CASE("of traces with no date, the latest is the one that was written last") {
  const test::temporary_folder folder;
  test::write_file(folder / "a.json", test::bare_trace({span("newer", 0, 5)}));
  test::write_file(folder / "b.json", test::bare_trace({span("older", 9, 5)}));
  CHECK_CONTAINS(test::shell_in(folder, "touch -d yesterday b.json; phasetrace report . --latest").out,
                 "newer took");
}

TEST_CASE("a copy of a recording or of a trace counts once") {
  const test::temporary_folder folder;
  test::write_file(folder / "a.c", "int x;\n");
  REQUIRE(test::run({test::ending, "return"}, {"PHASETRACE_DIR=" + folder / "prof"}).status == 0);
  const std::int64_t once_ns = test::read(folder / "prof").thread_ns;
  REQUIRE(test::shell_in(folder,
                         "cp prof/* 'prof/a copy.phasetrace' && mkdir build && "
                         "clang-14 -c -ftime-trace a.c -o build/a.o && cp -r build old && mv old build")
              .status == 0);
  const profile recordings = test::read(folder / "prof"), traces = test::read_traces(folder / "build");
  CHECK(
      (recordings.processes.size() == 1 && recordings.thread_ns == once_ns && traces.processes.size() == 1));
  CHECK_CONTAINS(recordings.warnings.at(0), " is a copy of ");
  CHECK_CONTAINS(traces.warnings.at(0), "old/a.json is a copy of ");
}

TEST_CASE("a header has one row, and each its own, wherever the compiles ran") {
  const std::string clang = GENERATE("clang-14", "clang-19");
  if (!test::has_program(clang))
    return test::note_skipped(clang + " is not installed, so its traces were not read");
  const test::temporary_folder folder;
  test::write_file(folder / "tree/include/shared.h", "struct shared { int x; };\n");
  std::filesystem::create_directory_symlink("include", folder / "tree/linked");
  for (const auto& [place, way] : {std::pair{"src", "../include"},
                                   {"src/a", "../../linked"},
                                   {"src/a/b", "\"$PWD/../../../include\""}}) {
    test::write_file(folder / "tree/" + place + "/unit.c", "#include \"shared.h\"\n#include \"config.h\"\n");
    test::write_file(folder / "tree/" + place + "/config.h", "int x;\n");
    REQUIRE(test::shell_in(folder, std::string{"cd tree/"} + place + " && " + clang +
                                       " -c -ftime-trace -ftime-trace-granularity=0 unit.c -I" + way)
                .status == 0);
  }
  const profile all = test::read_traces(folder / "tree");
  std::map<std::string_view, std::uint64_t> files;
  for (const phasetrace::header_row& row : all.build.headers)
    files[row.name] = row.files;
  CHECK(files ==
        decltype(files){{"../include/shared.h", 3}, {"config.h", 1}, {"a/config.h", 1}, {"a/b/config.h", 1}});
  CHECK(test::subject(all, "Source", "a/config.h").count == 1);
  CHECK(all.warnings.empty());

  // A baseline that was saved without its headers is compared as spelled.
  const outcome compared =
      test::shell_in(folder, "mkdir saved; cd tree; cp --parents $(find . -name '*.json') ../saved; "
                             "phasetrace diff ../saved . --view headers");
  CHECK_CONTAINS(compared.out, "No row of this view changed");
  CHECK_CONTAINS(compared.err, "does not say which file");

  // From obj/a, the folders above lead to a config.h, but not to the source file.
  test::write_file(folder / "tree/config.h", "int x;\n");
  const outcome elsewhere =
      test::shell_in(folder, "cd tree; for d in a a/b; do mkdir -p obj/$d; (cd src/$d; " + clang +
                                 " -c -ftime-trace -ftime-trace-granularity=0 -I\"$OLDPWD/include\" unit.c "
                                 "-o \"$OLDPWD/obj/$d/unit.o\"); done; phasetrace report obj");
  CHECK_CONTAINS(elsewhere.err, "does not say which file");

  REQUIRE(test::shell_in(folder, "find tree -name '*.h' -delete").status == 0);
  CHECK_CONTAINS(test::read_traces(folder / "tree").warnings.at(0), "does not say which file its header");
}
