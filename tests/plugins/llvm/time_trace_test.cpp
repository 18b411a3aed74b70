// integrations/llvm_time_trace.hpp, in programs that have LLVM linked in each way.
#include "build_folder.hpp"

namespace {

const char* const shape_of_compile = "compile*1(Emit*1(OptFunction*1(Idle Pass*1)) Sema*1(new*1(Lookup*1)))";

std::string scopes_host(int version, const std::string& way) {
  return "'" BINARY_DIR "/bin/scopes-" + std::to_string(version) + '-' + way + "' ";
}

/// Runs the rest of a test for each host.
#define EACH_SCOPES_HOST scopes_host(GENERATE(PLUGIN_VERSIONS), GENERATE("shared", "static"))

test::outcome run_recorded(const test::build_folder& folder, const std::string& script) {
  test::outcome ended = folder.plain("PHASETRACE_DIR=prof " + script);
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  return ended;
}

/// Builds ./a.out, without the recorder.
void build_with_llvm(const test::build_folder& folder, const std::string& source,
                     const std::string& options) {
  folder.write("a.cpp", source);
  const test::outcome built =
      folder.plain("$CC --driver-mode=g++ -std=c++17 -fno-rtti '-I" SOURCE_DIR
                   "/include' -isystem '" LAST_LLVM_INCLUDE_DIR "' a.cpp '" LAST_LLVM_LIBRARY "' " +
                   options);
  INFO(built.err);
  REQUIRE(built.status == 0);
}

const char* const with_runtime = "\"$LAUNCHER\" run -o prof --hook runtime -- ";

} // namespace

TEST_CASE("a program's scopes, and those inside LLVM, nest with its phases") {
  const std::string host = EACH_SCOPES_HOST;
  CAPTURE(host);
  const test::build_folder folder;
  CHECK(run_recorded(folder, host + "compile").err.empty());
  const phasetrace::profile all = folder.profile();
  CHECK(test::shape(all.tree) == shape_of_compile);
  CHECK(test::subject(all, "Lookup", "f").count == 1);
  CHECK(test::subject(all, "Emit", "g").count == 1);
  CHECK(test::subject(all, "Idle Pass", "f").count == 1);
  CHECK(all.dropped.empty());

  const test::outcome unheard = folder.plain(host + "ask compile write");
  CHECK(unheard.status == 0);
  CHECK(unheard.out + unheard.err == "off\n");
}

TEST_CASE("the program's own trace stays complete, and is not added to its recording") {
  const std::string host = EACH_SCOPES_HOST;
  CAPTURE(host);
  const test::build_folder folder;
  CHECK(run_recorded(folder, host + "initialize compile threads write compile && mv trace.json prof")
            .err.empty());
  CHECK(test::counts_in_trace(folder / "prof/trace.json") ==
        test::counts{
            {"Sema", 1}, {"Lookup", 1}, {"Emit", 1}, {"OptFunction", 1}, {"Idle Pass", 1}, {"Job", 100}});
  CHECK(test::shape(folder.profile().tree) ==
        "compile*2(Emit*2(OptFunction*2(Idle Pass*2)) Sema*2(new*2(Lookup*2))) pool*1(Job*400)");

  const test::outcome both = test::phasetrace({"report", folder / "prof", "--json"});
  CHECK_CONTAINS(both.err, "trace.json is left out");
  CHECK(test::counts_in_report(test::json::parse(both.out))["Sema"] == 2);
  CHECK(test::counts_in_report(test::json_from("report", folder / "prof/trace.json"))["Sema"] == 1);

  REQUIRE(folder.plain(host + "initialize compile write && mv trace.json prof").status == 0);
  CHECK(test::counts_in_report(folder.report())["Sema"] == 3); // Now the trace is of another process.
}

TEST_CASE("a program that writes a trace because the profiler seems to be on is told why there is none") {
  const std::string host = EACH_SCOPES_HOST;
  CAPTURE(host);
  const test::build_folder folder;
  CHECK(test::occurrences(run_recorded(folder, host + "compile write").err, "LLVM wrote no time trace") == 1);
  CHECK(!std::filesystem::exists(folder / "trace.json"));
}

TEST_CASE("scopes that nest past every limit leave the others in place") {
  const test::build_folder folder;
  run_recorded(folder, scopes_host(GENERATE(PLUGIN_VERSIONS), "static") + "deep compile");
  const phasetrace::profile all = folder.profile();
  CHECK(test::named(test::named(all.tree, "Outer").children, "After").count == 1);
  CHECK(test::named(all.tree, "compile").count == 1);
  CHECK(all.dropped.count("depth_limit") == 1);
}

TEST_CASE("an asynchronous scope may end inside a later scope") {
  const int version = GENERATE(PLUGIN_VERSIONS);
  const test::build_folder folder;
  run_recorded(folder, scopes_host(version, "static") + GENERATE("overlap", "initialize overlap write"));
  if (version < 19)
    return;
  const phasetrace::profile all = folder.profile();
  CHECK(test::shape(all.tree) == "Class*1(Member*1)");
  CHECK(test::subject(all, "Header", "a.h").count == 1);
  CHECK(test::subject(all, "Member", "box").count == 1);
}

