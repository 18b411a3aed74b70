// Under the hook, GCC writes the same files and messages, and ends with the same status.
#include "gcc_folder.hpp"

namespace {

using test::gcc_folder, test::outcome;

const char* const small_program = R"(
#include <new>
#include <initializer_list>
template <class T> struct total {
  T value{};
  constexpr total(std::initializer_list<T> all) { for (T each : all) value += each; }
  virtual T get() const { return [this] { return value; }(); }
};
static int unused(int) { return total<char>{1}.get(); }
int main(int count, char**) { return total<int>{count, -1}.get() + int(total<long>{0}.value); }
)";

/// Runs the script without the hook and then with it, and returns the second outcome. The script's own stderr
/// goes to stdout, since the launcher adds its summary to stderr.
outcome check_unchanged(const gcc_folder& folder, const std::string& script) {
  CAPTURE(script);
  const outcome before = folder.plain("exec 2>&1; " + script);
  outcome after = folder.hooked("exec 2>&1; " + script);
  CHECK(after.out == before.out);
  CHECK(after.status == before.status);
  return after;
}

/// Also checks that the script succeeds, with the hook at work in so many processes.
void check_unchanged_in(std::size_t processes, const gcc_folder& folder, const std::string& script) {
  const outcome ended = check_unchanged(folder, script);
  INFO(ended.out << ended.err);
  CHECK(ended.status == 0);
  CHECK(folder.recorded().processes.size() == processes);
}

} // namespace

TEST_CASE("objects and warnings are the same") {
  // The last makes GCC collect its garbage at nearly every chance.
  const std::string options =
      GENERATE("-O0", "-O2 -g3 -frecord-gcc-switches", "-O2 -g -flto -ffat-lto-objects -frandom-seed=1",
               "-O1 -g -save-temps", "-O1 -pipe --param ggc-min-expand=1 --param ggc-min-heapsize=0");
  const gcc_folder folder;
  folder.write("a file.cpp", small_program);
  folder.write("options", "-Wall -c 'a file.cpp' -o a.o " + options);
  check_unchanged_in(test::contains(options, "-save-temps") ? 2 : 1, folder, "$CXX @options && cksum a.o");
  CHECK(test::subject(folder.recorded(), "InstantiateClass", "total<long int>").count == 1);
}

TEST_CASE("C, standard input, dependency files and questions about the compiler work as before") {
  const gcc_folder folder;
  folder.write(
      "a.c", "#include <stdio.h>\nint f(int x) { int g(void) { return x; } return printf(\"%d\", g()); }\n");
  check_unchanged_in(
      5, folder,
      "$CC -O2 -g -MD -c a.c && cksum a.o a.d && $CC -S -o - - <a.c && $CC -E a.c | cksum && "
      "$CC -v -fsyntax-only a.c 2>&1 | grep -v -e ' -' -e GGC && $CC -Q --help=params | cksum");
}

TEST_CASE("a program that is linked with LTO is the same") {
  const gcc_folder folder;
  folder.write("a.cpp", small_program);
  check_unchanged_in(3, folder, "$CXX -O2 -g -flto -frandom-seed=1 a.cpp -o app && ./app && cksum app");
}

TEST_CASE("errors are the same, and leave no phase open") {
  const gcc_folder folder;
  folder.write("a.h", "int unfinished(void) {\n");
  folder.write("a.c",
               "int (*no_function) { }\nint f(void) { return missing; }\n#include \"a.h\"\nreturn 1;\n");
  folder.write("a.cpp", "template <class T> struct a { typename T::type x; int f() { return T::y; } };\n"
                        "template <int N> struct deep : deep<N - 1> {};\ntemplate <> struct deep<0>;\n"
                        "int g() { return a<int>{}.f() + sizeof(deep<3>); }\nstatic_assert(g(), \"\");\n"
                        "#include \"a.h\"\n");
  CHECK(check_unchanged(folder, "$CC -c a.c; echo $?; $CXX -c a.cpp").status == 1);
  const phasetrace::profile all = folder.recorded();
  CHECK(all.dropped.empty());
  REQUIRE(all.processes.size() == 2);
  for (const phasetrace::process_info& process : all.processes)
    CHECK_EMPTY(test::open_phases(process));
  CHECK(check_unchanged(folder, "$($CC -print-prog-name=cc1) -quiet missing.c").status == 1);
}

TEST_CASE("an internal error does not blame a plugin") {
  const gcc_folder folder;
  // GCC's handler of this signal reports an internal error. The shell sends it while GCC waits for its input.
  const outcome ended = folder.hooked("mkfifo input; $($CC -print-prog-name=cc1) -quiet input -o a.s 2>&1 & "
                                      "exec 3>input; kill -SEGV $!; wait $!");
  CHECK(ended.status == 4);
  CHECK_CONTAINS(ended.out, "internal compiler error");
  CHECK_FALSE(test::contains(ended.out, "plugins"));
}

