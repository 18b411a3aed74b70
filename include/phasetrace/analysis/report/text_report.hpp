// The summary that a person reads first.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/report/views/build.hpp>
#include <phasetrace/analysis/report/views/events.hpp>
#include <phasetrace/analysis/report/views/lists.hpp>
#include <phasetrace/analysis/report/views/samples.hpp>
#include <phasetrace/analysis/report/views/tree.hpp>
#include <phasetrace/analysis/report/where_text.hpp>
#include <phasetrace/format/drops.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline std::int64_t overhead_ns_of(const profile& all) noexcept {
  std::int64_t sum = 0;
  for (const process_info& process : all.processes)
    add_capped(sum, process.overhead_ns);
  return sum;
}

class text_report {
public:
  struct subject_cost {
    std::int64_t self_ns;
    const subject_row* costliest;
  };

  text_report(const profile& all, const report_options& options) noexcept : all_{all}, options_{options} {
    options_.width = std::max(options_.width, least_width);
  }

  std::string format() const {
    // Lists get shorter, but not too short to say anything; then the events go, and then the tree.
    constexpr std::size_t shortest_beside_details = 4;
    const std::size_t most = options_.height != 0 ? options_.height : SIZE_MAX - 1;
    const std::size_t longest = options_.top != 0 ? std::min(options_.top, most) : options_.height;
    text_report shortened = *this;
    if (all_.build.files.empty())
      shortened.subject_costs_ = subject_costs();
    else
      shortened.build_.emplace(all_, longest);
    std::string text;
    for (const details shown : {details::tree_and_events, details::tree, details::none}) {
      const std::size_t shortest = std::min(shown == details::none ? 1 : shortest_beside_details, longest);
      for (std::size_t top = longest + 1; top-- > shortest;) {
        shortened.options_.top = top;
        text = shortened.format_with(shown);
        if (options_.height == 0 ||
            static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n')) <= options_.height)
          return text;
      }
    }
    // The last resort is to do without the empty lines.
    text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == '\n' && b == '\n'; }),
               text.end());
    return text;
  }

  std::string headline() const {
    std::set<std::string_view> runs;
    for (const process_info& process : all_.processes)
      runs.insert(process.run_id);
    const std::string times = fmt::format("{}: {} in phases, {} wall",
                                          runs.size() > 1 ? fmt::format(" of {} runs", runs.size()) : "",
                                          format_time(all_.thread_ns), format_time(all_.wall_ns));
    return wrapped((all_.processes.size() == 1 ? fitted(short_command(all_.processes[0]), options_.width / 2)
                                               : counted(all_.processes.size(), "process", "processes")) +
                       times,
                   options_.width);
  }

  std::string phases() const {
    row_source source = phase_rows(all_);
    source.title = "costliest phases";
    return list(source);
  }

  std::string subjects() const {
    const std::vector<subject_cost> computed =
        subject_costs_.empty() ? subject_costs() : std::vector<subject_cost>{};
    const std::vector<subject_cost>& costs = subject_costs_.empty() ? computed : subject_costs_;
    // They are in order, so there is no need to sort the many that are not shown.
    const std::size_t shown = options_.top == 0 ? costs.size() : std::min(costs.size(), options_.top);
    return list(subject_cost_rows(costs, shown), costs.size() - shown);
  }

  /// The first `count` of `costs`, which outlives the result.
  row_source subject_cost_rows(const std::vector<subject_cost>& costs, std::size_t count) const {
    row_source source;
    source.title = "costliest subjects (and the phase that took most)";
    source.count = count;
    source.figures.figures = {{"self",
                               quantity::time,
                               {},
                               [&costs](std::size_t row) { return cell{costs[row].self_ns}; },
                               static_cast<double>(all_.thread_ns)}};
    source.usual_columns = {"self", "self/%"};
    source.describe = [&costs](std::size_t row) {
      return table_row{std::string{costs[row].costliest->subject}, std::string{costs[row].costliest->phase}};
    };
    return source;
  }

  /// The hottest functions, and a line on how they were sampled. Empty if the profiler was off.
  std::string functions() const {
    const sample_profile& samples = all_.samples;
    if (samples.sources.empty() && samples.rows.empty())
      return {};
    const std::string table = list(function_rows(all_));
    const std::string tag = samples.sources.size() == 1 ? "; tag " + std::string{samples.sources[0].tag} : "";
    return (table.empty() ? "\n" : table) + line(describe_sampling(samples) + tag);
  }

  /// The notes, and what was lost.
  std::string caveats() const {
    std::string text;
    for (std::size_t i = 0; i < all_.notes.size(); ++i) {
      if (options_.height != 0 && i == options_.top && i + 1 < all_.notes.size()) {
        text += fmt::format("and {} more notes\n", all_.notes.size() - i);
        break;
      }
      text += line("note: " + all_.notes[i]);
    }
    for (const auto& [reason, count] : all_.dropped)
      text += line(fmt::format("dropped: {} {}", count, meaning_of(reason)));
    return text;
  }

  std::string answer() const {
    if (all_.phases.empty())
      return "note: no phase was recorded\n";
    const phase_row& phase = all_.phases[0];
    std::string text = fmt::format("{} took the most: {} ({})", fitted(phase.name, options_.width / 3),
                                   format_time(phase.self_ns), format_percent(phase.self_ns, all_.thread_ns));
    const auto subject = std::find_if(all_.subjects.begin(), all_.subjects.end(),
                                      [&phase](const subject_row& row) { return row.phase == phase.name; });
    if (subject != all_.subjects.end() && subject->self_ns > phase.self_ns / 10) {
      const std::string lead = ", " + format_percent(subject->self_ns, phase.self_ns) + " of it on ";
      if (const std::size_t taken = length_of(text + lead); taken + 12 <= options_.width)
        text += lead + fitted(subject->subject, options_.width - taken);
    }
    text = wrapped(text, options_.width);
    text.pop_back();
    return emphasised(text, emphasis::heading, options_.colour) + '\n';
  }

  std::vector<subject_cost> subject_costs() const {
    std::vector<subject_cost> costs;
    // A profile holds each text once, so its address will do, and millions of names need not be read.
    std::vector<const char*> addresses;
    id_index places;
    for (const subject_row& row : all_.subjects) {
      const char* const address = row.subject.data();
      const std::uint32_t place = places.find_or_add(
          hash_pair(reinterpret_cast<std::uintptr_t>(address), 0), static_cast<std::uint32_t>(costs.size()),
          [&](std::uint32_t known) { return addresses[known] == address; });
      if (place == costs.size()) {
        costs.push_back({0, &row});
        addresses.push_back(address);
      }
      add_capped(costs[place].self_ns, row.self_ns);
    }
    sort_stably(costs, [](const subject_cost& a, const subject_cost& b) { return a.self_ns > b.self_ns; });
    return costs;
  }

  /// What the tables do not hold, and what they hold that is not the compiler's.
  std::string accounting() const {
    std::int64_t process_ns = 0;
    for (const process_info& process : all_.processes)
      add_capped(process_ns, process.duration_ns);
    std::string text = line(fmt::format("unattributed: {} in no phase, {} of the time recorded",
                                        format_time(all_.unattributed_ns),
                                        format_percent(all_.unattributed_ns, process_ns)));
    if (const std::int64_t overhead_ns = overhead_ns_of(all_))
      text += line(fmt::format("overhead: an estimated {} of instrumentation, {} of the time in phases",
                               format_time(overhead_ns), format_percent(overhead_ns, all_.thread_ns)));
    return all_.dropped.empty() ? text + "dropped: nothing\n" : text;
  }

