// The pass plugin, on real clangs.
#include "build_folder.hpp"

#include "support/devtools.hpp"

#include <sstream>

namespace {

test::counts counts_in_pass_log(const std::string& log) {
  test::counts counts;
  std::istringstream lines{log};
  for (std::string line; std::getline(lines, line);)
    for (const std::string start : {"Running pass: ", "Running analysis: "})
      if (const std::size_t at = line.find(start); at != std::string::npos)
        ++counts[line.substr(at + start.size(), line.find(" on ") - at - start.size())];
  return counts;
}

/// Of the phases inside these, however deep.
void add_counts(const std::vector<phasetrace::tree_node>& nodes, test::counts& counts) {
  for (const phasetrace::tree_node& node : nodes) {
    counts[std::string{node.name}] += static_cast<std::int64_t>(node.count);
    add_counts(node.children, counts);
  }
}

/// In LLVM's assembly, only an instruction starts with two spaces and then something other than a bracket.
std::int64_t instructions_in(const std::string& path) {
  std::int64_t count = 0;
  std::istringstream lines{test::read_file(path)};
  for (std::string line; std::getline(lines, line);)
    count += line.find_first_not_of(" ]") == 2 ? 1 : 0;
  return count;
}

/// Optimises a.cpp with `opt`, and checks the passes' own changes of size against its input and its output.
test::counts checked_size_changes(const test::build_folder& folder, const std::string& pipeline) {
  REQUIRE(folder.plain("$CC -O2 -Xclang -disable-llvm-passes -S -emit-llvm a.cpp").status == 0);
  REQUIRE(folder.hooked("$OPT -S a.ll -o b.ll '-passes=" + pipeline + "'").status == 0);
  const test::counts changes = test::own_size_changes(folder.profile());
  std::int64_t sum = 0;
  for (const auto& [pass, change] : changes)
    sum += change;
  CHECK(sum == instructions_in(folder / "b.ll") - instructions_in(folder / "a.ll"));
  return changes;
}

const char* const sum_in_c = "int f(int* p, int n) { int s = 0; while (n--) s += p[n]; return s; }\n";

} // namespace

TEST_CASE(
    "with the plugin, the optimiser's passes agree with clang's own log, and the profile with DevTools") {
  const int version = GENERATE(PLUGIN_VERSIONS);
  CAPTURE(version);
  const test::build_folder folder{version};
  folder.write("v.cpp",
               "#include <vector>\nvoid fill(std::vector<int>& v, int n) { while (n--) v.push_back(n); }\n");
  const test::outcome logged = folder.plain("$CC -O2 -c v.cpp -Xclang -fdebug-pass-manager");
  REQUIRE(logged.status == 0);
  REQUIRE(folder.hooked("$CC -O2 -c v.cpp").status == 0);

  const phasetrace::profile all = folder.profile();
  const phasetrace::tree_node& back_end =
      test::named(test::named(all.tree, "ExecuteCompiler").children, "Backend");
  test::counts counts;
  add_counts(test::named(back_end.children, "Optimizer").children, counts);
  CHECK(counts.erase("PassManager<Function>") == 1);
  CHECK(counts.size() > 50);
  CHECK(counts == counts_in_pass_log(logged.out + logged.err));

  std::int64_t roots = 0;
  for (const phasetrace::tree_node& root : all.tree)
    roots += root.total_ns;
  CHECK(test::sum_of_self_times(all) == roots);
  CHECK(all.dropped.empty());
  CHECK(all.notes.empty());
  CHECK(test::subject(all, "InstCombinePass", "fill(std::vector<int, std::allocator<int> >&, int)").size_sum >
        0);

  if (version != LLVM_MAJOR)
    return;
  REQUIRE(test::phasetrace({"export", "--format", "chrome", "-o", folder / "trace.json", folder / "prof"})
              .status == 0);
  if (const auto seen = test::read_with_devtools(folder / "trace.json"))
    test::check_same_phases(*seen, all, true);
}

