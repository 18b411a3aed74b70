// The programs of a build behave under the stub as they do without it.
#include "builds.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace {

constexpr const char* small_program = R"(#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
int main(void) { printf("secure %lu\n", getauxval(AT_SECURE)); free(malloc(1)); return 7; }
)";

/// Compares the script's output, its errors and its status with and without hooks.
test::json check_unharmed(const test::build& build, const std::string& script) {
  const std::string whole = "{ " + script + "\n} >out 2>&1; echo $? >>out";
  build.prepare("set +e; " + whole + "; mv out expected");
  build.shell("all", whole);
  CHECK(test::read_file(build.folder / "out") == test::read_file(build.folder / "expected"));
  return build.report();
}

} // namespace

TEST_CASE_METHOD(test::build, "a static program, and one with ASan, run as they would and are jobs") {
  test::write_file(folder / "p.c",
                   small_program +
                       std::string{"const char* __asan_default_options(void) { return \"\"; }\n"});
  const std::string flag = GENERATE("-static", "-fsanitize=address");
  prepare("gcc p.c -o p " + flag);
  // A build may replace the launcher's options with its own.
  const test::json found = check_unharmed(*this, "ASAN_OPTIONS=detect_leaks=0 ./p; ./p");
  CHECK(test::job_of(found, "p")["exit_status"].integer == 7);
  CHECK(test::job_of(found, "p")["cpu_ns"].integer > 0);
  CHECK(test::job_of(found, "p")["peak_rss_bytes"].integer > 0);
}

TEST_CASE_METHOD(test::build, "a set-uid program runs as it would, and is a job") {
  if (geteuid() != 0) {
    CHECK(test::job_of(check_unharmed(*this, "mount --version"), "mount")["exit_status"].integer == 0);
    return;
  }
  test::write_file(folder / "p.c", small_program);
  prepare("gcc p.c -o p; chown 65534 p; chmod u+s p");
  CHECK(test::job_of(check_unharmed(*this, "./p"), "p")["exit_status"].integer == 7);
  CHECK(test::read_file(folder / "out") == "secure 1\n7\n");
}

TEST_CASE_METHOD(test::build,
                 "ldd does not list the stub, and a program that could not read it is not given it") {
  check_unharmed(*this, "ldd /bin/sh | cut -d '(' -f 1");
  CHECK_CONTAINS(test::read_file(folder / "out"), "libc.so");
  CHECK(shell("all", "LD_PRELOAD=/gone/phasetrace-preload.so /bin/echo ran 2>&1").out == "ran\n");
}

TEST_CASE_METHOD(test::build, "a program for another loader is not given the stub") {
  test::write_file(
      folder / "p.c",
      "#include <stdio.h>\n#include <stdlib.h>\n"
      "int main(void) { const char* p = getenv(\"LD_PRELOAD\"); return puts(p ? p : \"\") < 0; }\n");
  prepare(
      R"sh(cp "$(ldd /bin/sh | awk '/ld-/ { print $1 }')" loader; gcc p.c -o p -Wl,--dynamic-linker=./loader)sh");
  CHECK(test::job_of(check_unharmed(*this, "./p; PATH=.:$PATH env p"), "p")["exit_status"].integer == 0);
  CHECK(run("all", {"--", "./p"}).out == "\n");
}

TEST_CASE_METHOD(test::build,
                 "the user's own preloaded library stays first, and its functions are still called") {
  test::write_file(folder / "mine.c", R"(#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>
int execve(const char* path, char* const* words, char* const* variables) {
  if (write(1, "mine\n", 5) != 5) return -1;
  return ((int (*)(const char*, char* const*, char* const*))dlsym(RTLD_NEXT, "execve"))(path, words, variables);
})");
  prepare("gcc -shared -fPIC mine.c -o mine.so");
  std::vector<std::string> words = launcher("all", {"--", "sh", "-c", "/bin/echo $LD_PRELOAD; :"});
  words.insert(words.begin() + 3, "LD_PRELOAD=./mine.so");
  CHECK(test::run(words).out.substr(0, 15) == "mine\n./mine.so:");
  CHECK(test::job_of(report(), "echo")["exit_status"].integer == 0);
}

