#include "support/command.hpp"

#include <csignal>
#include <filesystem>

using test::ending, test::outcome, test::phasetrace;

TEST_CASE("run keeps the command's arguments, streams and exit status") {
  const test::temporary_folder folder;
  const outcome ended =
      phasetrace({"run", "-o", folder.path(), "--", "sh", "-c", R"(cat; printf '<%s>' "$@"; exit 3)", "sh",
                  "--help", "[a,b]", "", "--", "-o"},
                 "input");
  CHECK(ended.status == 3);
  CHECK(ended.out == "input<--help><[a,b]><><--><-o>");
  CHECK_CONTAINS(
      ended.err,
      "nothing was recorded: add --hook all for a stock clang or GCC, or include <phasetrace/autostart.hpp>");
  CHECK(phasetrace({"run", "-o", folder.path(), "echo", "-o", "x", "--", "y"}).out == "-o x -- y\n");
  CHECK(phasetrace({"run", "-o", folder.path(), "--", "no-such-compiler"}).status == 127);
}

TEST_CASE("a run's processes share an id, and its summary covers that run alone") {
  const test::temporary_folder folder;
  const std::vector<std::string> twice{"run",
                                       "-o",
                                       folder.path(),
                                       "--data",
                                       "Tree",
                                       "--name",
                                       "job",
                                       "--",
                                       "sh",
                                       "-c",
                                       R"("$0" return; cd /; "$0" return)",
                                       ending};
  phasetrace(twice);
  CHECK_CONTAINS(phasetrace(twice).err, "phasetrace: 2 processes");
  const test::json processes = test::json_from("report", folder.path())["processes"];
  REQUIRE(processes.items.size() == 4);
  CHECK(processes.at(0)["run_id"].text == processes.at(1)["run_id"].text);
  CHECK(processes.at(1)["run_id"].text != processes.at(2)["run_id"].text);
  CHECK(processes.at(0)["data"].text + processes.at(0)["session"].text == "treejob");
}

TEST_CASE("run says where a process died, and for how long it had been there") {
  const test::temporary_folder folder;
  const outcome ended = phasetrace({"run", "-o", folder.path(), "--", ending, "late"});
  CHECK(ended.status == 128 + SIGKILL);
  CHECK_CONTAINS(ended.err, "died after");
  CHECK_CONTAINS(ended.err, "s in GVN on foo(), in a.cpp");
  // The process itself wrote nothing after its first moments.
  CHECK(test::json_from("where", folder.path())["processes"]
            .at(0)["open"]
            .at(0)["phases"]
            .at(1)["elapsed_ns"]
            .integer > 20'000'000);
}

TEST_CASE("run --timeout says where the command is, and then stops all of it") {
  const test::temporary_folder folder;
  const outcome ended = phasetrace({"run", "-o", folder.path(), "--timeout", "1.5", "--", "sh", "-c",
                                    R"(("$0" stubborn &); (sleep 100 &); "$0" hang)", ending});
  CHECK(ended.status == 124);
  CHECK_CONTAINS(ended.err, "2 processes: 2 running");
  CHECK_CONTAINS(ended.err, "\nsleep (pid ");
  CHECK(test::occurrences(ended.err, "running, with no recording") == 1);
  CHECK(test::occurrences(ended.err, "in GVN on foo(), in a.cpp") == 2);
  CHECK_CONTAINS(phasetrace({"where", folder.path()}).out, "2 processes: 2 died");
}

TEST_CASE("run --timeout stops a command whose main thread has ended, and spares what it did not start") {
  const test::temporary_folder folder;
  const char* script =
      R"sh("$0" run -o "$1" --timeout 0.5 -- "$2" main-thread-exit 2> >(cat >"$1/log"; echo "read to the end"); "$0" where "$1")sh";
  test::child shell{{"bash", "-c", script, test::command, folder.path(), ending}};
  shell.wait_for_output("read to the end");
  CHECK_CONTAINS(shell.finish().out, "stopped at the time limit");
}

TEST_CASE("an interrupt reaches the command, and the data is kept") {
  const test::temporary_folder folder;
  test::child launcher{{test::command, "run", "-o", folder.path(), "--", ending, "hang"}};
  launcher.wait_for_output("hanging");
  launcher.signal(SIGINT);
  const outcome ended = launcher.finish();
  CHECK(ended.status == 128 + SIGINT);
  CHECK_CONTAINS(ended.err, "in GVN on foo()");
}

TEST_CASE("run refuses bad usage before it starts anything") {
  const test::temporary_folder folder;
  test::write_file(folder / "file", "");
  const std::vector<std::string> cases[] = {{"--data", "graph", "graph"},
                                            {"--hook", "rustc", "rustc"},
                                            {"--timeout", "-1", "--timeout"},
                                            {"--granularity", "1ms", "1ms"},
                                            {"--repeat", "0", "--repeat"},
                                            {"--repeat", "1.5", "whole number"},
                                            {"--instrument", "registers", "mem-spaces"},
                                            {"--sample=true", "--memory", "--sample=all"},
                                            {"--log=a b", "--memory", "categories"},
                                            {"--bogus", "x", "--bogus"}};
  for (const auto& each : cases) {
    const outcome ended = phasetrace({"run", "-o", folder.path(), each[0], each[1], "--", "echo", "ran"});
    CHECK((ended.status == 2 && ended.out.empty()));
    CHECK_CONTAINS(ended.err, each[2]);
  }
  CHECK_CONTAINS(phasetrace({"run", "-o", folder / "file", "--", "true"}).err, "file: Not a directory");
  CHECK(phasetrace({"run", "-o", folder.path()}).status == 2);
}
