// The hook, on real clangs.
#include "support/command.hpp"
#include "support/devtools.hpp"

#include <map>
#include <sstream>

using test::outcome;

namespace {

const char* const clang = LLVM_BIN_DIR "/clang";

struct build_folder : test::temporary_folder {
  /// Runs a shell command here, with $CC set.
  outcome plain(const std::string& compiler, const std::string& script) const {
    return test::run({"env", "-C", path(), "sh", "-c", script}, {"CC=" + compiler});
  }

  outcome hooked(const std::string& compiler, const std::string& script,
                 const std::string& launcher = test::command) const {
    return test::run(
        {"env", "-C", path(), launcher, "run", "-o", "prof", "--hook", "llvm", "--", "sh", "-c", script},
        {"CC=" + compiler});
  }
};

std::map<std::string, std::uint64_t> counts_in_pass_log(const std::string& log) {
  std::map<std::string, std::uint64_t> counts;
  std::istringstream lines{log};
  for (std::string line; std::getline(lines, line);)
    for (const std::string start : {"Running pass: ", "Running analysis: "})
      if (const std::size_t at = line.find(start); at != std::string::npos)
        ++counts[line.substr(at + start.size(), line.find(" on ") - at - start.size())];
  return counts;
}

} // namespace

TEST_CASE("on a file that uses <regex>, the profile agrees with clang's own log and with DevTools") {
  const build_folder folder;
  test::write_file(folder / "re.cpp", "#include <regex>\nbool match(const char* s) { return "
                                      "std::regex_search(s, std::regex{\"a(b|c)*d\"}); }\n");
  const outcome logged = folder.plain(clang, "$CC -O2 -c re.cpp -o plain.o -Xclang -fdebug-pass-manager");
  REQUIRE(logged.status == 0);
  REQUIRE(folder.hooked(clang, "$CC -O2 -c re.cpp -o hooked.o").status == 0);
  CHECK((test::read_file(folder / "plain.o") == test::read_file(folder / "hooked.o")));

  const phasetrace::profile all = test::read(folder / "prof");
  std::map<std::string, std::uint64_t> counts;
  for (const phasetrace::phase_row& row : all.phases)
    counts[std::string{row.name}] = row.count;
  CHECK(counts.size() > 50);
  CHECK(counts == counts_in_pass_log(logged.out + logged.err));

  std::int64_t roots = 0;
  for (const phasetrace::tree_node& root : all.tree)
    roots += root.total_ns;
  CHECK(test::sum_of_self_times(all) == roots);
  CHECK(all.dropped.empty());
  CHECK(test::subject(all, "InstCombinePass", "match(char const*)").size_sum > 0);

  const std::string report = test::phasetrace({"report", folder / "prof"}).out;
  for (const char* expected :
       {"InstCombinePass", "std::__detail::", "machine code generation are not covered"})
    CHECK_CONTAINS(report, expected);

  REQUIRE(test::phasetrace({"export", "--format", "chrome", "-o", folder / "trace.json", folder / "prof"})
              .status == 0);
  if (const auto seen = test::read_with_devtools(folder / "trace.json"))
    test::check_same_phases(*seen, all);
}

TEST_CASE("a function's size is its instruction count when the pass begins") {
  const build_folder folder;
  test::write_file(folder / "a.ll", "define i32 @f(i32 %x) {\n %p = alloca i32\n store i32 %x, i32* %p\n %v "
                                    "= load i32, i32* %p\n ret i32 %v\n}\n");
  REQUIRE(folder.hooked(clang, "$CC -O2 -w -c a.ll").status == 0);
  const phasetrace::profile all = test::read(folder / "prof");
  CHECK(test::subject(all, "LowerExpectIntrinsicPass", "f").size_sum == 4);
  CHECK(test::subject(all, "ForceFunctionAttrsPass", "a.ll").size_sum == 4);
  CHECK(test::subject(all, "GVNPass", "f").size_sum == 1);
}