TEST_CASE("a function's size is its instruction count when the pass begins") {
  const test::build_folder folder;
  folder.write("a.ll", "define i32 @f(i32 %x) {\n %p = alloca i32\n store i32 %x, i32* %p\n %v "
                       "= load i32, i32* %p\n ret i32 %v\n}\n");
  REQUIRE(folder.hooked(GENERATE("$CC -O2 -w -c a.ll", "$OPT -O2 a.ll -o a.bc")).status == 0);
  const phasetrace::profile all = folder.profile();
  CHECK(test::subject(all, "LowerExpectIntrinsicPass", "f").size_sum == 4);
  CHECK(test::subject(all, "ForceFunctionAttrsPass", "a.ll").size_sum == 4);
  CHECK(test::subject(all, "GVNPass", "f").size_sum == 1);
}

TEST_CASE("the passes' own changes of size add up to the module's") {
  const int version = GENERATE(PLUGIN_VERSIONS);
  CAPTURE(version);
  const test::build_folder folder{version};
  folder.write("a.cpp",
               "#include <vector>\nvoid fill(std::vector<int>& v, int n) { while (n--) v.push_back(n); }\n"
               "__attribute__((noinline)) static int add(const int* p) { return p[0] + p[1]; }\n"
               "int sum(int* p) { int s = 0; for (int i = 0; i < 8; ++i) s += add(p + i); return s; }\n");
  test::counts changes = checked_size_changes(folder, "default<O3>");
  CHECK(changes["SROAPass"] < 0);
  CHECK(changes["InlinerPass"] != 0);
  CHECK(changes["LoopFullUnrollPass"] > 0);
  checked_size_changes(folder, "cgscc(inline,argpromotion)");
}

TEST_CASE(
    "in a function with very many loops, the adaptor takes the changes that were not counted one by one") {
  const int version = GENERATE(PLUGIN_VERSIONS);
  CAPTURE(version);
  const test::build_folder folder{version};
  for (const int loops : {10, 200}) {
    std::string source = "void g(int);\nvoid f() {\n";
    for (int loop = 0; loop < loops; ++loop)
      source += "for (int i = 0; i < 8; ++i) g(i);\n";
    folder.write("a.cpp", source + "}\n");
    test::counts changes = checked_size_changes(folder, "function(sroa,loop(loop-unroll-full))");
    CHECK(changes["LoopFullUnrollPass"] > 0);
    CHECK((changes["FunctionToLoopPassAdaptor"] != 0) == (loops == 200));
  }
}

TEST_CASE(
    "with -fpass-plugin alone it records the optimiser, and trips none of the assertions in LLVM's headers") {
  const test::build_folder folder;
  folder.write("a.c", sum_in_c);
  const test::outcome ended =
      folder.plain("PHASETRACE_DIR=prof PHASETRACE_INSTRUMENT=mem-spaces $CC -O2 -c a.c "
                   "'-fpass-plugin=" ASSERTING_PLUGIN "'");
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  const phasetrace::profile all = folder.profile();
  CHECK(test::subject(all, "LICMPass", "f").count > 0);
  CHECK(test::count_of(all, "PassManager<Function>") == 0);
  CHECK_CONTAINS(all.notes.at(0), "machine code generation are not covered");
}

TEST_CASE("a build that names the plugin itself has each pass once under the hook") {
  const test::build_folder folder;
  folder.write("a.c", sum_in_c);
  REQUIRE(folder.hooked("$CC -O2 -c a.c").status == 0);
  const test::counts once = test::counts_in_report(folder.report());
  REQUIRE(folder
              .hooked("$CC -O2 -c a.c '-fpass-plugin=" BINARY_DIR "/lib/phasetrace/phasetrace-llvm-" +
                      std::to_string(LLVM_MAJOR) + ".so'")
              .status == 0);
  CHECK(test::counts_in_report(folder.report()) == once);
}
