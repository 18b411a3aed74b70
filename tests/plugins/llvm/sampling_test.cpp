// The sampler inside a stock clang, which has no frame pointers and is stripped.
#include "support/command.hpp"
#include "support/perf_events.hpp"
#include "support/profiles.hpp"

#include <phasetrace/analysis/symbols/demangle.hpp>

#include <cmath>
#include <map>
#include <sstream>

namespace {

using shares = std::map<std::string, double>;

/// From lines of a share, a mark and a symbol.
shares shares_in_perf_report(const std::string& report) {
  shares found;
  std::istringstream lines{report};
  for (std::string share, mark, symbol; lines >> share >> mark >> symbol; lines.ignore(1 << 20, '\n'))
    found[phasetrace::detail::demangled(symbol.substr(0, symbol.find('@')))] += std::stod(share);
  return found;
}

} // namespace

TEST_CASE("in a stock clang, stacks reach the root, and the hottest functions are those that perf finds") {
  const test::temporary_folder folder;
  const std::string clang = LLVM_BIN_DIR "/clang";
  // From bitcode to bitcode, nearly all of what perf sees is inside the phases.
  test::write_file(folder / "re.cpp",
                   "#include <regex>\ntemplate class std::basic_regex<char>;\n"
                   "bool match(const char* s) { return std::regex_search(s, std::regex{s}); }\n");
  REQUIRE(test::run({clang, "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", folder / "re.cpp",
                     "-o", folder / "re.bc"})
              .status == 0);
  const std::vector<std::string> perf{
      "perf", "record", "-q", "-N", "-F", "8000", "-e", "task-clock:u", "-o", folder / "perf.data", "--"};
  const bool has_perf = test::can_run_perf("comparing the hottest functions with perf's");
  std::vector<std::string> command{test::command,
                                   "run",
                                   "-o",
                                   folder / "prof",
                                   "--hook",
                                   "llvm",
                                   "--sample=all",
                                   "--",
                                   clang,
                                   "-O2",
                                   "-emit-llvm",
                                   "-c",
                                   folder / "re.bc",
                                   "-o",
                                   folder / "out.bc"};
  if (has_perf)
    command.insert(command.begin(), perf.begin(), perf.end());
  const test::outcome ended = test::run(command, {"PHASETRACE_SAMPLE_HZ=8000"});
  REQUIRE(ended.status == 0);
  CHECK_CONTAINS(ended.err, "hottest functions");

  const phasetrace::profile all = test::read(folder / "prof");
  const phasetrace::sampling_info& source = all.samples.sources.at(0);
  CHECK(std::string{source.trigger} ==
        (test::perf_event_works(test::perf_event::task_clock) ? "task-clock" : "timer"));
  CHECK(source.samples > 1000);
  CHECK(source.truncated * 100 <= source.samples);
  CHECK(source.lost == 0);
  CHECK(test::named(all.samples.functions, "main").total_samples > 0);
  if (!has_perf)
    return;

  shares ours;
  for (const phasetrace::function_row& row : all.samples.functions)
    if (test::contains(std::string{row.name}, "llvm::") && test::contains(std::string{row.module}, "libLLVM"))
      ours[std::string{row.name}] +=
          100.0 * static_cast<double>(row.self_samples) / static_cast<double>(source.samples);
  shares theirs = shares_in_perf_report(test::run({"perf", "report", "-q", "--stdio", "--no-demangle",
                                                   "--sort", "symbol", "-i", folder / "perf.data"})
                                            .out);
  int hot = 0;
  for (const auto& [name, share] : ours) {
    // Five standard errors of the difference, and a fifth for the time outside the phases.
    const double larger = std::max(share, theirs[name]);
    const double allowed = 5 * std::sqrt(200 * larger / static_cast<double>(source.samples)) + larger / 5;
    CAPTURE(name, share, theirs[name]);
    hot += larger > allowed ? 1 : 0;
    CHECK((larger < 0.5 || std::abs(share - theirs[name]) < allowed));
  }
  CHECK(hot >= 1); // Some are hot enough that missing them would fail.
}
