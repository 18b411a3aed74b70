// Under the hook, a build makes the same files, prints the same, and ends the same.
#include "build_folder.hpp"

namespace {

const char* const one_function = "int f(int x) { return x * 3; }\n";

} // namespace

TEST_CASE("every command of a build behaves as before") {
  const int version = EACH_LLVM_VERSION;
  CAPTURE(version);
  const test::build_folder folder{version};
  if (!folder.has("clang"))
    return;
  folder.write("a.c", "int b(void); int main(void) { return b() - 1; }\n");
  folder.write("b c.c", "int b(void) { return 1; }\n");
  folder.write("words", "-c \"b c.c\" -o b.o\n");
  folder.write("x.s", ".section .note.GNU-stack,\"\",%progbits\n");
  folder.write("Makefile", "CFLAGS = -O2 -g -Werror -frecord-command-line\n"
                           "app: a.o b.o x.o\n\t$(CC) -Werror $^ -o $@\n"
                           "b.o:\n\t$(CC) $(CFLAGS) -fno-integrated-cc1 @words\n"
                           "x.o: x.s\n\t$(CC) -Werror -c x.s\n");
  folder.write("wrong.cpp", "struct open {\n#include \"wrong.h\"\n};\n");
  folder.write("wrong.h", "int x = y;\n#include \"missing.h\"\n");
  const test::outcome ended = folder.unharmed(
      "make -s -B -j2 && ./app && cksum a.o b.o x.o app && $CC -Werror -E - <a.c && "
      "$CC -Werror -fsyntax-only a.c && $CC --version; $CC --driver-mode=cl /c /O2 /WX a.c; $CC -c a.c -lm; "
      "$CC -c missing.c; $CC -c wrong.cpp");
  CHECK_CONTAINS(ended.out, "clang version");
  CHECK_CONTAINS(ended.out, "'missing.h' file not found");
  CHECK(ended.status == 1);

  const phasetrace::profile all = folder.profile();
  CHECK(all.processes.size() == 7);
  CHECK(all.dropped.empty());
  CHECK(test::subject(all, "ExecuteCompiler", folder.real_path("b c.c")).count == 1);
  CHECK(test::subject(all, "Source", folder.real_path("wrong.h")).count == 1);
}

TEST_CASE("a precompiled header, and what is compiled with it, stay the same") {
  const int version = EACH_LLVM_VERSION;
  CAPTURE(version);
  const test::build_folder folder{version};
  if (!folder.has("clang"))
    return;
  folder.write("all.hpp",
               "#include <utility>\nusing both = std::pair<int, long>;\ninline both none() { return {}; }\n");
  folder.write("a.cpp", "long f() { return none().second + std::pair<char, int>{}.first; }\n");
  CHECK(folder
            .unharmed(
                "$CC -g -O1 -x c++-header all.hpp -o all.pch && $CC -g -O1 -include-pch all.pch -c a.cpp && "
                "cksum all.pch a.o")
            .status == 0);
  CHECK(test::subject(folder.profile(), "InstantiateClass", "std::pair<char, int>").count == 1);
}

TEST_CASE("ccache's hits stay hits, with and without the hook") {
  if (!test::has_program("ccache"))
    return test::note_skipped("ccache is not installed");
  const test::build_folder folder;
  folder.write("a.c", one_function);
  folder.write("b.c", "int g;\n");
  const std::string cached = "CCACHE_DIR=cache ccache ";
  REQUIRE(folder.plain(cached + "$CC -O2 -c a.c").status == 0);
  REQUIRE(folder.hooked(cached + "$CC -O2 -c a.c && " + cached + "$CC -O2 -c b.c").status == 0);
  CHECK(test::count_of(folder.profile(), "Backend") == 1);
  const std::string statistics = folder.plain(cached + "$CC -O2 -c b.c && " + cached + "--print-stats").out;
  CHECK_CONTAINS(statistics, "direct_cache_hit\t2\n");
  CHECK_CONTAINS(statistics, "\ncache_miss\t2\n");
}

TEST_CASE("the user's own time traces are still written, with every event") {
  const int version = EACH_LLVM_VERSION;
  CAPTURE(version);
  const test::build_folder folder{version};
  if (!folder.has("clang") || !folder.has("ld.lld"))
    return;
  folder.write("a.h", "template <class T> T twice(T x) { return x + x; }\n");
  folder.write("a.cpp", "#include \"a.h\"\nint main(int count, char**) { return twice(count); }\n");
  const std::string build =
      "$CC -O2 -flto=thin -c a.cpp -ftime-trace -ftime-trace-granularity=0 && "
      "$CC -O2 -flto=thin -fuse-ld=lld a.o -Wl,--time-trace,--time-trace-granularity=0 && "
      "cksum a.o a.out";
  const test::outcome before =
      folder.plain(build + " && mv a.json plain.json && mv a.out.time-trace link.json");
  const test::outcome after = folder.hooked(build);
  REQUIRE(after.status == 0);
  CHECK(after.out == before.out);
  test::counts traced = test::counts_in_trace(folder / "a.json");
  CHECK(traced == test::counts_in_trace(folder / "plain.json"));
  CHECK(test::counts_in_trace(folder / "a.out.time-trace") == test::counts_in_trace(folder / "link.json"));

  CHECK(!test::contains(after.err, "warning"));
  test::counts recorded = test::counts_in_report(folder.report());
  for (const char* name : {"ExecuteCompiler", "Source", "ParseTemplate", "InstantiateFunction", "Optimizer"})
    CHECK(recorded[name] == traced[name]);
  test::counts linked = test::counts_in_trace(folder / "link.json");
  for (const char* name : {"InferFunctionAttrsPass", "InstCombinePass", "Greedy Register Allocator"})
    CHECK(recorded[name] == traced[name] + linked[name]);
  CHECK(recorded["Greedy Register Allocator"] > 0);
  CHECK(recorded["ExecuteLinker"] == 1);
}