private:
  enum class details { none, tree, tree_and_events };

  std::string format_with(details shown) const {
    if (build_)
      return headline() + line(build_->split()) + phases() + build_->format(options_) + functions() + '\n' +
             unfinished() + caveats() + line("for more, see --view build, or --view tree");
    return headline() + answer() + phases() + subjects() + functions() +
           (shown != details::none ? tree() : "") + (shown == details::tree_and_events ? series() : "") +
           '\n' + unfinished() + accounting() + caveats() +
           (shown != details::tree_and_events ? line("not shown: see --view tree, or --view events") : "");
  }

  std::string line(std::string_view text) const { return wrapped(printable(text), options_.width); }

  std::string list(const row_source& source, std::size_t left_out = 0) const {
    view_options options;
    options.top = options_.top;
    report_table table = *list_of(source, options);
    if (left_out != 0)
      table.rows.push_back(omitted_rows(left_out));
    return format_table(table, options_.width, options_.colour);
  }

  std::string tree() const {
    view_options options;
    if (options_.threshold_percent != report_options{}.threshold_percent)
      options.threshold_percent = options_.threshold_percent;
    const report_table table = *tree_lister{all_, options}.list(options_.height != 0 ? options_.top + 2 : 0);
    std::string text = format_table(table, options_.width, options_.colour);
    const auto is_adopted = [](const table_row& row) {
      return row.marks.find(adopted_mark) != std::string::npos;
    };
    if (std::any_of(table.rows.begin(), table.rows.end(), is_adopted))
      text += line(std::string{adopted_mark} +
                   " work ran beside its parent, whose self time includes any wait for it");
    return text;
  }

  std::string series() const {
    std::string text;
    for (const series_kind& kind : series_kinds) {
      std::vector<event_row> rows;
      for (const series_row& row : all_.*kind.rows)
        if (!starts_with(row.name, capture_count_prefix))
          rows.push_back({row});
      text += list(event_rows(all_, kind, rows));
    }
    return text;
  }

  static std::string_view meaning_of(std::string_view reason) noexcept {
    constexpr drop_words while_reading[] = {
        {"damaged_parts", "damaged or missing parts of recordings"},
        {"unknown_parts", "parts of recordings that only a newer phasetrace reads"},
        {"other_json_files", "JSON files that are not traces"},
        {"exported_files", "exports of phasetrace's own, which are read only if they are named"},
        {"unknown_events", "trace events of a type that phasetrace does not use"},
        {"invalid_events", "trace events that lack a type, a name or a valid time"},
        {"overlapping_events", "ends of trace events that outlast their parent"},
        {"tree_depth_limit", "calls too deep for the tree, where they count toward an ancestor"},
        {"unreadable_files", "files that could not be read"}};
    for (const drop_words& each : words_for_drops)
      if (each.name == reason)
        return each.meaning;
    for (const drop_words& each : while_reading)
      if (each.name == reason)
        return each.meaning;
    return reason;
  }

  /// On one screen, there is room only for the innermost phases of one process.
  std::string unfinished() const {
    const std::size_t most = options_.height != 0 ? 1 : options_.top != 0 ? options_.top : SIZE_MAX;
    std::string text;
    std::size_t count = 0;
    for (const process_info& process : all_.processes)
      if (!ended_cleanly(process) && ++count <= most)
        text += describe_whereabouts(process, options_.width);
    std::string shown;
    std::string_view rest = text;
    for (std::size_t lines = 0; !rest.empty() && (options_.height == 0 || lines <= options_.top); ++lines) {
      shown += wrapped(rest.substr(0, rest.find('\n')), options_.width);
      rest.remove_prefix(rest.find('\n') + 1);
    }
    if (count > most || !rest.empty())
      shown += line(counted(count, "process", "processes") + " did not finish; see phasetrace where");
    return shown;
  }

  const profile& all_;
  report_options options_;
  /// Kept while `format` tries several lengths.
  std::vector<subject_cost> subject_costs_;
  std::optional<build_summary> build_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
