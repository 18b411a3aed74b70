// The summary that a person reads first.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/report/views/build.hpp>
#include <phasetrace/analysis/report/views/events.hpp>
#include <phasetrace/analysis/report/views/jobs.hpp>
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

/// Whether to summarise the profile as a build: some file has a front or back end, and, if the profile has
/// runs, compiling took at least half of the work.
inline bool is_of_build(const profile& all) noexcept {
  std::int64_t compiles_ns = 0;
  for (const compiled_file& file : all.build.files)
    add_capped(compiles_ns, file.total_ns);
  return std::any_of(all.build.files.begin(), all.build.files.end(), has_parts) &&
         (all.runs.empty() || compiles_ns >= working_ns(all) / 2);
}

class text_report {
public:
  text_report(const profile& all, const report_options& options) noexcept : all_{all}, options_{options} {
    options_.width = std::max(options_.width, least_width);
  }

  std::string format() const {
    // To fit the height, first shorten the lists, but leave enough rows to be useful. Then drop the events,
    // and then the tree.
    constexpr std::size_t shortest_beside_details = 4;
    const std::size_t most = options_.height != 0 ? options_.height : SIZE_MAX - 1;
    const std::size_t longest = options_.top != 0 ? std::min(options_.top, most) : options_.height;
    text_report shortened = *this;
    shortened.failures_ = failures_of(all_);
    if (is_of_build(all_))
      shortened.build_.emplace(all_, longest);
    else
      shortened.costliest_ = costliest_subjects(longest);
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
    // As a last resort, remove the empty lines.
    text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == '\n' && b == '\n'; }),
               text.end());
    return text;
  }

  /// Describes what failed or is still running, and in which phases. If the height is limited, only the
  /// likeliest cause is shown.
  std::string failures() const {
    const std::vector<job_or_process> found = failures_ ? *failures_ : failures_of(all_);
    const std::size_t most = options_.height != 0 ? 1 : options_.top != 0 ? options_.top : SIZE_MAX;
    std::string text, shown;
    for (std::size_t at = 0; at < std::min(most, found.size()); ++at)
      text += describe_whereabouts(found[at], options_.width, options_.top != 0);
    std::string_view rest = text;
    for (std::size_t lines = 0; !rest.empty() && (options_.height == 0 || lines <= options_.top); ++lines)
      shown += wrapped(take_item(rest, '\n'), options_.width);
    if (found.size() > most || !rest.empty())
      shown += line(counted(found.size(), "process", "processes") +
                    " failed or did not finish; see phasetrace where");
    return shown;
  }

  std::string headline() const {
    std::set<std::string_view> runs;
    for (const process_info& process : all_.processes)
      runs.insert(process.run_id);
    for (const run_info& run : all_.runs)
      if (!run.command.empty() || all_.processes.empty())
        runs.insert(run.id);
    const bool counts_jobs = all_.processes.empty()
                                 ? !all_.jobs.empty()
                                 : all_.jobs.size() > all_.runs.size() && !all_.runs[0].hooks.empty();
    std::string text = counts_jobs ? counted(all_.jobs.size(), "job", "jobs")
                       : all_.processes.size() == 1
                           ? fitted(short_command(all_.processes[0]), options_.width / 2)
                           : counted(all_.processes.size(), "process", "processes");
    text += runs.size() > 1 ? fmt::format(" of {} runs: ", runs.size()) : ": ";
    text +=
        counts_jobs && all_.processes.empty()
            ? ""
            : format_amount(all_, working_ns(all_)) + words_after_amount(all_.measure.name) + " in phases, ";
    text += format_time(all_.wall_ns) + " wall";
    if (const job_coverage covered = coverage_of(all_); counts_jobs && covered.share())
      text += ", " + format_time(covered.cpu_ns) + " CPU" +
              (covered.is_poor()
                   ? ""
                   : ", of which phases explain " + format_percent(covered.explained_ns, covered.cpu_ns));
    return wrapped(text, options_.width);
  }

  /// Returns the warning about poor coverage and the measure's caveat, or "" if there is neither.
  std::string coverage() const {
    const std::string text = describe_poor_coverage(all_);
    return (text.empty() ? "" : wrapped(text, options_.width)) +
           (all_.measure.caveat.empty() ? "" : line(all_.measure.caveat));
  }

  /// Returns the tables of jobs and programs if the profile has jobs but no processes. Otherwise returns "".
  std::string programs() const {
    if (!all_.processes.empty() || all_.jobs.empty())
      return {};
    const job_lists lists{all_};
    return list(lists.by_share()) + list(lists.programs());
  }

  std::string phases() const {
    row_source source = phase_rows_by_work(all_);
    source.title = "costliest phases";
    return list(source);
  }

  std::string subjects() const {
    const std::vector<const subject_row*> rows = costliest_ ? *costliest_ : costliest_subjects(options_.top);
    const auto row_at = [&rows](std::size_t at) -> const subject_row& { return *rows[at]; };
    row_source source;
    source.title = "costliest subjects (and their phases)";
    source.count = options_.top == 0 ? rows.size() : std::min(rows.size(), options_.top);
    source.describe = [row_at](std::size_t at) {
      return table_row{std::string{row_at(at).subject}, std::string{row_at(at).phase}};
    };
    return list(ranked_by_work(with_self_alone(source, all_, row_at), all_, row_at),
                all_.subjects.size() - source.count);
  }

  /// Returns the table of the hottest functions and how they were sampled, or "" if the profiler was off.
  std::string functions() const {
    const sample_profile& samples = all_.samples;
    if (samples.sources.empty() && samples.rows.empty())
      return {};
    const std::string table = list(function_rows(all_.samples));
    const std::string tag = samples.sources.size() == 1 ? "; tag " + std::string{samples.sources[0].tag} : "";
    std::string text = (table.empty() ? "\n" : table) + line(describe_sampling(samples) + tag) +
                       line(describe_unsampled(all_));
    for (const std::string& reason : samples.unnamed)
      text += line(reason);
    return text;
  }

  /// Returns the profile's notes, and the counts of what was dropped.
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
      return line("note: no phase " +
                  (all_.measure.is_wall() ? "was recorded" : "has any " + all_.measure.name));
    const phase_row& phase =
        *std::max_element(all_.phases.begin(), all_.phases.end(),
                          [](const auto& a, const auto& b) { return working_ns(a) < working_ns(b); });
    std::string text =
        fmt::format("{}{} took the most: {} ({})", is_partial() ? "of what was seen, " : "",
                    fitted(phase.name, options_.width / 3), format_amount(all_, working_ns(phase)),
                    format_percent(working_ns(phase), working_ns(all_)));
    const subject_row* subject = nullptr;
    for (auto row = all_.subjects.begin();
         row != all_.subjects.end() && (subject == nullptr || row->self_ns > working_ns(*subject)); ++row)
      subject = row->phase == phase.name && (subject == nullptr || working_ns(*row) > working_ns(*subject))
                    ? &*row
                    : subject;
    if (subject != nullptr && working_ns(*subject) > working_ns(phase) / 10) {
      const std::string lead = ", " + format_percent(working_ns(*subject), working_ns(phase)) + " of it on ";
      if (const std::size_t taken = length_of(text + lead); taken + 12 <= options_.width)
        text += lead + fitted(subject->subject, options_.width - taken);
    }
    text = wrapped(text, options_.width);
    text.pop_back();
    return emphasised(text, emphasis::heading, options_.colour) + '\n';
  }

  /// Reports the time that the tables omit (unattributed), and the time that they include although it is not
  /// the compiler's work (overhead and waiting).
  std::string accounting() const {
    const char* losses = all_.dropped.empty() ? "dropped: nothing\n" : "";
    if (!all_.measure.is_wall())
      return losses;
    std::int64_t process_ns = 0;
    for (const process_info& process : all_.processes)
      add_capped(process_ns, process.duration_ns);
    std::string text = line(fmt::format("unattributed: {} in no phase, {} of the time recorded",
                                        format_time(all_.unattributed_ns),
                                        format_percent(all_.unattributed_ns, process_ns)));
    if (const std::int64_t overhead_ns = overhead_ns_of(all_))
      text += line(fmt::format("overhead: an estimated {} of instrumentation, {} of the time in phases",
                               format_time(overhead_ns), format_percent(overhead_ns, all_.thread_ns)));
    if (all_.waiting_ns != 0)
      text += line(fmt::format("waiting: {} for other threads and processes, which is not counted as work",
                               format_time(all_.waiting_ns)));
    return text + losses;
  }

