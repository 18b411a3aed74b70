#include "support/command.hpp"

using test::json, test::outcome, test::phasetrace;

namespace {

/// The example compiler, as one run.
void record_into(const test::temporary_folder& folder, const std::string& run_id) {
  REQUIRE(test::run({BINARY_DIR "/bin/tinyc", SOURCE_DIR "/examples/compiler/sample.tiny", folder / "out.c"},
                    {"PHASETRACE_DIR=" + folder.path(), "PHASETRACE_RUN_ID=" + run_id})
              .status == 0);
}

} // namespace

TEST_CASE("report's options choose the view, and its rows and columns") {
  const test::temporary_folder folder;
  for (const char* run_id : {"z", "z", "a"})
    record_into(folder, run_id);
  const auto views = [&folder](std::vector<std::string> words) {
    words.insert(words.begin(), {"report", "--json"});
    words.push_back(folder.path());
    return json::parse(phasetrace(words).out)["views"];
  };
  const json flat = views({"-i", "[i]nline", "--include", "^p{1,2}arse$", "-m", "count,self/ms"})["flat"];
  const json& rows = flat["tables"].at(0)["rows"];
  CHECK(rows.items.size() == 2);
  CHECK(rows.with("name", "inline")["values"]["count"].integer == 27);
  CHECK(
      views({"--latest", "--depth", "1"})["tree"]["tables"].at(0)["rows"].at(0)["values"]["count"].integer ==
      1);
  CHECK(views({"--view", "Flat, events", "--view", "samples,flat"}).items.size() == 3);
  CHECK(test::occurrences(phasetrace({"report", folder.path()}).out, "\n") <= 40);
  CHECK_CONTAINS(phasetrace({"report", folder.path()}).out, " runs: ");
  CHECK_CONTAINS(phasetrace({"report", "-l", folder.path()}).out, "p99");

  const std::pair<std::vector<std::string>, std::string> mistakes[] = {
      {{"--view", "pie"}, "the views are: tree"},
      {{"--sort", "speed"}, "there is no metric \"speed\""},
      {{"--sort", "rss_growth_bytes/self"}, "run --memory records it"},
      {{"--exclude", "["}, "is not a regular expression"},
      {{"--top", "1.5"}, "not a whole number"},
      {{"--view", "flat", "--depth", "2"}, "--depth applies only to --view tree"}};
  for (auto [words, cause] : mistakes) {
    words.insert(words.begin(), {"report", folder.path()});
    const outcome ended = phasetrace(words);
    CHECK((ended.status == 2 && ended.out.empty()));
    CHECK_CONTAINS(ended.err, cause);
  }
}

TEST_CASE("report takes a terminal's size, and uses colour only there") {
  const test::temporary_folder folder;
  record_into(folder, "a");
  CHECK_FALSE(test::contains(phasetrace({"report", folder.path()}).out, "\x1b"));
  if (!test::has_program("script"))
    return test::note_skipped("script, which gives a command a terminal, is not installed");
  const auto on_terminal = [&folder](const std::string& no_colour) {
    return test::run({"script", "-qec", R"(stty rows 24 cols 60; "$COMMAND" report "$FOLDER")", "/dev/null"},
                     {"SHELL=/bin/sh", "TERM=xterm", "NO_COLOR=" + no_colour, "FOLDER=" + folder.path(),
                      std::string{"COMMAND="} + test::command})
        .out;
  };
  CHECK_CONTAINS(on_terminal(""), "costliest phases\x1b[0m");
  const std::string plain = on_terminal("1");
  CHECK_CONTAINS(plain, "costliest phases\r\n");
  CHECK(test::occurrences(plain, "\n") <= 22);
  for (std::size_t start = 0, end = 0; (end = plain.find("\r\n", start)) != std::string::npos;
       start = end + 2)
    CHECK(end - start <= 60);
}

TEST_CASE("every format goes to a file or to stdout, for all runs or the latest") {
  const test::temporary_folder folder, out;
  record_into(folder, "older");
  const std::string older = test::files_in(folder.path()).back();
  record_into(folder, "newer");
  for (const char* format : {"chrome", "csv", "folded", "html", "pprof", "proton", "speedscope"}) {
    REQUIRE(phasetrace({"export", "--format", format, "-o", out / format, folder.path()}).status == 0);
    const std::string written = test::read_file(out / format);
    CHECK(test::contains(written, "optimise"));
    CHECK((phasetrace({"export", "--format", format, "-o", "-", folder.path()}).out == written));
    CHECK(test::run({"sh", "-c", R"("$0" export --format "$1" -o - "$2" >/dev/full)", test::command, format,
                     folder.path()})
              .status == 2);
  }
  const std::string latest =
      phasetrace({"export", "--latest", "--format", "csv", "-o", "-", folder.path()}).out;
  CHECK((test::contains(latest, ",newer,") && !test::contains(latest, ",older,")));
  CHECK(test::contains(test::read_file(out / "csv"), ",older,"));
  CHECK_CONTAINS(phasetrace({"export", "--latest", "--format", "csv", "-o", older, folder.path()}).err,
                 "is one of the recordings");
}
