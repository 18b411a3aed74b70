// integrations/mlir.hpp, through the example that runs any pipeline.
#include "build_folder.hpp"

#include <sstream>

namespace {

bool has_mlir() {
#ifdef HAS_EXAMPLE_MLIR_PASSES
  return true;
#else
  test::note_skipped("MLIR's passes: its headers were not found (on Debian: libmlir-19-dev, llvm-19-dev)");
  return false;
#endif
}

constexpr std::int64_t callers = 20;

/// Each operation has a line. `nothing` has 2 operations, and each caller 4.
std::string mlir_module(const std::string& name) {
  std::string text = "module @" + name + " {\nfunc.func private @nothing() {\nreturn\n}\n";
  for (std::int64_t at = 0; at < callers; ++at)
    text += "func.func @" + name + std::to_string(at) +
            "() {\n%unused = func.constant @nothing : () -> ()\nfunc.call @nothing() : () -> ()\nreturn\n}\n";
  return text + "}\n";
}

std::int64_t operations_in(const std::string& text) {
  std::int64_t count = 0;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);)
    count += line.find_first_not_of(" }") != std::string::npos ? 1 : 0;
  return count;
}

test::outcome run_mlir(const test::build_folder& folder, const std::string& pipeline,
                       const std::string& options, const std::string& recording = "prof") {
  return folder.plain("PHASETRACE_DIR=" + recording + " '" BINARY_DIR "/bin/example-mlir_passes' a.mlir " +
                      "'--passes=builtin.module(" + pipeline + ")' " + options);
}

/// The words that follow `start`.
test::counts names_after(const std::string& start, const std::string& log) {
  test::counts found;
  for (std::size_t at = 0; (at = log.find(start, at)) != std::string::npos;) {
    at += start.size();
    ++found[log.substr(at, log.find_first_of(" \n", at) - at)];
  }
  return found;
}

} // namespace

TEST_CASE("MLIR's passes and analyses agree with its own logs, and their changes of size with its output") {
  if (!has_mlir())
    return;
  const bool has_threads = GENERATE(false, true);
  CAPTURE(has_threads);
  const test::build_folder folder;
  const std::string input = "module {\n" + mlir_module("a") + mlir_module("b") + mlir_module("c") + "}\n";
  folder.write("a.mlir", input);
  const test::outcome ended = run_mlir(folder, "builtin.module(func.func(cse,sccp),inline,symbol-dce),cse",
                                       std::string{"--mlir-print-ir-before-all --mlir-timing"} +
                                           (has_threads ? "" : " --mlir-disable-threading"));
  REQUIRE(ended.status == 0);
  const phasetrace::profile all = folder.profile();
  CHECK(all.dropped.empty());

  test::counts recorded = test::counts_in_report(folder.report());
  for (const char* name : {"compile", "parse", "Pipeline Collection"})
    CHECK(recorded.erase(name) == 1);
  const test::counts analyses = names_after("(A) ", ended.err);
  CHECK(analyses.size() == 2);
  for (const auto& [name, rows] : analyses)
    CHECK(recorded.erase("mlir::" + name) + recorded.erase(name) == 1);
  CHECK(recorded == names_after("IR Dump Before ", ended.err));

  REQUIRE(all.tree.size() == 1);
  const phasetrace::tree_node& modules = test::named(all.tree[0].children, "Pipeline Collection");
  const phasetrace::tree_node& functions = test::named(modules.children, "Pipeline Collection");
  CHECK(modules.children.size() == 3);
  CHECK(functions.count == 3);
  CHECK(functions.children.size() == 2);
  CHECK(test::named(functions.children, "SCCP").count == std::uint64_t{3 * (callers + 1)});
  CHECK(test::named(test::named(modules.children, "Inliner").children, "Canonicalizer").count ==
        static_cast<std::uint64_t>(recorded["Canonicalizer"]));
  CHECK((functions.adopted_ns > 0) == has_threads);

  CHECK(test::subject(all, "CSE", "b7").size_sum == 4);
  CHECK(test::subject(all, "SCCP", "b7").size_sum == 3);
  CHECK(test::subject(all, "Inliner", "b").size_sum == 1 + 2 + 3 * callers);
  CHECK(test::subject(all, "CSE", "builtin.module").size_sum == operations_in(ended.out));
  // The inliner removes each call, and then the function that nothing calls.
  CHECK(test::own_size_changes(all) == test::counts{{"CSE", -3 * callers}, {"Inliner", -3 * (callers + 2)}});
  CHECK(test::named(all.tree[0].metrics, "size_change").value.as_number().as_integer() ==
        operations_in(ended.out) - operations_in(input));
}

TEST_CASE("a pass of MLIR that fails is marked, and leaves no phase open") {
  if (!has_mlir())
    return;
  const test::build_folder folder;
  folder.write("a.mlir", mlir_module("a"));
  // A function has no table of symbols.
  const test::outcome ended =
      run_mlir(folder, "func.func(cse,symbol-dce,sccp)", GENERATE("", "--mlir-disable-threading"));
  CHECK(ended.status == 1);
  const phasetrace::profile all = folder.profile();
  const phasetrace::phase_row& failing = test::named(all.phases, "SymbolDCE");
  CHECK(test::named(failing.metrics, "failed").value.as_number().as_integer() ==
        static_cast<std::int64_t>(failing.count));
  for (const phasetrace::phase_row& phase : all.phases)
    for (const phasetrace::metric& each : phase.metrics)
      CHECK((each.name != "failed" || phase.name == "SymbolDCE"));
  CHECK(test::count_of(all, "SCCP") == 0);
  CHECK(all.processes.at(0).open.empty());
  CHECK(all.dropped.empty());
}

TEST_CASE("MLIR's output is the same whether or not anybody listens") {
  if (!has_mlir())
    return;
  const test::build_folder folder;
  folder.write("a.mlir", mlir_module("a"));
  const test::outcome unheard = run_mlir(folder, "func.func(cse),inline", "", "");
  CHECK(operations_in(unheard.out) == 1 + 2 * callers);
  CHECK(run_mlir(folder, "func.func(cse),inline", "").out == unheard.out);
}