TEST_CASE_METHOD(
    test::build,
    "descriptors, failed launches, signals, limits and an empty environment are as without hooks") {
  const test::json found = check_unharmed(*this, R"(ls /proc/self/fd; no-such-program; env no-such-program
    sh -c 'kill -SEGV $$'; yes | head -n 1; (ulimit -f 0; /bin/true); env -i /bin/echo bare
    sh -c 'echo ${#1}' sh $(seq 40000))");
  CHECK(test::job_of(found, "sh -c kill")["signal"].integer == 11);
  CHECK(test::job_of(found, "env no-such-program")["exit_status"].integer == 127);
  CHECK(test::job_of(found, "echo bare")["exit_status"].integer == 0);
  CHECK_THROWS(test::job_of(found, "no-such-program"));
}

TEST_CASE_METHOD(test::build, "a nested run keeps its own jobs, and is counted once in the outer one") {
  environment.push_back(std::string{"COMMAND="} + test::command);
  const test::outcome ended = shell(
      "all",
      R"("$COMMAND" run -o inner --hook all -- sh -c 'echo $LD_PRELOAD; "$BARE_WORKER" work 80; exit 5'; exit $?)");
  CHECK(ended.status == 5);
  CHECK(test::occurrences(ended.out, "phasetrace-preload.so") == 1);
  const test::json inner = test::json_from("report", folder / "inner"), outer = report();
  CHECK(inner["phases"].with("name", "parse")["count"].integer == 1);
  CHECK(inner["jobs"].items.size() == 2);
  CHECK(outer["processes"].items.empty());
  const std::int64_t inner_ns = inner["runs"].at(0)["cpu_ns"].integer;
  CHECK(std::abs(test::job_of(outer, "sh -c echo")["cpu_ns"].integer - inner_ns) < inner_ns / 10);
}

TEST_CASE_METHOD(test::build,
                 "a nested run into the same folder is counted once, and its compiler gets no warning") {
  test::write_file(folder / "a.c", "int a;\n");
  const test::outcome ended =
      run("all", {"--", test::command, "run", "-o", output, "--hook", "all", "--", "gcc", "-c", "a.c"});
  CHECK_FALSE(test::contains(ended.err, "loads no hook"));
  const test::json found = report();
  CHECK(std::count_if(found["jobs"].items.begin(), found["jobs"].items.end(), [](const test::json& job) {
          return job["command"].at(0).text == "gcc" && job["cpu_ns"].integer != 0;
        }) == 1);
}

TEST_CASE_METHOD(test::build, "hooks work from an installation whose path holds a space and a colon") {
  prepare(R"(mkdir -p 'a: b/bin' 'a: b/lib/phasetrace'; cp )" BINARY_DIR R"(/bin/phasetrace 'a: b/bin'
    cp )" BINARY_DIR R"(/lib/phasetrace/phasetrace-preload.so )" BINARY_DIR
          R"(/lib/phasetrace/phasetrace-runtime.so 'a: b/lib/phasetrace')");
  const auto run_copy = [this](const char* hooks, const char* script) {
    return test::run(
        {folder / "a: b/bin/phasetrace", "run", "-o", output, "--hook", hooks, "--", "sh", "-c", script},
        environment);
  };
  const test::outcome ended =
      run_copy("all", R"("$BARE_WORKER" work 1; for n in 1 2; do gcc -E -xc - </dev/null; done)");
  CHECK(report()["phases"].with("name", "parse")["count"].integer == 1);
  CHECK_FALSE(test::contains(ended.err, "ld.so"));
  // This copy lacks the hook for GCC.
  CHECK(test::occurrences(ended.err, "warning: cc1 is recorded only as a job") == 1);
  CHECK_CONTAINS(run_copy("gcc", "true").err, "building it needs GCC's plugin headers");
}

TEST_CASE_METHOD(test::build, "a compiler that loads no hook gets one warning, while the build still runs") {
  test::write_file(folder / "p.c", small_program);
  prepare("gcc -static p.c -o clang-99");
  const test::outcome ended = shell("all", "./clang-99; ./clang-99; sleep 1; echo last >&2");
  CHECK(test::occurrences(ended.err, "warning: clang-99 is recorded only as a job") == 1);
  CHECK(ended.err.find("warning: clang-99") < ended.err.find("last"));
}
