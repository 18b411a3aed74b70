// Ninja's log: a line for each output, written when its command has ended.
//
//   START <tab> END <tab> MTIME <tab> OUTPUT <tab> HASH
//
// START and END are milliseconds since the start of the build, and nothing marks where one build ends and the
// next begins. MTIME is a time during the command, in nanoseconds since the Unix epoch; it is older for an
// output that the command left as it was.
#include "job_files.hpp"

#include "trace.hpp"

#include <phasetrace/support/strings.hpp>

#include <charconv>
#include <set>

namespace phasetrace::cli {
namespace {

struct log_line {
  std::int64_t start_ns = 0, end_ns = 0;
  /// 0 if it is no time of this century, as on Windows.
  std::int64_t written_ns = 0;
  std::string_view output, hash;
};

std::optional<log_line> parse_line(std::string_view text) {
  constexpr std::int64_t longest_ms = std::int64_t{1} << 32U;
  std::int64_t numbers[3] = {};
  for (std::int64_t& number : numbers) {
    const std::string_view digits = detail::take_item(text, '\t');
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc{} || end != digits.data() + digits.size())
      return std::nullopt;
  }
  const std::string_view output = detail::take_item(text, '\t');
  if (text.empty() || numbers[0] < 0 || numbers[1] < numbers[0] || numbers[1] > longest_ms)
    return std::nullopt;
  const bool is_dated = numbers[2] >= earliest_date_ns && numbers[2] < 4 * earliest_date_ns;
  return log_line{numbers[0] * 1'000'000, numbers[1] * 1'000'000, is_dated ? numbers[2] : 0, output, text};
}

struct logged_build {
  std::vector<log_line> lines;
  std::set<std::string_view> outputs;
  std::int64_t length_ns = 0;
  /// Bounds on when it began; 0 if unknown.
  std::int64_t earliest_ns = 0, latest_ns = 0;

  void add(const log_line& line) {
    lines.push_back(line);
    outputs.insert(line.output);
    length_ns = std::max(length_ns, line.end_ns);
    const std::int64_t not_before_ns = line.written_ns - line.end_ns,
                       not_after_ns = line.written_ns - line.start_ns;
    // Where bounds disagree, the earlier ones came from an output that was left as it was.
    if (not_after_ns >= earliest_ns)
      latest_ns = not_before_ns > latest_ns ? not_after_ns : std::min(latest_ns, not_after_ns);
    earliest_ns = std::max(earliest_ns, not_before_ns);
  }

  bool goes_on_with(const log_line& line) const {
    constexpr std::int64_t clock_error_ns = 10'000'000;
    const std::int64_t origin_ns = line.written_ns - line.end_ns;
    // A build's first job to end has begun at once. For such a job it is enough that this build has probably
    // ended, since most commands write their outputs last.
    const bool is_later =
        line.start_ns < 10 * clock_error_ns
            ? origin_ns > earliest_ns + std::max(length_ns - clock_error_ns, 2 * clock_error_ns)
            : origin_ns > latest_ns + length_ns + clock_error_ns;
    return line.end_ns >= length_ns && outputs.count(line.output) == 0 && (latest_ns == 0 || !is_later);
  }
};

/// Each of the first `shuffled` lines is a build by itself.
std::vector<logged_build> split_into_builds(const std::vector<log_line>& lines, std::size_t shuffled) {
  std::vector<logged_build> builds;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (at <= shuffled || !builds.back().goes_on_with(lines[at]))
      builds.emplace_back();
    builds.back().add(lines[at]);
  }
  return builds;
}

