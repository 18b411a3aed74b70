// A comparison in words. The text and the markdown say the same.
#include "writers.hpp"

#include "markdown.hpp"
#include "statistics.hpp"

#include <phasetrace/analysis/report/table/terminal.hpp>

namespace phasetrace::cli {
namespace {

using detail::counted, detail::format_change;

std::string verdict_line(const comparison& found, quoting quote) {
  const judged_change& total = found.total;
  const std::string words = detail::words_after_amount(found.by.name());
  std::string line = fmt::format(
      "{}: {} to {}{} in phases", name_of(found.outcome), found.by.format(total.amount[base_side]),
      found.by.format(total.amount[new_side]), found.by.is_built_in() ? words : ' ' + quote(words.substr(1)));
  line += total.change ? ", " + format_change(*total.change) : "";
  if (!found.is_noisy && found.outcome != verdict::inconclusive)
    return line + (found.by.repeats() == repeatability::exact ? " (exact)" : " (nearly exact)");
  return line + (total.bounds && found.is_noisy ? " (" + format_interval(*total.bounds) + ")" : "");
}

std::string runs_line(const comparison& found) {
  std::string line =
      fmt::format("{}, in {} of the base and {} of the new", counted(found.jobs, "job", "jobs"),
                  counted(found.runs[base_side], "run", "runs"), found.runs[new_side]);
  const char* separator = "; phases: ";
  for (const verdict each : {verdict::slower, verdict::faster, verdict::same, verdict::inconclusive})
    if (const std::size_t count = found.phases_by_verdict[static_cast<std::size_t>(each)])
      line += fmt::format("{}{} {}", std::exchange(separator, ", "), count, name_of(each));
  return line;
}

std::string odd_run_line(const comparison& found, const odd_run& odd, quoting quote) {
  const std::size_t side = odd.place.side;
  const bool may_be_cold = odd.place.run == 0 && odd.amount > found.total.amount[side];
  return fmt::format("left out as an outlier: run {} of the {}, with {} ({}){}", odd.place.run + 1,
                     side == base_side ? "base" : "new side", found.by.format(odd.amount), quote(odd.path),
                     may_be_cold ? "; run --warmup 1 avoids a cold first run" : "");
}

std::string in_code_span(std::string_view name) { return as_code(name, 400); }

} // namespace

std::string format_interval(const interval& bounds) {
  return format_change(bounds.low) + " to " + format_change(bounds.high);
}

std::string time_text(double ns) { return detail::format_time(whole_ns(ns)); }

std::vector<std::string> summary_lines(const comparison& found, quoting quote) {
  std::vector<std::string> lines;
  lines.reserve(found.caveats.size() + found.odd_runs.size() + 2);
  for (const std::string& caveat : found.caveats)
    lines.push_back(quote == detail::printable ? caveat : quote(caveat));
  if (found.jobs == 0) {
    lines.emplace_back("inconclusive: no job could be compared");
    return lines;
  }
  lines.insert(lines.end(), {verdict_line(found, quote), runs_line(found)});
  for (const odd_run& odd : found.odd_runs)
    lines.push_back(odd_run_line(found, odd, quote));
  return lines;
}

std::string text_of(const gate_reason& reason, quoting quote) {
  return reason.before + (reason.name.empty() ? "" : quote(reason.name)) + reason.after;
}

std::string diff_as_text(const comparison& found, const diff_layout& layout) {
  std::string text, tables;
  for (const std::string& line : summary_lines(found))
    text += detail::wrapped(line, layout.width);
  for (const std::string& line : found.advice)
    text += detail::wrapped(line, layout.width);
  for (const detail::report_table& table : tables_of(found, layout))
    tables += format_table(table, layout.width, false, detail::label_style::sentence);
  return text + (tables.empty() && !layout.views.empty() ? "\nNo row of this view changed.\n" : tables);
}

std::string diff_as_markdown(const comparison& found, const diff_layout& layout,
                             const std::optional<gate_decision>& gate) {
  std::string text = "### Compile time: " + std::string{name_of(found.outcome)} + "\n\n";
  for (const std::string& line : summary_lines(found, in_code_span))
    text += "- " + line + '\n';
  for (const std::string& line : found.advice)
    text += "- " + line + '\n';
  if (gate) {
    text += fmt::format("- **Gate: {}**\n", name_of(gate->outcome));
    for (const gate_reason& reason : gate->reasons)
      text += "  - " + text_of(reason, in_code_span) + '\n';
  }
  for (const detail::report_table& table : tables_of(found, layout))
    text += markdown_of(table);
  return text;
}

} // namespace phasetrace::cli