TEST_CASE("a clang of an unknown or a newer version runs untouched, with one warning") {
  const auto [version, reason] =
      GENERATE(table<std::string, std::string>({{"0", "was not profiled: its version of LLVM cannot be told"},
                                                {"23", "was not profiled: it has LLVM 23"}}));
  const test::build_folder folder;
  folder.write("a.c", one_function);
  const test::outcome ended = folder.unharmed(
      test::preloading(folder, "void LLVMGetVersion(unsigned* major) { *major = " + version + "; }\n") +
      "$CC -O2 -c a.c && $CC -O2 -S a.c && cksum a.o a.s");
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, reason) == 1);
  CHECK(folder.report()["processes"].items.empty());
}

TEST_CASE("where code cannot be changed, the front end is still recorded, with a warning") {
  const test::build_folder folder;
  folder.write("a.c", one_function);
  const test::outcome ended =
      folder.unharmed(test::preloading(folder, test::refuse_writable_code) + "$CC -O2 -c a.c && cksum a.o");
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "cannot change libLLVM's code") == 1);
  const phasetrace::profile all = folder.profile();
  CHECK(test::subject(all, "CodeGen Function", "f").count == 1);
  CHECK(test::subject(all, "InstCombinePass", "f").count > 0);
  CHECK(test::count_of(all, "CodeGenPasses") == 1);
  CHECK(test::count_of(all, "OptFunction") == 0);
}

TEST_CASE("imports are redirected also in a read-only table, and with -fno-plt") {
  const test::build_folder folder;
  folder.write(
      "opt.cpp",
      "namespace llvm { struct StringRef { const char* data; unsigned long size; };\n"
      "void timeTraceProfilerBegin(StringRef, StringRef); void timeTraceProfilerEnd();\n"
      "void timeTraceProfilerInitialize(unsigned, StringRef" +
          std::string{LLVM_MAJOR < 19 ? "" : ", bool = false"} +
          "); }\n"
          "int main(int count, char**) {\n"
          "  if (count > 1) llvm::timeTraceProfilerInitialize(0, {});\n"
          "  llvm::timeTraceProfilerBegin({\"fold\", 4}, {\"f\", 1}); llvm::timeTraceProfilerEnd();\n}\n");
  REQUIRE(folder.plain("$CC -fno-plt -Wl,-z,now,-z,relro opt.cpp '" LLVM_LIBRARY "' -o opt").status == 0);
  CHECK(folder.hooked(test::preloading(folder, test::refuse_writable_code) + "./opt").status == 0);
  CHECK(test::subject(folder.profile(), "fold", "f").count == 1);
}

TEST_CASE(
    "a clang that imports no profiler gets the plugin on its command line, after the user's own edits") {
  const test::build_folder folder;
  // It stands in for one that has LLVM linked in. It hands over to the real clang, without the hook.
  folder.write(
      "clang.c",
      "#include <stdlib.h>\n#include <unistd.h>\nint main(int count, char** words) {\n"
      "  unsetenv(\"PHASETRACE_HOOKS\"); words[0] = getenv(\"CC\"); return execvp(words[0], words);\n}\n");
  folder.write("a.c", "int f(void) { return VALUE; }\n");
  REQUIRE(folder.plain("$CC clang.c -Wl,--no-as-needed '" LLVM_LIBRARY "' -o clang").status == 0);
  const std::string script = "CCC_OVERRIDE_OPTIONS='# +-DVALUE=1' ./clang -O1 -Werror -c a.c && cksum a.o";
  const test::outcome ended = folder.unharmed(script);
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "only its optimiser was profiled");
  CHECK(test::subject(folder.profile(), "InstCombinePass", "f").count > 0);

  const test::outcome without_plugin = folder.hooked(script, folder.launcher_without_plugins());
  CHECK(without_plugin.out == ended.out);
  CHECK_CONTAINS(without_plugin.err, "clang was not profiled");
}

TEST_CASE("types whose names double at each step do not make a compile endless") {
  const test::build_folder folder;
  folder.write("a.cpp", "template <class, class> struct both {};\n"
                        "template <int N, class T> struct grow : grow<N - 1, both<T, T>> {};\n"
                        "template <class T> struct grow<0, T> {};\nint size = sizeof(grow<60, int>);\n");
  const test::outcome ended = folder.unharmed("ulimit -t 60; $CC -c a.cpp && cksum a.o");
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "a name of over 1 MB");
  CHECK(test::count_of(folder.profile(), "InstantiateClass") == 61);
}

TEST_CASE("nor does such a type if it is the only one that is instantiated") {
  const test::build_folder folder;
  std::string source = "template <class, class> struct both {};\nusing type0 = int;\n";
  for (int level = 1; level <= 60; ++level)
    source += "using type" + std::to_string(level) + " = both<type" + std::to_string(level - 1) + ", type" +
              std::to_string(level - 1) + ">;\n";
  folder.write("a.cpp", source + "int size = sizeof(type60);\n");
  const test::outcome ended = folder.unharmed("ulimit -t 60; ulimit -v 4000000; $CC -c a.cpp && cksum a.o");
  CHECK(ended.status == 0);
  CHECK(test::subject(folder.profile(), "InstantiateClass", "(not named)").count == 1);
}