/// Ninja sometimes compacts its log, keeping each output's last line, in no order. Builds then seem to go
/// back in time, again and again. This counts the lines that may be among those: the ones before an output
/// repeats.
std::size_t count_shuffled(const std::vector<logged_build>& builds) {
  constexpr std::size_t fewest_signs = 3;
  std::size_t lines = 0, signs = 0;
  std::set<std::string_view> outputs;
  const auto is_new = [&outputs](const log_line& line) { return outputs.insert(line.output).second; };
  for (auto each = builds.begin();
       each != builds.end() && std::all_of(each->lines.begin(), each->lines.end(), is_new); ++each) {
    lines += each->lines.size();
    if (each != builds.begin() && each->latest_ns != 0 &&
        each->latest_ns < each[-1].earliest_ns + each[-1].length_ns)
      ++signs;
  }
  return signs >= fewest_signs ? lines : 0;
}

/// Two builds cannot overlap in time, so parts that do are one.
std::vector<logged_build> join_overlapping(std::vector<logged_build> parts) {
  std::stable_sort(parts.begin(), parts.end(),
                   [](const auto& a, const auto& b) { return a.earliest_ns < b.earliest_ns; });
  std::vector<logged_build> builds;
  for (const logged_build& part : parts) {
    if (builds.empty() || part.earliest_ns > builds.back().latest_ns + builds.back().length_ns)
      builds.emplace_back();
    for (const log_line& line : part.lines)
      builds.back().add(line);
  }
  return builds;
}

detail::run_jobs run_of(logged_build& build, std::string id, const std::string& path) {
  detail::run_jobs made;
  made.run.id = std::move(id);
  made.run.path = path;
  // A command with several outputs has a line for each.
  const auto key = [](const log_line& line) { return std::tuple{line.start_ns, line.end_ns, line.hash}; };
  std::stable_sort(build.lines.begin(), build.lines.end(),
                   [&](const auto& a, const auto& b) { return key(a) < key(b); });
  for (std::size_t at = 0; at < build.lines.size(); ++at) {
    const log_line& line = build.lines[at];
    if (at == 0 || key(line) != key(build.lines[at - 1]))
      made.jobs.emplace_back();
    detail::job_info& job = made.jobs.back();
    job.command.emplace_back(line.output);
    job.start_ns = build.earliest_ns + line.start_ns;
    job.wall_ns = line.end_ns - line.start_ns;
    job.state = detail::job_state::exited;
  }
  return made;
}

} // namespace

result<job_file> read_ninja_log(const detail::input_file& input) {
  const std::string& path = input.path;
  constexpr std::size_t largest = std::size_t{1} << 30U;
  const detail::os::file_facts facts = detail::os::facts_about(input.readable_path());
  if (facts.error != 0 || facts.size > largest)
    return failure{path + ": " +
                   std::string{facts.error != 0 ? detail::os::describe_error(facts.error)
                                                : "the log is larger than 1 GiB"}};
  const std::string text = detail::read_whole_file(input.readable_path(), largest);
  std::string_view rest = text;
  if (detail::take_item(rest, '\n').find("# ninja log v") == std::string_view::npos)
    return failure{path + ": not a log of Ninja's; its first line should be \"# ninja log v5\" or the like"};
  std::vector<log_line> lines;
  std::size_t bad = 0;
  while (!rest.empty()) {
    const std::string_view line = detail::trimmed(detail::take_item(rest, '\n'));
    if (const std::optional<log_line> parsed = parse_line(line))
      lines.push_back(*parsed);
    else
      bad += line.empty() || line[0] == '#' ? 0U : 1U;
  }
  if (lines.empty())
    return failure{path + ": Ninja's log holds no job"};
  job_file read;
  std::vector<logged_build> builds = split_into_builds(lines, 0);
  if (const std::size_t shuffled = count_shuffled(builds)) {
    builds = join_overlapping(split_into_builds(lines, shuffled));
    read.notes.emplace_back(
        "Ninja has compacted its log, so a build lacks the jobs that a later one ran again");
  }
  for (logged_build& build : builds)
    read.runs.push_back(run_of(build, path + '#' + std::to_string(read.runs.size() + 1), path));
  if (bad != 0)
    read.warnings.push_back(path + ": lines that are damaged and left out: " + std::to_string(bad));
  return read;
}

} // namespace phasetrace::cli
