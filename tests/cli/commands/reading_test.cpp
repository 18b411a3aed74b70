#include "support/command.hpp"

#include <csignal>
#include <filesystem>

using test::ending, test::json, test::outcome, test::phasetrace;

TEST_CASE("a missing, empty or foreign file gives status 2, its name and the cause") {
  const test::temporary_folder folder;
  test::write_file(folder / "empty", "");
  test::write_file(folder / "source/a.c", "int main() {}");
  const std::pair<std::string, std::string> cases[] = {{folder / "missing", "No such file"},
                                                       {folder / "empty", "the file is empty"},
                                                       {folder / "source/a.c", "not a phasetrace recording"},
                                                       {folder / "source", "there is no recording"},
                                                       {"/dev/null", "not a regular file"}};
  for (const auto& [path, cause] : cases) {
    for (const outcome& ended : {phasetrace({"report", path}), phasetrace({"where", "--json", path}),
                                 phasetrace({"export", "--format", "chrome", "-o", folder / "out", path})}) {
      CHECK((ended.status == 2 && ended.out.empty()));
      CHECK_CONTAINS(ended.err, (path + ": ").append(cause));
    }
  }
  CHECK_FALSE(std::filesystem::exists(folder / "out"));
}

TEST_CASE("report --json has the promised keys") {
  const test::temporary_folder folder;
  test::run({ending, "SIGKILL"}, {"PHASETRACE_DIR=" + folder / "[a,b]"});
  const json report = test::json_from("report", folder / "[a,b]");
  const auto check_keys = [](const json& object, const std::vector<std::string>& keys) {
    for (const std::string& key : keys)
      CHECK(object.has(key));
  };
  CHECK(report["schema_version"].integer == 1);
  check_keys(report, {"events", "durations", "scalars", "functions", "dropped"});
  check_keys(report["phases"].at(0), {"name", "count", "total_ns", "self_ns"});
  check_keys(report["subjects"].at(0), {"phase", "subject", "count", "total_ns", "self_ns"});
  CHECK(report["tree"].at(0)["children"].with("name", "parse")["count"].integer == 3);
  const json& process = report["processes"].at(0);
  CHECK(process["state"].text == "died");
  CHECK(process["command"].at(1).text == "SIGKILL");
  CHECK(process["open"].at(0)["thread"].integer == process["pid"].integer);
  CHECK(process["open"].at(0)["phases"].at(1)["subject"].text == "foo()");
}

TEST_CASE("where follows a process from running to dead") {
  const test::temporary_folder folder;
  test::run({ending, "return"}, {"PHASETRACE_DIR=" + folder / "done"});
  CHECK_CONTAINS(phasetrace({"where", folder / "done"}).out, "finished after");

  test::child hanging{{ending, "hang"}, {"PHASETRACE_DIR=" + folder / "live"}};
  hanging.wait_for_output("hanging");
  const auto elapsed = [&] {
    return test::json_from("where", folder / "live")["processes"]
        .at(0)["open"]
        .at(0)["phases"]
        .at(1)["elapsed_ns"]
        .integer;
  };
  const std::int64_t first = elapsed();
  CHECK(elapsed() > first);

  test::child watch{
      {test::command, "where", "--watch", "--interval", "0.05", test::files_in(folder / "live").at(0)}};
  watch.wait_for_output("running for");
  hanging.signal(SIGKILL);
  const outcome watched = watch.finish();
  CHECK(watched.status == 0);
  CHECK_CONTAINS(watched.out, "s in GVN on foo(), in a.cpp");
  CHECK_CONTAINS(watched.out, "died after");
}

TEST_CASE("export writes a folder's processes, and a failed one keeps the existing file") {
  const test::temporary_folder folder;
  for (int i = 0; i < 2; ++i)
    test::run({ending, "return"}, {"PHASETRACE_DIR=" + folder / "prof", "PHASETRACE_GRANULARITY_US=0"});
  const std::string trace = folder / "out/trace.json";
  test::write_file(trace, "earlier");
  const std::vector<std::string> arguments{"export", "--format", "chrome", "-o", trace, folder / "prof"};

  std::vector<std::string> limited{"sh", "-c", R"(ulimit -f 1; exec "$@")", "sh", test::command};
  limited.insert(limited.end(), arguments.begin(), arguments.end());
  CHECK(test::run(limited).status == 2);
  CHECK(test::read_file(trace) == "earlier");
  CHECK(test::files_in(folder / "out").size() == 1);

  CHECK(phasetrace(arguments).status == 0);
  CHECK(test::occurrences(test::read_file(trace), R"("name":"parse")") == 6);
  CHECK(phasetrace({"export", "--format", "Chrome", "-o", "-", folder / "prof"}).out ==
        test::read_file(trace));
  CHECK(test::run({"sh", "-c", R"(echo first; "$0" export --format chrome -o /dev/stdout "$1")",
                   test::command, folder / "prof"})
            .out == "first\n" + test::read_file(trace));
  CHECK_CONTAINS(phasetrace({"export", "--format", "svg", "-o", "-", folder / "prof"}).err,
                 "the formats are: chrome");
  CHECK(
      phasetrace({"export", "--format", "chrome", "-o", test::files_in(folder / "prof")[0], folder / "prof"})
          .status == 2);

  test::run({ending, "return"}, {"PHASETRACE_DIR=" + folder / "tree", "PHASETRACE_DATA=tree"});
  CHECK_CONTAINS(phasetrace({"export", "--format", "chrome", "-o", "-", folder / "tree"}).err,
                 "needs a timeline");
}

TEST_CASE("every help has an example") {
  for (const char* subcommand : {"run", "report", "where", "diff", "scaling", "export"})
    CHECK_CONTAINS(phasetrace({subcommand, "--help"}).out,
                   std::string{"Example:\n  phasetrace "} + subcommand);
  CHECK(phasetrace({}).status == 2);
}
