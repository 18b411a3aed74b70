// What the hook records in real clangs, lld, opt and llc.
#include "build_folder.hpp"

#include <set>

namespace {

/// Each header begins or ends inside one of the parser's scopes.
void write_crossing_headers(const test::build_folder& folder) {
  std::filesystem::create_directory(folder / "sub");
  folder.write("sub/twice.h", "#include \"../base.h\"\ntemplate <class T> T twice(T x) { return x + x; }\n");
  folder.write("base.h", "template <class T> struct box { T value; };\n");
  folder.write("members.def", "int member;\n");
  folder.write("end.h", "};\n");
  folder.write("main.cpp", "#include \"sub/twice.h\"\n"
                           "struct outer {\n#include \"members.def\"\n box<int> last;\n#include \"end.h\"\n"
                           "template <class T> constexpr int one(T) { return 1; }\n#include \"members.def\"\n"
                           "int sum(int n) { int s = one(n); while (n--) s += twice(s); return s; }\n");
}

/// The names of the phases that have a `Source` directly inside them.
void find_parents_of_headers(const phasetrace::tree_node& node, std::set<std::string_view>& parents) {
  for (const phasetrace::tree_node& child : node.children) {
    if (child.name == "Source")
      parents.insert(node.name);
    find_parents_of_headers(child, parents);
  }
}

/// Kills a compile once `where` shows `awaited`, and returns what `where` says afterwards.
std::string where_after_kill(const test::build_folder& folder, const std::string& options,
                             const std::string& awaited) {
  folder.hooked("$CC -std=c++17 -c " + options + " & for try in $(seq 600); do " +
                "\"$LAUNCHER\" where prof 2>&1 | grep -q '" + awaited +
                "' && break; sleep 0.05; done; kill -9 $!; wait");
  return test::phasetrace({"where", folder / "prof"}).out;
}

} // namespace

TEST_CASE("without the plugin, every count equals that of -ftime-trace at granularity 0") {
  const int version = EACH_LLVM_VERSION;
  CAPTURE(version);
  const test::build_folder folder{version};
  if (!folder.has("clang"))
    return;
  write_crossing_headers(folder);
  const std::string compile = "$CC -O2 -c main.cpp -include utility";
  REQUIRE(folder.plain(compile + " -ftime-trace -ftime-trace-granularity=0").status == 0);
  const test::outcome ended = folder.hooked(compile, folder.launcher_without_plugins());
  REQUIRE(ended.status == 0);
  CHECK(!test::contains(ended.err, "warning"));

  test::counts counts = test::counts_in_report(folder.report());
  for (const char* name :
       {"Source", "ParseClass", "InstantiateClass", "InstCombinePass", "Greedy Register Allocator"})
    CHECK(counts[name] > 0);
  CHECK(counts == test::counts_in_trace(folder / "main.json"));
  CHECK(folder.profile().dropped.empty());
}

TEST_CASE("headers nest in each other under their real paths, and the views of a build work") {
  const int version = EACH_LLVM_VERSION;
  CAPTURE(version);
  const test::build_folder folder{version};
  if (!folder.has("clang"))
    return;
  write_crossing_headers(folder);
  REQUIRE(folder.hooked("$CC -O2 -c ./sub/../main.cpp").status == 0);

  const phasetrace::profile all = folder.profile();
  std::set<std::string_view> parents;
  find_parents_of_headers(test::named(all.tree, "ExecuteCompiler"), parents);
  CHECK(parents == std::set<std::string_view>{"Frontend", "Source"});

  const test::json build = folder.report()["build"];
  const auto size_of = [&](const char* name) {
    return static_cast<std::int64_t>(std::filesystem::file_size(folder / name));
  };
  const auto header = [&](const char* name) { return build["headers"].with("name", folder.real_path(name)); };
  CHECK(build["headers"].items.size() == 4);
  CHECK(header("members.def")["count"].integer == 2);
  CHECK(header("members.def")["chains"].at(0)["through"].items.empty());
  CHECK(header("end.h")["chains"].at(0)["through"].items.empty());
  CHECK(header("base.h")["chains"].at(0)["through"].at(0).text == folder.real_path("sub/twice.h"));
  CHECK(header("sub/twice.h")["source_bytes"].integer == size_of("sub/twice.h") + size_of("base.h"));
  CHECK(build["files"].with("name", folder.real_path("main.cpp"))["source_bytes"].integer ==
        size_of("main.cpp") + size_of("sub/twice.h") + size_of("base.h") + size_of("end.h") +
            2 * size_of("members.def"));
  CHECK(build["templates"].with("name", "box<int>")["count"].integer == 1);
  CHECK(build["functions"].with("name", "sum(int)")["optimiser_ns"].integer > 0);
  CHECK(build["functions"].with("name", "sum(int)")["machine_code_ns"].integer > 0);
}