TEST_CASE("the integration trips none of the assertions in LLVM's headers") {
  const build_folder folder;
  test::write_file(folder / "a.c", "int f(int* p, int n) { int s = 0; while (n--) s += p[n]; return s; }\n");
  const outcome ended =
      folder.plain(clang, "PHASETRACE_DIR=prof PHASETRACE_INSTRUMENT=mem-spaces $CC -O2 -c a.c "
                          "'-fpass-plugin=" ASSERTING_PLUGIN "'");
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  CHECK(test::subject(test::read(folder / "prof"), "LICMPass", "f").count > 0);
}

TEST_CASE("every command of a build behaves as before, with any clang") {
  const std::string compiler = GENERATE(as<std::string>{}, clang, "clang-19", "clang-22");
  CAPTURE(compiler);
  if (!test::has_program(compiler)) {
    test::note_skipped(compiler + " is not installed");
    return;
  }
  const build_folder folder;
  test::write_file(folder / "a.c", "int b(void); int main(void) { return b() - 1; }\n");
  test::write_file(folder / "b.c", "int b(void) { return 1; }\n");
  test::write_file(folder / "x.s", ".section .note.GNU-stack,\"\",%progbits\n");
  test::write_file(folder / "Makefile", "CFLAGS = -O2 -g -Werror\n"
                                        "app: a.o b.o x.o\n\t$(CC) -Werror $^ -o $@\n"
                                        "b.o: b.c\n\t$(CC) $(CFLAGS) -c -- b.c\n"
                                        "x.o: x.s\n\t$(CC) -Werror -c x.s\n");
  const std::string script =
      "exec 2>&1; make -s -B -j2 && ./app && cksum a.o b.o x.o app && $CC -Werror -E b.c && "
      "$CC -Werror -fsyntax-only b.c && $CC --version; $CC --driver-mode=cl /c /O2 /WX b.c; $CC -c b.c -lm; "
      "$CC -c missing.c";
  const outcome before = folder.plain(compiler, script), after = folder.hooked(compiler, script);
  CHECK_CONTAINS(before.out, "clang version");
  CHECK(after.out == before.out);
  CHECK(after.status == before.status);
  if (compiler == clang || compiler == "clang-" + std::to_string(LLVM_MAJOR))
    CHECK(test::read(folder / "prof").processes.size() == 4);
  else
    CHECK(test::occurrences(after.err, "clang " + compiler.substr(6) + " was not profiled") == 1);
}

TEST_CASE("the hook works from a folder with a space, and keeps the user's own overrides") {
  const build_folder folder;
  test::write_file(folder / "a.c", "int f(void) { return VALUE; }\n");
  REQUIRE(folder.plain(clang, "mkdir bin && cp '" BINARY_DIR "/bin/phasetrace' bin").status == 0);
  CHECK_CONTAINS(folder.hooked(clang, "true", folder / "bin/phasetrace").err, "LLVM's headers");

  REQUIRE(folder.plain(clang, "cp -r '" BINARY_DIR "/lib' lib").status == 0);
  CHECK(
      folder
          .plain(
              clang,
              "CCC_OVERRIDE_OPTIONS='# +-DVALUE=1' bin/phasetrace run -o prof --hook llvm -- $CC -O1 -c a.c")
          .status == 0);
  CHECK(test::subject(test::read(folder / "prof"), "InstCombinePass", "f").count > 0);
}

namespace {

const char* const kernels = R"(
kernel void blur(global const int* in, global int* out, local int* tile, int i) {
  tile[i] = in[i] + in[i + 7];
  out[i] = ((volatile local int*)tile)[i + 3];
}
kernel void scale(constant int* factor, global int* out, int i) { out[i] = factor[i]; }
kernel void idle(void) {}
)";

