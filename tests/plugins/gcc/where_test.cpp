// The phases that are open when GCC hangs, is killed or gives up.
#include "gcc_folder.hpp"

#include <chrono>
#include <csignal>
#include <thread>

namespace {

using test::gcc_folder;

/// Waits until the compiler is in the given phase, and kills it. Returns where it died.
std::string killed_in(const gcc_folder& folder, const std::string& script, const std::string& phase) {
  // The limit ends the compiler if this test fails.
  test::child build{folder.hooked_command("ulimit -t 20; " + script)};
  for (int tries = 0; tries < 3000; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    phasetrace::profile live;
    try {
      live = folder.recorded();
    } catch (const std::exception&) {
      continue; // It has not started yet.
    }
    if (!live.processes.empty() && test::contains(test::open_phases(live.processes[0]), phase)) {
      CHECK(live.processes[0].state == phasetrace::process_state::running);
      kill(static_cast<pid_t>(live.processes[0].pid), SIGKILL);
      break;
    }
  }
  CHECK_CONTAINS(build.finish().err, "Killed signal");
  const phasetrace::profile all = folder.recorded();
  CHECK(all.processes.at(0).state == phasetrace::process_state::died);
  return test::open_phases(all.processes.at(0));
}

std::string parsing(const std::string& source) {
  return "ExecuteCompiler:" + source + " > Frontend:" + source + " > ParseFile:" + source;
}

const char* const endless_function = R"(
constexpr long spin(long n) {
  long sum = 0;
  for (long i = 0; i < n; ++i) for (long j = 0; j < n; ++j) sum += i ^ j;
  return sum;
})";
const char* const without_limit = "$CXX -std=c++17 -nostdinc -fconstexpr-ops-limit=1000000000000 -c a.cpp";

} // namespace

TEST_CASE("a constant that never ends is named, live and after a kill") {
  const gcc_folder folder;
  folder.write("spin.h", endless_function);
  folder.write("a.cpp", "#include \"spin.h\"\nnamespace n { constexpr long table = spin(200000); }\n");
  CHECK(killed_in(folder, without_limit, "n::table") ==
        parsing(folder.real("a.cpp")) + " > EvaluateInitializer:n::table");
}

TEST_CASE("a hang that has no phase of its own is in the right header") {
  const gcc_folder folder;
  folder.write("spin.h", endless_function);
  folder.write("guilty.h", "using bytes = char[spin(200000)];\n");
  folder.write("a.cpp", "#include \"spin.h\"\n#include \"guilty.h\"\n#include \"later.h\"\n");
  folder.write("later.h", "int later;\n");
  // The header is also open while it is read, so waiting for its phase could end too early.
  CHECK(folder.hooked("ulimit -t 1; " + std::string{without_limit}).status != 0);
  CHECK(test::open_phases(folder.recorded().processes.at(0)) ==
        parsing(folder.real("a.cpp")) + " > Source:" + folder.real("guilty.h"));
}

TEST_CASE("templates that multiply are named") {
  const gcc_folder folder;
  folder.write("a.cpp", R"(
template <class, class> struct pair {};
template <int N, class T> struct tree : tree<N - 1, pair<T, int>>, tree<N - 1, pair<T, char>> {};
template <class T> struct tree<0, T> {};
long size() { return sizeof(tree<30, void>); })");
  CHECK_CONTAINS(killed_in(folder, "$CXX -c a.cpp", "tree<28, "),
                 parsing(folder.real("a.cpp")) +
                     " > ParseFunctionDefinition:size > InstantiateClass:tree<30, void> > "
                     "InstantiateClass:tree<29, pair<void, int>> > ");
}

TEST_CASE("a kill in a pass names the pass and its function") {
  const gcc_folder folder;
  folder.build_plugin(
      "PLUGIN_PASS_EXECUTION",
      "static int seen; if (strcmp(((const char**)data)[2], \"ira\") == 0 && ++seen == 2) raise(SIGKILL);");
  folder.write("a.cpp", "void first() {}\nvoid second(int) {}\nvoid third() {}\n");
  CHECK(folder.hooked("$CXX -c a.cpp -fplugin=./plugin.so").status != 0);
  CHECK_CONTAINS(test::phasetrace({"where", folder / "prof"}).out, "in ira on second(int)");
}

TEST_CASE("a fatal error leaves its header open") {
  const gcc_folder folder;
  folder.write("a.h", "#include \"missing.h\"\n");
  folder.write("a.c", "#include \"a.h\"\n");
  CHECK(folder.hooked("$CC -c a.c").status == 1);
  CHECK(test::open_phases(folder.recorded().processes.at(0)) ==
        parsing(folder.real("a.c")) + " > Source:" + folder.real("a.h"));
}
