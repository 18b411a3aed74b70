// Writes one large build as recordings and as clang traces, and measures `phasetrace report` and the web page
// on each.
#include "process_cost.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

namespace {

namespace fs = std::filesystem;
using bench::cost;

// 10,000 phases a file. As in C++, most of a file's functions come from headers, and other files have them
// too.
constexpr std::size_t functions_per_file = 400, passes_per_function = 24;
constexpr std::size_t own_functions_per_file = 40, shared_functions = 20'000;
constexpr int repetitions = 5;

std::string pass_name(std::size_t pass) { return fmt::format("Transform{}Pass", pass); }

std::vector<std::string> functions_of(std::size_t file) {
  std::mt19937_64 random{file};
  std::vector<std::string> names;
  for (std::size_t at = 0; at < functions_per_file; ++at) {
    const std::size_t number = at < own_functions_per_file
                                   ? shared_functions + file * own_functions_per_file + at
                                   : random() % shared_functions;
    names.push_back(
        fmt::format("_ZN7project9containerINS_13element{:06}ESaIS1_EE12emplace_backEOS1_", number));
  }
  return names;
}

void write_recording(const fs::path& folder, std::size_t file) {
  phasetrace::session_options options;
  options.directory = folder.string();
  options.name = fmt::format("file{}", file);
  options.run_id = "one";
  options.granularity = {};
  const phasetrace::session session{options};
  for (const std::string& function : functions_of(file)) {
    const phasetrace::phase outer{"OptFunction", phasetrace::subject{function, 100}};
    for (std::size_t pass = 0; pass < passes_per_function; ++pass)
      const phasetrace::phase inner{pass_name(pass), phasetrace::subject{function, 100}};
  }
}

void write_trace(const fs::path& folder, std::size_t file) {
  std::mt19937_64 random{file};
  std::string text = R"({"traceEvents":[)";
  std::uint64_t now = 0;
  const auto end = [&](const std::string& name, const std::string& detail, std::uint64_t start) {
    text += fmt::format(
        R"({{"pid":{0},"tid":{0},"ts":{1},"ph":"X","dur":{2},"name":"{3}","args":{{"detail":"{4}"}}}},)",
        10'000 + file, start, now - start, name, detail);
  };
  for (const std::string& function : functions_of(file)) {
    const std::uint64_t start = now;
    for (std::size_t pass = 0; pass < passes_per_function; ++pass)
      end(pass_name(pass), function, std::exchange(now, now + 1 + random() % 900));
    end("OptFunction", function, start);
  }
  text.back() = ']';
  fs::create_directories(folder);
  std::ofstream{folder / fmt::format("file{}.json", file)} << text
                                                           << R"(,"beginningOfTime":1700000000000000})";
}

/// Of `work()` in a child process: the run with the median wall time.
template <class Work>
cost measure(Work work, int runs = repetitions) {
  std::vector<cost> costs(static_cast<std::size_t>(runs));
  std::generate(costs.begin(), costs.end(), [&work] { return bench::cost_of_child(work); });
  std::sort(costs.begin(), costs.end(), [](const cost& a, const cost& b) { return a.wall_s < b.wall_s; });
  return costs[costs.size() / 2];
}

cost report(const char* command, const fs::path& folder) {
  return measure([&] {
    return std::freopen("/dev/null", "w", stdout) == nullptr
               ? 1
               : execl(command, command, "report", folder.c_str(), nullptr);
  });
}

/// `use(path)` for each file, on one thread. It returns whether it could.
template <class Use>
cost floor_of(const fs::path& folder, Use use) {
  return measure([&] {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator{folder})
      if (entry.is_regular_file() && !use(entry.path().string()))
        return 1;
    return 0;
  });
}

void print_rows(const char* command, const fs::path& folder, const char* floor_name, const cost& floor) {
  double megabytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{folder})
    megabytes += entry.is_regular_file() ? static_cast<double>(entry.file_size()) / 1e6 : 0;
  const cost whole = report(command, folder), tenth = report(command, folder / "tenth");
  fmt::print("{:<12}{:>8.0f}{:>8.2f}{:>8.2f}{:>9.0f}{:>7.0f}{:>11.1f}x{:>10.1f}x{:>7.1f}x  {}\n",
             folder.filename().string(), megabytes, whole.wall_s, whole.cpu_s, whole.peak_mb,
             megabytes / whole.wall_s, whole.wall_s / tenth.wall_s, whole.cpu_s / tenth.cpu_s,
             whole.cpu_s / floor.cpu_s, floor_name);
}

