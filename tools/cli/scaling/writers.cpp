#include "writers.hpp"

#include "fit.hpp"
#include "output/json_document.hpp"

#include <phasetrace/analysis/report/table/terminal.hpp>

namespace phasetrace::cli {
namespace {

using detail::counted, detail::json_writer, detail::quantity, detail::report_table;
using phase_list = std::vector<const phase_growth*>;

constexpr std::size_t worst_inputs_shown = 3;

std::string sizes_text(const phase_growth& phase) {
  return phase.least_size == phase.most_size
             ? fmt::format("{:.0f}", phase.most_size)
             : fmt::format("{:.0f} to {:.0f}", phase.least_size, phase.most_size);
}

std::string doubling_text(const exponential_curve& curve) {
  return fmt::format("{:.3g}", std::log(2) / std::log(curve.factor));
}

void add_fitted(const phase_growth* phase, report_table& table) {
  const growth_fit& fit = *phase->fit;
  detail::table_row row{std::string{phase->name}};
  if (fit.exponential)
    row.cells = {doubling_text(*fit.exponential)};
  else
    row.cells = {fmt::format("{:.2f}", fit.curve.exponent()),
                 fmt::format("{:.2f} to {:.2f}", fit.low, fit.high)};
  row.cells.insert(row.cells.end(),
                   {fmt::format("{:.2f}", fit.r2), phase->points.size(), sizes_text(*phase), phase->total});
  if (fit.is_superlinear && !fit.exponential && fit.curve.count_exponent > 0)
    row.marks = fmt::format("({:.2f} by calls)", fit.curve.count_exponent);
  table.rows.push_back(row);
  for (std::size_t at = 0; fit.is_superlinear && at < std::min(worst_inputs_shown, phase->points.size());
       ++at) {
    const growth_point& point = phase->points[at];
    std::vector<detail::table_cell> cells(row.cells.size() - 2, "");
    cells.insert(cells.end(), {fmt::format("{:.0f}", point.size), point.cost});
    table.rows.push_back({std::string{point.subject}, {}, cells, {}, 1});
  }
}

void add_unfitted(const phase_growth* phase, report_table& table) {
  table.rows.push_back({std::string{phase->name},
                        {},
                        {phase->points.size(), sizes_text(*phase), phase->total},
                        describe_growth(*phase)});
}

report_table outlier_table(const build_growth& found, std::size_t top) {
  using listed = std::pair<std::string_view, growth_outlier>;
  std::vector<listed> all;
  for (const phase_growth& phase : found.phases)
    for (const growth_outlier& each : phase.outliers)
      all.emplace_back(phase.name, each);
  std::stable_sort(all.begin(), all.end(),
                   [](const listed& a, const listed& b) { return a.second.excess() > b.second.excess(); });
  report_table made{"inputs that cost far more than their size explains",
                    {{"total", found.by.kind()}, {"expected", found.by.kind()}, {"ratio"}, {"size"}}};
  return made.add_first(top, all, [](const listed& row, report_table& table) {
    const auto& [point, expected] = row.second;
    table.rows.push_back({std::string{point.subject},
                          std::string{row.first},
                          {point.cost, expected, fmt::format("{:.0f}x", point.cost / expected),
                           fmt::format("{:.0f}", point.size)}});
  });
}

std::string headline_of(const build_growth& found, std::size_t exponential, std::size_t superlinear,
                        std::size_t fitted) {
  std::string text = fitted == 0 ? "no phase can be fitted"
                                 : fmt::format("{} of {} {} faster than linearly", superlinear,
                                               counted(fitted, "fitted phase", "fitted phases"),
                                               superlinear == 1 || fitted == 1 ? "grows" : "grow");
  text += found.by.is_wall() ? "" : " in " + detail::printable(found.by.name());
  text += exponential != 0 ? fmt::format(", {} exponentially", exponential) : "";
  std::size_t outliers = 0;
  for (const phase_growth& phase : found.phases)
    outliers += phase.outliers.size();
  if (outliers != 0)
    text += "; " + counted(outliers, "input is", "inputs are") + " far too expensive for the size";
  if (!found.phases_without_sizes.empty())
    text += "; " + counted(found.phases_without_sizes.size(), "phase gives", "phases give") + " no size";
  return text;
}

void write_fit(json_writer& json, const growth_fit& fit, const measure& by) {
  const growth_curve& curve = fit.curve;
  json.field("growth", fit.exponential ? "exponential" : "polynomial");
  json.field("exponent", curve.exponent()).field("r2", fit.r2).key("reason").raw("null");
  json.key("interval").array([&] { json.value(fit.low).value(fit.high); });
  json.key("curve").object([&] {
    json.field("fixed_ns", by.is_wall() ? curve.fixed : unknown_number)
        .field("unit_ns", by.is_wall() ? curve.unit : unknown_number);
    json.field("fixed", curve.fixed).field("unit", curve.unit).field("time_exponent", curve.cost_exponent);
    json.field("unit_count", curve.unit_count).field("count_exponent", curve.count_exponent);
  });
  if (!fit.exponential) {
    json.key("exponential").raw("null");
    return;
  }
  json.key("exponential").object([&, &steep = *fit.exponential] {
    json.field("fixed", steep.fixed)
        .field("unit", steep.unit)
        .field("factor", steep.factor)
        .field("from_size", steep.from_size);
  });
}

void write_point(json_writer& json, const growth_point& point) {
  json.field("subject", point.subject).field("size", point.size).field("count", point.calls);
  json.field("total_ns", whole_ns(point.wall_ns)).field("total", as_number(point.cost));
}

void write_phase(json_writer& json, const phase_growth& phase, const measure& by) {
  json.field("name", phase.name).field("superlinear", phase.fit && phase.fit->is_superlinear);
  if (phase.fit) {
    write_fit(json, *phase.fit, by);
  } else {
    json.field("reason", name_of(phase.reason));
    for (const std::string_view key : {"growth", "exponent", "r2", "interval", "curve", "exponential"})
      json.key(key).raw("null");
  }
  json.field("points", phase.points.size())
      .field("total_ns", whole_ns(phase.wall_ns))
      .field("total", as_number(phase.total));
  json.field("min_size", phase.least_size).field("max_size", phase.most_size);
  json.key("inputs").objects(phase.points, [&json](const growth_point& point) { write_point(json, point); });
  json.key("outliers").objects(phase.outliers, [&json](const growth_outlier& each) {
    write_point(json, each.point);
    json.field("expected", each.expected);
  });
}

} // namespace

std::string describe_growth(const phase_growth& phase) {
  if (!phase.fit)
    return phase.reason == unfit_reason::too_few_points
               ? fmt::format("too few points (needs {})", fewest_sizes)
               : fmt::format("too narrow a range (needs {}x)", narrowest_range);
  const growth_fit& fit = *phase.fit;
  return fit.exponential ? "its cost doubles as the size grows by " + doubling_text(*fit.exponential)
                         : fmt::format("its exponent is {:.2f} ({:.2f} to {:.2f})", fit.curve.exponent(),
                                       fit.low, fit.high);
}

std::string scaling_as_text(const build_growth& found, std::size_t top, std::size_t width) {
  if (found.phases.empty() && !found.by.is_wall())
    return detail::wrapped("No phase has both a size and some " + detail::printable(found.by.name()) +
                               ", so there is nothing to fit.",
                           width);
  if (found.phases.empty())
    return "No phase gave a subject and its size, so there is nothing to fit.\n"
           "Give sizes with phasetrace::subject{name, size}. Clang's -ftime-trace has none: record a stock\n"
           "clang with `phasetrace run --hook llvm`.\n";
  phase_list exponential, superlinear, others, unfitted;
  for (const phase_growth& phase : found.phases)
    (!phase.fit                  ? unfitted
     : phase.fit->exponential    ? exponential
     : phase.fit->is_superlinear ? superlinear
                                 : others)
        .push_back(&phase);
  const detail::table_column sizes{"sizes", quantity::text}, total{"total", found.by.kind()};
  const std::vector<detail::table_column> columns{
      {"exponent"}, {"interval", quantity::text}, {"r2"}, {"points"}, sizes, total};
  report_table steepest{"exponential, with the worst inputs",
                        {{"doubles every"}, {"r2"}, {"points"}, sizes, total}};
  report_table steep{"superlinear, with the worst inputs", columns};
  report_table flat{"not shown to be superlinear", columns};
  report_table rest{"not fitted", {{"points"}, sizes, total}};
  const report_table odd = outlier_table(found, top);
  return detail::wrapped(headline_of(found, exponential.size(), exponential.size() + superlinear.size(),
                                     found.phases.size() - unfitted.size()),
                         width) +
         format_table(steepest.add_first(top, exponential, add_fitted), width) +
         format_table(steep.add_first(top, superlinear, add_fitted), width) + format_table(odd, width) +
         (!odd.rows.empty() && found.by.is_wall()
              ? detail::wrapped("A call that waited for a core looks like these too; --metric cpu_ns or "
                                "blocks rules that out.",
                                width)
              : "") +
         format_table(flat.add_first(top, others, add_fitted), width) +
         format_table(rest.add_first(top, unfitted, add_unfitted), width, false,
                      detail::label_style::sentence);
}

std::string scaling_as_json(const build_growth& found) {
  return json_document(found.warnings, [&found](json_writer& json) {
    json.field("metric", found.by.name());
    json.key("phases").objects(found.phases,
                               [&](const phase_growth& phase) { write_phase(json, phase, found.by); });
    write_texts(json.key("phases_without_sizes"),
                {found.phases_without_sizes.begin(), found.phases_without_sizes.end()});
  });
}

} // namespace phasetrace::cli
