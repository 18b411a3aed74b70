// Programs in C, built by a C compiler.
#include "support/command.hpp"

#include <filesystem>

namespace {

/// Returns the program.
std::string build_calculator(const test::temporary_folder& folder, const std::string& compiler,
                             const std::vector<std::string>& more) {
  const std::string source = SOURCE_DIR;
  std::vector<std::string> command{compiler,
                                   "-std=c99",
                                   "-pedantic-errors",
                                   "-Wall",
                                   "-Wextra",
                                   "-Wconversion",
                                   "-Wshadow",
                                   "-Werror",
                                   "-I" + source + "/include",
                                   source + "/examples/calculator.c",
                                   "-o",
                                   folder / "calculator"};
  command.insert(command.end(), more.begin(), more.end());
  const test::outcome built = test::run(command);
  INFO(built.err);
  REQUIRE(built.status == 0);
  return folder / "calculator";
}

void check_calculator_profile(const test::outcome& ended, const std::string& folder) {
  CHECK((ended.status == 1 && ended.out == "push 1\npush 2\npush 3\nmultiply\nadd\npush 4\n"));
  CHECK_CONTAINS(ended.err, "syntax error in 4+\n");
  const test::json report = test::json_from("report", folder);
  const test::json& compile = report["tree"].with("name", "compile");
  CHECK((compile["count"].integer == 2 && compile["metrics"]["instructions emitted"].integer == 6));
  CHECK(compile["children"].with("name", "product")["count"].integer == 4);
  CHECK(report["events"].with("name", "syntax error")["count"].integer == 1);
  CHECK(report["dropped"].items.empty());
}

} // namespace

TEST_CASE("a C program needs no library, and records under the runtime hook") {
  const std::string compiler = GENERATE("cc", "clang");
  if (!test::has_program(compiler) ||
      !std::filesystem::exists(BINARY_DIR "/lib/phasetrace/phasetrace-runtime.so"))
    return test::note_skipped("a C program under the hook: " + compiler + " or the hook is missing");
  const test::temporary_folder folder;
  const std::string program = build_calculator(
      folder, compiler, {GENERATE("-O0", "-O2"), "-ffunction-sections", "-Wl,--gc-sections"});
  CHECK_FALSE(test::contains(test::read_file(program), "libstdc++"));
  const test::outcome alone = test::run({program, "2*3", "+"});
  CHECK((alone.status == 1 && alone.out == "push 2\npush 3\nmultiply\n" && alone.err.empty()));
  check_calculator_profile(
      test::phasetrace({"run", "-o", folder / "prof", "--hook", "runtime", "--", program, "1+2*3", "4+"}),
      folder / "prof");
}

TEST_CASE("a C program that is linked with autostart records, and has listeners also when it does not") {
  const test::temporary_folder folder;
  // In the portable mode it finds the bus through the linker.
  const std::string program = build_calculator(
      folder, "cc",
      {GENERATE("-O2", "-DPHASETRACE_PORTABLE"), AUTOSTART_OBJECT, "-lstdc++", "-lm", "-pthread", "-ldl"});
  CHECK(test::run({program, "+"}).err == "syntax error in +\n");
  check_calculator_profile(test::run({program, "1+2*3", "4+"}, {"PHASETRACE_DIR=" + folder / "prof"}),
                           folder / "prof");
}

TEST_CASE("PHASETRACE_DISABLE leaves nothing in a C program") {
  const test::temporary_folder folder;
  const std::string program = build_calculator(folder, "cc", {"-O2", "-DPHASETRACE_DISABLE"});
  CHECK(test::run({program, "7"}).out == "push 7\n");
  for (const char* part : {"phasetrace", "instructions emitted", "syntax error"})
    CHECK_FALSE(test::contains(test::read_file(program), part));
}
