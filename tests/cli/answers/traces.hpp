// Writing small traces, and reading them as the command does.
#pragma once

#include "support/command.hpp"
#include "support/profiles.hpp"

#include <cmath>
#include <cstdlib>
#include <random>

namespace test {

/// An `X` event, in microseconds.
inline std::string span(const std::string& name, long start, long length, const std::string& detail = {},
                        long size = -1) {
  return R"({"pid":7,"tid":7,"ph":"X","ts":)" + std::to_string(start) + R"(,"dur":)" +
         std::to_string(length) + R"(,"name":")" + name + R"(","args":{"detail":")" + detail +
         R"(","size":)" + std::to_string(size) + "}}";
}

inline std::string joined(const std::vector<std::string>& events) {
  std::string text;
  for (const std::string& each : events)
    text.append(text.empty() ? "" : ",\n").append(each);
  return text;
}

inline std::string clang_trace(const std::vector<std::string>& events) {
  return R"({"traceEvents":[)" + joined(events) + R"(],"beginningOfTime":1700000000000000})";
}

inline std::string bare_trace(const std::vector<std::string>& events) { return '[' + joined(events) + ']'; }

/// Throws if it cannot be read.
phasetrace::profile read_traces(const std::string& path);

inline phasetrace::profile read_text(const std::string& text) {
  const temporary_folder folder;
  write_file(folder / "trace.json", text);
  return read_traces(folder / "trace.json");
}

/// The script has the command on its PATH.
inline outcome shell_in(const temporary_folder& folder, const std::string& script) {
  return run_in(folder.path(), {"sh", "-c", script},
                {"PATH=" BINARY_DIR "/bin:" + std::string{std::getenv("PATH")}});
}

/// The same numbers with every standard library.
class noise {
public:
  explicit noise(std::uint64_t seed) : random_{seed} {}

  double uniform() { return (static_cast<double>(random_() >> 11U) + 0.5) / 0x1p53; }

  /// Its logarithm is normal, with this deviation.
  double factor(double deviation) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return std::exp(deviation * radius * std::cos(2 * M_PI * uniform()));
  }

private:
  std::mt19937_64 random_;
};

} // namespace test