TEST_CASE("under the llvm hook each scope counts once, whether or not the hook knows the program") {
  const std::string host = EACH_SCOPES_HOST, name = GENERATE("opt", "own");
  CAPTURE(host, name);
  const test::build_folder folder;
  REQUIRE(folder.hooked("cp " + host + name + " && ./" + name + " initialize compile write").status == 0);
  CHECK_CONTAINS(test::shape(folder.profile().tree), shape_of_compile);
  CHECK(test::counts_in_trace(folder / "trace.json").size() == 5);
}

TEST_CASE("where code cannot be changed, the program runs as before, and its recording says what it lacks") {
  const test::build_folder folder;
  const std::string host = scopes_host(LLVM_MAJOR, "static");
  const test::outcome ended = folder.plain(test::preloading(folder, test::refuse_writable_code) +
                                           "PHASETRACE_DIR=prof " + host + "initialize compile write");
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "scopes are not recorded");
  CHECK(test::shape(folder.profile().tree) == "compile*1(new*1)");
  CHECK_CONTAINS(folder.profile().notes.at(0), "scopes are not recorded");
  CHECK(test::counts_in_trace(folder / "trace.json").size() == 5);
}

TEST_CASE("with PHASETRACE_DISABLE, the header leaves LLVM's profiler off") {
  const test::build_folder folder;
  build_with_llvm(folder,
                  "#include <phasetrace/integrations/llvm_time_trace.hpp>\n"
                  "int main() { return llvm::timeTraceProfilerEnabled(); }\n",
                  "-DPHASETRACE_DISABLE");
  CHECK(folder
            .plain("ln -s '" BINARY_DIR "/lib/phasetrace/phasetrace-runtime.so' runtime.so && "
                   "PHASETRACE_DIR=prof LD_PRELOAD=./runtime.so ./a.out")
            .status == 0);
  CHECK(folder.profile().processes.size() == 1);
}

TEST_CASE("a program with scopes runs under ThreadSanitizer") {
  const test::build_folder folder;
  if (folder.plain("echo 'int main() {}' | $CC -fsanitize=thread -xc - && ./a.out").status != 0)
    return test::note_skipped("scopes under ThreadSanitizer: it does not work (on Debian: libclang-rt-dev)");
  build_with_llvm(folder, test::read_file(SOURCE_DIR "/examples/llvm_time_trace.cpp"), "-fsanitize=thread");
  REQUIRE(folder.plain(with_runtime + std::string{"./a.out"}).status == 0);
  CHECK(test::count_of(folder.profile(), "CheckFunction") == 2);
}

TEST_CASE("a pass that has both a scope and callbacks is one phase, also without position-independent code") {
  const test::build_folder folder;
  // From LLVM 16, the scope comes before our callback or after, as the argument says.
  build_with_llvm(folder, R"(
#include <phasetrace/integrations/llvm.hpp>
#include <phasetrace/integrations/llvm_time_trace.hpp>
#include <llvm/IR/Instructions.h>
#include <llvm/Passes/StandardInstrumentations.h>
using namespace llvm;
struct grow : PassInfoMixin<grow> {
  PreservedAnalyses run(Function& function, FunctionAnalysisManager&) {
    TimeTraceScope scope{"Inside"};
    new UnreachableInst{function.getContext(), BasicBlock::Create(function.getContext(), "", &function)};
    return PreservedAnalyses::none();
  }
};
int main(int count, char**) {
  LLVMContext context;
  Module module{"m", context};
  auto* function = Function::Create(FunctionType::get(Type::getVoidTy(context), false), Function::ExternalLinkage, "f", module);
  PassInstrumentationCallbacks callbacks;
  if (count == 1) phasetrace::instrument_llvm_passes(callbacks);
#if LLVM_VERSION_MAJOR >= 16
  TimeProfilingPassesHandler scopes;
  scopes.registerCallbacks(callbacks);
#endif
  if (count != 1) phasetrace::instrument_llvm_passes(callbacks);
  FunctionAnalysisManager analyses;
  analyses.registerPass([&] { return PassInstrumentationAnalysis{&callbacks}; });
  FunctionPassManager passes;
  passes.addPass(grow{});
  passes.addPass(grow{});
  passes.run(*function, analyses);
})",
                  "-fno-pic -no-pie");
  for (const char* script : {"./a.out", "./a.out scope-first"}) {
    CAPTURE(script);
    REQUIRE(folder.plain(std::string{"rm -rf prof; "} + with_runtime + script).status == 0);
    const phasetrace::profile all = folder.profile();
    CHECK(test::shape(all.tree) == "grow*2(Inside*2)");
    CHECK(test::subject(all, "grow", "f").size_sum == 0 + 1);
    CHECK(test::own_size_changes(all) == test::counts{{"grow", 2}});
  }
}

TEST_CASE("the example of time-trace scopes records both kinds") {
#ifdef HAS_EXAMPLE_LLVM_TIME_TRACE
  const test::build_folder folder;
  run_recorded(folder, "'" BINARY_DIR "/bin/example-llvm_time_trace'");
  CHECK(test::shape(folder.profile().tree) == "compile*1(CheckFunction*2(infer types*2))");
#else
  test::note_skipped("the example of time-trace scopes: the examples are not built");
#endif
}