TEST_CASE("the user's own plugin gets its events, and -ftime-report has no row for plugins without one") {
  const gcc_folder folder;
  folder.build_plugin("PLUGIN_INCLUDE_FILE", "puts(data);");
  folder.write("a.cpp", small_program);
  CHECK_CONTAINS(check_unchanged(folder, "$CXX -g -fplugin=./plugin.so -c a.cpp && cksum a.o").out,
                 "initializer_list");
  CHECK(test::count_of(folder.recorded(), "final") > 0);

  const std::string report = folder.hooked("$CXX -O2 -c a.cpp -ftime-report 2>&1").out;
  CHECK_CONTAINS(report, "TOTAL");
  CHECK_FALSE(test::contains(report, "plugin"));
}

TEST_CASE("a precompiled header can be made with the hook or without, and used either way") {
  const gcc_folder folder;
  folder.write("all.h", "#include <initializer_list>\ntemplate <class T> T twice(T x) { return x + x; }\n");
  folder.write("later.h", "inline int later() { return twice(1); }\n");
  folder.write("a.cpp", "#include \"all.h\"\n#include \"later.h\"\nint f() { return later(); }\n");
  const std::string make = "$CXX -g -xc++-header all.h",
                    use = "$CXX -g -H -Winvalid-pch -c a.cpp && cksum a.o";
  REQUIRE(folder.plain(make).status == 0);
  const std::string first = check_unchanged(folder, use).out;
  CHECK_CONTAINS(first, "! all.h.gch");
  const phasetrace::profile all = folder.recorded();
  CHECK(test::subject(all, "ReadPrecompiledHeader", "all.h.gch").count == 1);
  CHECK(test::subject(all, "Source", folder.real("later.h")).total_ns >=
        test::subject(all, "ParseFunctionDefinition", "later").total_ns);

  CHECK(test::count_of(folder.profile_of(make), "WritePrecompiledHeader") == 1);
  CHECK(check_unchanged(folder, use).out == first);
}

TEST_CASE("what ccache stored without the hook is a hit with it, and the other way round") {
  if (!test::has_program("ccache")) {
    test::note_skipped("ccache is not installed");
    return;
  }
  const gcc_folder folder;
  folder.write("a.cpp", "int f() { return 1; }\n");
  // Ccache does not trust a file that has just changed.
  const std::string start =
      "touch -d yesterday a.cpp; export CCACHE_DIR=\"$PWD/cache\"; ccache $CXX -c a.cpp ";
  REQUIRE(folder.plain(start + "-O1").status == 0);
  const phasetrace::profile all = folder.profile_of(start + "-O1 && " + start + "-O2");
  CHECK(test::count_of(all, "Backend") == 1);
  const std::string counts = folder.plain(start + "-O2 && ccache --print-stats").out;
  CHECK_CONTAINS(counts, "cache_miss\t2\n");
  CHECK_CONTAINS(counts, "direct_cache_hit\t2\n");
}

TEST_CASE("another GCC runs untouched, with one warning") {
  const gcc_folder folder;
  folder.write("a.c", "int f(void) { return 1; }\n");
  REQUIRE(folder.plain("mkdir other && cp \"$($CC -print-prog-name=cc1)\" other && cp /bin/true other/lto1")
              .status == 0);
  // The copy claims to be configured otherwise, as a cross compiler is. The stand-in for lto1 exports
  // nothing.
  std::string program = test::read_file(folder / "other/cc1");
  for (std::size_t at = 0; (at = program.find("/configure ", at)) != std::string::npos; ++at)
    program[at + 1] = 'C';
  folder.write("other/cc1", program);
  const outcome ended =
      check_unchanged(folder, "$CC -Bother -g -c a.c && $CC -Bother -E a.c && other/lto1 && cksum a.o");
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "the GCC in " + folder.real("other") + " was not profiled");
  CHECK(test::occurrences(ended.err, "was not profiled") == 1);
}

TEST_CASE("where code may not be changed, GCC runs untouched, with one warning") {
  const gcc_folder folder;
  folder.write("a.c", "int f(void) { return 1; }\n");
  folder.write("policy.c", "#include <sys/mman.h>\n#include <sys/syscall.h>\nlong syscall(long, ...);\n"
                           "int mprotect(void* start, size_t size, int wanted) {\n"
                           "  return (wanted & PROT_WRITE) && (wanted & PROT_EXEC) ? -1\n"
                           "       : syscall(SYS_mprotect, start, size, wanted); }\n");
  REQUIRE(folder.plain("$CC -shared -fPIC policy.c -o policy.so").status == 0);
  const outcome ended = check_unchanged(
      folder, "export LD_PRELOAD=$LD_PRELOAD:./policy.so; $CC -c a.c && $CXX -c a.c && cksum a.o");
  CHECK(ended.status == 0);
  CHECK(test::occurrences(ended.err, "GCC was not profiled: the system does not let") == 1);
}