private:
  enum class details { none, tree, tree_and_events };

  std::string format_with(details shown) const {
    const std::string lead = failures() + headline() + coverage();
    if (all_.processes.empty() && !all_.jobs.empty())
      return lead + programs() + '\n' + caveats() + line("for more, see --view jobs");
    if (build_)
      return lead + (all_.runs.empty() ? "" : answer()) + line(build_->split()) + phases() +
             build_->format(options_) + functions() + '\n' + caveats() +
             line(all_.jobs.size() > 1 ? "for more, see --view build, --view jobs, or --view tree"
                                       : "for more, see --view build, or --view tree");
    return lead + answer() + phases() + subjects() + functions() + (shown != details::none ? tree() : "") +
           (shown == details::tree_and_events ? series() : "") + '\n' + left_open() + accounting() +
           caveats() +
           (shown != details::tree_and_events ? line("not shown: see --view tree, or --view events") : "");
  }

  /// Whether the recordings may miss much of the time. That includes a process that died with phases open and
  /// has no job, because only a job shows how long a process hung before it died.
  bool is_partial() const {
    return coverage_of(all_).is_poor() || !all_.measure.caveat.empty() ||
           std::any_of(all_.processes.begin(), all_.processes.end(), [](const process_info& each) {
             return each.state == process_state::died && each.job == no_job && has_anything_open(each);
           });
  }

  /// Returns subjects sorted by work, largest first. The first `most` are the costliest, and more may follow;
  /// 0 asks for all. A profile may have millions of subjects, so this avoids sorting them all.
  std::vector<const subject_row*> costliest_subjects(std::size_t most) const {
    std::vector<const subject_row*> rows;
    std::size_t unchanged = 0;
    for (auto row = all_.subjects.begin(); row != all_.subjects.end() && (most == 0 || unchanged < most);
         ++row) {
      rows.push_back(&*row);
      unchanged += row->waiting_ns == 0 ? 1U : 0U;
    }
    sort_stably(rows,
                [](const subject_row* a, const subject_row* b) { return working_ns(*a) > working_ns(*b); });
    return rows;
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
    if (all_.measure.is_wall() && std::any_of(table.rows.begin(), table.rows.end(), is_adopted))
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
        {"traces_of_recorded_processes", "traces of processes whose recordings were read instead"},
        {"unknown_events", "trace events of a type that phasetrace does not use"},
        {"invalid_events", "trace events that lack a type or a name, or have a bad time or id"},
        {"copied_files", "traces that are copies of others"},
        {"tree_depth_limit", "calls too deep for the tree, where they count toward an ancestor"},
        {"lost_kernels", "CUDA kernels that were lost, and are in no total"},
        {"kernel_tracing_errors", "fatal errors of CUPTI, after which no kernel was traced"},
        {"unreadable_files", "files that could not be read"}};
    for (const drop_words& each : words_for_drops)
      if (each.name == reason)
        return each.meaning;
    for (const drop_words& each : while_reading)
      if (each.name == reason)
        return each.meaning;
    return reason;
  }

  std::string left_open() const {
    const auto count =
        std::count_if(all_.processes.begin(), all_.processes.end(), [this](const process_info& each) {
          return each.state == process_state::finished && has_anything_open(each) && !has_failed(all_, each);
        });
    return count == 0 ? ""
                      : line(counted(static_cast<std::uint64_t>(count), "process", "processes") +
                             " finished with phases open; see phasetrace where");
  }

  const profile& all_;
  report_options options_;
  /// Cached, because `format` tries several list lengths.
  std::optional<std::vector<job_or_process>> failures_;
  std::optional<std::vector<const subject_row*>> costliest_;
  std::optional<build_summary> build_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
