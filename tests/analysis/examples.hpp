// The profiles that the tests of views and formats look at.
#pragma once

#include "runtime/recorder/fixture.hpp"

#include <phasetrace/events.hpp>

namespace test {

inline void inline_into(const char* function, int size, std::uint64_t ns, int inlined) {
  fake_clock::pass(1);
  pt::phase guard{"inline", pt::subject{function, size}};
  guard.add("ir/inlined", inlined);
  guard.add_own("arena_bytes", inlined << 20);
  guard.set("mode", function);
  fake_clock::pass(ns);
}

/// 2 ms in no phase, and then 10 ms: compile 1, parse 2, optimise 1, and inline 2 on foo and 4 on bar.
inline void compile() {
  fake_clock::pass(2'000'000);
  PHASETRACE_PHASE("compile", "a.c");
  timed("parse", 2'000'000);
  fake_clock::pass(1);
  {
    PHASETRACE_PHASE("optimise");
    inline_into("foo", 10, 2'000'000, 3);
    inline_into("bar", 30, 4'000'000, 1);
    fake_clock::pass(999'998);
  }
  fake_clock::pass(999'998);
}

inline pt::profile compiled(const temporary_folder& folder) { return record(recording_to(folder), compile); }

/// Under compile;parse, `run` calls `lex<char>`, into which `peek` was inlined. Each sample is 0.1 ms.
inline pt::profile with_samples(pt::profile all) {
  pt::sample_profile& samples = all.samples;
  samples.sources = {{"20260101-42-box", "ada", "task-clock", 10'000, 20, 2'500'000, 2, 1}};
  samples.frames = {{"compile", true, false, {}, {}, 0},
                    {"parse", true, false, {}, {}, 0},
                    {"run", false, false, "/bin/cc", "/src/main.cpp", 7},
                    {"lex<char>(int)", false, false, "/lib/lex.so", "/src/lex.cpp", 20},
                    {"peek", false, true, "/lib/lex.so", "/src/lex.hpp", 3},
                    {"run", false, false, "/bin/cc", "/src/main.cpp", 9}};
  samples.nodes = {{}, {0, 0}, {1, 1}, {2, 2}, {3, 3}, {4, 4}, {2, 5}, {0, 2}};
  samples.rows = {{5, "parse", "a.c", 9, 900'000}, {4, "parse", "a.c", 4, 400'000}, {7, "", "", 4, 400'000},
                  {3, "parse", "a.c", 1, 100'000}, {6, "parse", "b.c", 1, 100'000}, {0, "", "", 1, 100'000}};
  samples.functions = {{"lex<char>(int)", "parse", 13, 13, "/lib/lex.so", "/src/lex.cpp", 20},
                       {"run", "", 4, 4, "/bin/cc", {}, 0},
                       {"run", "parse", 2, 15, "/bin/cc", "/src/main.cpp", 7}};
  return all;
}

inline std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
    lines.push_back(text.substr(start, end - start));
  return lines;
}

} // namespace test
