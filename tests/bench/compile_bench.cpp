// What the library adds to a user's build: the code of a site, and the hook's share of a stock clang. The
// time to compile a file is in compile_cost.sh.
#include "commands.hpp"

#ifndef LLVM_INCLUDE_DIR
#define LLVM_INCLUDE_DIR "."
#endif

namespace {

const std::string source_folder = SOURCE_DIR;

/// Leaves the object in `folder`, as file.o.
void compile(const test::temporary_folder& folder, const std::string& source) {
  test::write_file(folder / "file.cpp", source);
  bench::output_of({COMPILER, "-std=c++17", "-O2", "-I", source_folder + "/include", "-isystem",
                    LLVM_INCLUDE_DIR, "-c", folder / "file.cpp", "-o", folder / "file.o"});
}

struct code_size {
  /// Up to the function's return; and all of .text, which leaves out what the compiler has set aside as cold.
  double straight_bytes, bytes;
};

code_size size_of_sites(const std::string& header, const std::string& site, int count) {
  std::string source = "#include <" + header + ">\nvoid work();\nint sites() {\n";
  for (int i = 0; i < count; ++i)
    source += "{ " + site + "; work(); }\n";
  const test::temporary_folder folder;
  compile(folder, source + "return 0; }\n");
  const std::string code = bench::output_of(
                        {"objdump", "--disassemble=_Z5sitesv", "-j.text", folder / "file.o"}),
                    sections = bench::output_of({"size", "-A", folder / "file.o"});
  const std::size_t line_of_return = code.rfind('\n', code.find("\tret"));
  return {static_cast<double>(std::stoul(code.substr(line_of_return), nullptr, 16)),
          std::stod(sections.substr(sections.find(".text ") + 6))};
}

bool add_site(const std::string& name, const std::string& header, const std::string& site) {
  return bench::add_measurement("site/" + name, 1, [header, site](benchmark::UserCounters& counters) {
    constexpr int count = 100;
    const code_size with = size_of_sites(header, site, count), without = size_of_sites(header, "", count);
    counters["straight"] = (with.straight_bytes - without.straight_bytes) / count;
    counters["bytes"] = (with.bytes - without.bytes) / count;
  });
}

const bool added = add_site("phase", "phasetrace/phase.hpp", "PHASETRACE_PHASE(\"pass\")");

#ifdef CLANG

/// Under callgrind, clang is so slow that every phase is long enough for the timeline.
auto instructions_of_clang(const std::vector<std::string>& options, bool is_hooked) {
  return [options, is_hooked](benchmark::UserCounters& counters) {
    const test::temporary_folder folder;
    std::vector<std::string> command{"valgrind",
                                     "-q",
                                     "--tool=callgrind",
                                     "--callgrind-out-file=" + folder / "counts",
                                     CLANG,
                                     "-std=c++17",
                                     "-O2",
                                     "-c",
                                     source_folder + "/tests/bench/containers.cpp",
                                     "-o",
                                     folder / "file.o"};
    command.insert(command.end(), options.begin(), options.end());
    if (is_hooked)
      command.insert(command.begin(),
                     {bench::built("phasetrace"), "run", "-o", folder / "prof", "--hook", "llvm", "--"});
    bench::output_of(command);
    if (is_hooked && bench::output_of({bench::built("phasetrace"), "report", "--json", folder / "prof"})
                             .find("InstCombinePass") == std::string::npos)
      throw std::runtime_error{"the hook recorded no passes"};
    const std::string counts = test::read_file(folder / "counts");
    counters["M"] = std::stod(counts.substr(counts.find("\nsummary: ") + 10)) / 1e6;
  };
}

const bool added_llvm =
    add_site("LLVM", "llvm/Support/TimeProfiler.h", "llvm::TimeTraceScope scope{\"pass\"}") &&
    bench::add_measurement("clang/alone", 1, instructions_of_clang({}, false)) &&
    bench::add_measurement("clang/hook", 1, instructions_of_clang({}, true)) &&
    bench::add_measurement("clang/time trace", 1,
                           instructions_of_clang({"-ftime-trace", "-ftime-trace-granularity=0"}, false));

#endif

} // namespace