/// The worst case for memory: one trace, whose events are as short as they can be.
void print_short_events(const char* command, const fs::path& path) {
  constexpr std::size_t events = 2'200'000;
  std::ofstream file{path};
  for (std::size_t at = 0; at < events; ++at)
    file << (at == 0 ? '[' : ',') << R"({"ph":"X","name":"a","dur":1,"ts":)" << 2 * at << '}';
  file << ']' << std::flush;
  const double peak_bytes = report(command, path).peak_mb * 1e6;
  fmt::print("\none trace of {} short events: {:.0f} bytes of memory for each, {:.1f}x the file's size\n",
             events, peak_bytes / events, peak_bytes / static_cast<double>(fs::file_size(path)));
}

/// Writes the folder's page beside it.
void print_export(const char* command, const fs::path& folder) {
  const std::string page = folder.string() + ".html";
  const cost used = measure([&] {
    return execl(command, command, "export", "--format", "html", "-o", page.c_str(), folder.c_str(), nullptr);
  });
  fmt::print("{:<12}{:>8.2f}{:>8.2f}{:>8.2f}{:>9.0f}{:>12.2f}x\n", folder.filename().string(),
             static_cast<double>(fs::file_size(page)) / 1e6, used.wall_s, used.cpu_s, used.peak_mb,
             used.wall_s / report(command, folder).wall_s);
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "usage: phasetrace-scale COMMAND EMPTY-FOLDER FILES\n");
    return 2;
  }
  const fs::path recordings = fs::path{argv[2]} / "recordings", traces = fs::path{argv[2]} / "traces";
  const std::size_t files = std::max(std::stoul(argv[3]), 10UL);
  const auto write_all = [&] {
    for (std::size_t file = 0; file < files; ++file) {
      write_recording(recordings / (file % 10 == 0 ? "tenth" : "rest"), file);
      write_trace(traces / (file % 10 == 0 ? "tenth" : "rest"), file);
    }
    sync();
    return 0;
  };
  measure(write_all, 1);
  fmt::print("report on {} files with {} phases, median of {}\n", files,
             files * functions_per_file * (passes_per_function + 1), repetitions);
  fmt::print("{:<12}{:>8}{:>8}{:>8}{:>9}{:>7}{:>12}{:>11}{:>8}  {}\n", "input", "MB", "wall s", "CPU s",
             "peak MB", "MB/s", "wall/tenth", "CPU/tenth", "CPU/", "floor");
  print_rows(argv[1], recordings, "reading the bytes", floor_of(recordings, [](const std::string& path) {
               return simdjson::padded_string::load(path).error() == simdjson::SUCCESS;
             }));
  simdjson::dom::parser parser;
  print_rows(argv[1], traces, "simdjson alone", floor_of(traces, [&parser](const std::string& path) {
               return parser.load(path).error() == simdjson::SUCCESS;
             }));
  print_short_events(argv[1], fs::path{argv[2]} / "short.json");
  fmt::print("\nexport --format html\n{:<12}{:>8}{:>8}{:>8}{:>9}{:>13}\n", "input", "page MB", "wall s",
             "CPU s", "peak MB", "wall/report");
  print_export(argv[1], recordings);
  print_export(argv[1], traces);
}