TEST_CASE("long names and symbols that differ only at their ends stay apart, and in their family") {
  const test::build_folder folder;
  std::string numbers;
  for (int number = 1000; number < 1900; ++number)
    numbers += std::to_string(number) + ',';
  folder.write("a.cpp", "template <int...> void run() {}\nvoid use() { run<" + numbers + "1>(); run<" +
                            numbers + "2>(); }\n");
  REQUIRE(folder.hooked("$CC -c a.cpp").status == 0);
  const test::json build = folder.report()["build"];
  CHECK(build["templates"].items.size() == 2);
  CHECK(build["template_families"].with("name", "run<$>")["count"].integer == 2);
  CHECK(build["function_families"].with("name", "run<$>")["members"].integer == 2);
}

TEST_CASE("after a kill, `where` names the instantiation or the constant expression") {
  const int version = EACH_LLVM_VERSION;
  CAPTURE(version);
  const test::build_folder folder{version};
  if (!folder.has("clang"))
    return;
  folder.write("tree.cpp", "template <int N, long Path> struct tree : tree<N - 1, 2 * Path>, "
                           "tree<N - 1, 2 * Path + 1> {};\n"
                           "template <long Path> struct tree<0, Path> {};\ntree<40, 1> root;\n");
  const std::string instantiating = "InstantiateClass on tree<40, 1";
  CHECK_CONTAINS(where_after_kill(folder, "tree.cpp", instantiating), instantiating);
  if (version == 14)
    return; // It has no scope for constant evaluation.
  folder.write("ways.cpp", "constexpr long ways(int n) { return n < 2 ? 1 : ways(n - 1) + ways(n - 2); }\n"
                           "constexpr long answer = ways(80);\n");
  const std::string evaluating = "EvaluateAsInitializer on answer";
  CHECK_CONTAINS(where_after_kill(folder, "-fconstexpr-steps=2000000000 ways.cpp", evaluating), evaluating);
}

TEST_CASE("lld links the same program with LTO, and ThinLTO's threads are filed under the link") {
  const int version = EACH_LLVM_VERSION;
  const std::string kind = GENERATE("full", "thin");
  CAPTURE(version, kind);
  const test::build_folder folder{version};
  if (!folder.has("clang") || !folder.has("ld.lld"))
    return;
  folder.write("a.c", "int b(int); int main(int count, char** words) { return b(count) - 1; }\n");
  folder.write("b.c", "__attribute__((noinline)) int b(int x) { return x * x; }\n");
  const std::string options = " -O2 -g -flto=" + kind;
  REQUIRE(folder.plain("$CC -c a.c b.c" + options).status == 0);
  CHECK(
      folder
          .unharmed("$CC a.o b.o -fuse-ld=lld -Wl,--thinlto-jobs=2" + options + " && ./a.out && cksum a.out")
          .status == 0);

  const phasetrace::profile all = folder.profile();
  CHECK(all.processes.size() == 1); // The driver compiled nothing.
  REQUIRE(all.tree.size() == 1);
  CHECK(all.tree[0].name == "ExecuteLinker");
  for (const char* function : {"main", "b"}) {
    CHECK(test::subject(all, "InstCombinePass", function).count > 0);
    CHECK(test::subject(all, "Machine Instruction Scheduler", function).count == 1);
  }
}

TEST_CASE("opt and llc write the same files, and each run is one phase on its input") {
  const int version = EACH_LLVM_VERSION;
  CAPTURE(version);
  const test::build_folder folder{version};
  if (!folder.has("opt") || !folder.has("llc"))
    return;
  folder.write("a.ll", "define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n ret i32 %y\n}\n");
  CHECK(folder.unharmed("$OPT -o b.bc -passes=instcombine a.ll && $LLC b.bc && cksum b.bc b.s").status == 0);

  const phasetrace::profile all = folder.profile();
  REQUIRE(all.tree.size() == 1);
  for (const char* input : {"a.ll", "b.bc"})
    CHECK(test::subject(all, "ExecuteCompiler", folder.real_path(input)).count == 1);
  CHECK(test::subject(all, "InstCombinePass", "f").count == 1);
  CHECK(test::subject(all, "Machine Instruction Scheduler", "f").count == 1);
  for (const phasetrace::process_info& process : all.processes)
    CHECK(process.open.empty());
}
