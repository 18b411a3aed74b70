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