/// "loads.global=2 stores.shared=1" for each function, from the timeline.
std::map<std::string, std::string> memory_spaces_in(const phasetrace::profile& all) {
  struct collector final : phasetrace::timeline_visitor {
    void on_phase(const phasetrace::timeline_phase& phase) override {
      if (phase.name != "mem-spaces")
        return;
      std::string& text = found[std::string{phase.subject}];
      for (const phasetrace::attribute& each : phase.attributes)
        text.append(text.empty() ? "" : " ").append(each.key) +=
            '=' + std::to_string(each.value.as_integer());
    }
    std::map<std::string, std::string> found;
  } visitor;
  for (const phasetrace::process_info& process : all.processes)
    process.read_timeline(visitor);
  return visitor.found;
}

/// Compiles with and without the instrumentation, and checks that the output is the same.
outcome instrumented(const build_folder& folder, const std::string& compile) {
  const outcome plain = folder.plain(clang, compile + " -o plain.out");
  INFO(plain.err);
  REQUIRE(plain.status == 0);
  outcome ended = folder.plain(clang, std::string{"'"} + test::command +
                                          "' run -o prof --granularity 0 --instrument mem-spaces -- " +
                                          compile + " -o hooked.out");
  REQUIRE(ended.status == 0);
  CHECK((test::read_file(folder / "plain.out") == test::read_file(folder / "hooked.out")));
  return ended;
}

} // namespace

TEST_CASE("mem-spaces counts each function's loads and stores in its target's spaces") {
  const auto [target, blur, scale] = GENERATE(table<std::string, std::string, std::string>(
      {{"nvptx64 -S", "loads.global=2 loads.shared=1 stores.global=1 stores.shared=1",
        "loads.constant=1 stores.global=1"},
       {"amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -c",
        "loads.global=2 loads.local=1 stores.global=1 stores.local=1", "loads.constant=1 stores.global=1"}}));
  const build_folder folder;
  test::write_file(folder / "k.cl", kernels);
  instrumented(folder, "$CC -O2 -cl-no-stdinc k.cl --target=" + target);
  CHECK(memory_spaces_in(test::read(folder / "prof")) ==
        std::map<std::string, std::string>{{"blur", blur}, {"scale", scale}, {"idle", ""}});
}

TEST_CASE("mem-spaces sees through CUDA's generic pointers, and also counts unoptimised code") {
  const build_folder folder;
  test::write_file(folder / "k.cu", "__attribute__((shared)) int tile[64];\n"
                                    "__attribute__((global)) void put(int* in, int i) { tile[i] = *in; }\n");
  const auto [level, counts] = GENERATE(table<std::string, std::string>(
      {{"-O2", "loads.generic=1 stores.shared=1"},
       {"-O0", "loads.generic=1 loads.local=2 stores.shared=1 stores.local=2"}}));
  instrumented(folder, "$CC --cuda-device-only --cuda-gpu-arch=sm_70 -nocudainc -nocudalib -S k.cu " + level);
  CHECK(memory_spaces_in(test::read(folder / "prof")).at("put(int*, int)") == counts);
}

TEST_CASE("run shows the counts of mem-spaces, and a command that lists them all") {
  const build_folder folder;
  test::write_file(folder / "k.cl", kernels);
  const std::string summary = instrumented(folder, "$CC -O2 -cl-no-stdinc k.cl --target=nvptx64 -S").err;
  CHECK_CONTAINS(summary, "loads  stores     space  function\n"
                          "    2       1    global  blur\n"
                          "    1       1    shared  blur\n"
                          "    1       0  constant  scale\n"
                          "    0       1    global  scale\n");

  const std::string lead = "for every function: ";
  const std::size_t start = summary.find(lead) + lead.size();
  const outcome listed =
      folder.plain(clang, "PATH='" BINARY_DIR "/bin'; " +
                              summary.substr(start, summary.find('\n', start) - start) + " --json");
  INFO(listed.err);
  const test::json rows = test::json::parse(listed.out)["views"]["subjects"]["tables"].at(0)["rows"];
  CHECK(rows.items.size() == 3);
  CHECK(rows.with("name", "blur")["values"]["loads.global"].integer == 2);
}
