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

void add_fitted(const phase_growth* phase, report_table& table) {
  const growth_fit& fit = *phase->fit;
  table.rows.push_back(
      {std::string{phase->name},
       {},
       {fmt::format("{:.2f}", fit.curve.exponent()), fmt::format("{:.2f} to {:.2f}", fit.low, fit.high),
        fmt::format("{:.2f}", fit.r2), phase->points.size(), sizes_text(*phase), phase->total_ns}});
  if (!fit.is_superlinear)
    return;
  if (fit.curve.count_exponent > 0)
    table.rows.back().marks = fmt::format("({:.2f} by calls)", fit.curve.count_exponent);
  for (std::size_t at = 0; at < std::min(worst_inputs_shown, phase->points.size()); ++at) {
    const growth_point& point = phase->points[at];
    const std::string size = fmt::format("{:.0f}", point.size);
    table.rows.push_back({std::string{point.subject}, {}, {"", "", "", "", size, point.total_ns}, {}, 1});
  }
}

void add_unfitted(const phase_growth* phase, report_table& table) {
  table.rows.push_back({std::string{phase->name},
                        {},
                        {phase->points.size(), sizes_text(*phase), phase->total_ns},
                        phase->reason == unfit_reason::too_few_points
                            ? fmt::format("too few points (needs {})", fewest_sizes)
                            : fmt::format("too narrow a range (needs {}x)", narrowest_range)});
}

void write_fit(json_writer& json, const growth_fit& fit) {
  const growth_curve& curve = fit.curve;
  json.field("exponent", curve.exponent()).field("r2", fit.r2).key("reason").raw("null");
  json.key("interval").array([&] { json.value(fit.low).value(fit.high); });
  json.key("curve").object([&] {
    json.field("fixed_ns", curve.fixed_ns)
        .field("unit_ns", curve.unit_ns)
        .field("time_exponent", curve.time_exponent);
    json.field("unit_count", curve.unit_count).field("count_exponent", curve.count_exponent);
  });
}

void write_phase(json_writer& json, const phase_growth& phase) {
  json.field("name", phase.name).field("superlinear", phase.fit && phase.fit->is_superlinear);
  if (phase.fit) {
    write_fit(json, *phase.fit);
  } else {
    json.field("reason", name_of(phase.reason));
    for (const std::string_view key : {"exponent", "r2", "interval", "curve"})
      json.key(key).raw("null");
  }
  json.field("points", phase.points.size()).field("total_ns", phase.total_ns);
  json.field("min_size", phase.least_size).field("max_size", phase.most_size);
  json.key("inputs").objects(phase.points, [&json](const growth_point& point) {
    json.field("subject", point.subject).field("size", point.size).field("count", point.calls);
    json.field("total_ns", whole_ns(point.total_ns));
  });
}

} // namespace

std::string scaling_as_text(const build_growth& found, std::size_t top, std::size_t width) {
  if (found.phases.empty())
    return "No phase gave a subject and its size, so there is nothing to fit.\n"
           "Give sizes with phasetrace::subject{name, size}. Clang's -ftime-trace has none: record a stock\n"
           "clang with `phasetrace run --hook llvm`.\n";
  phase_list superlinear, others, unfitted;
  for (const phase_growth& phase : found.phases)
    (!phase.fit ? unfitted : phase.fit->is_superlinear ? superlinear : others).push_back(&phase);
  const std::size_t fitted = superlinear.size() + others.size();
  std::string text = fitted == 0 ? "no phase can be fitted"
                                 : fmt::format("{} of {} {} faster than linearly", superlinear.size(),
                                               counted(fitted, "fitted phase", "fitted phases"),
                                               superlinear.size() == 1 ? "grows" : "grow");
  if (!found.phases_without_sizes.empty())
    text += "; " + counted(found.phases_without_sizes.size(), "phase gives", "phases give") + " no size";
  const detail::table_column sizes{"sizes", quantity::text}, total{"total", quantity::time};
  const std::vector<detail::table_column> columns{
      {"exponent"}, {"interval", quantity::text}, {"r2"}, {"points"}, sizes, total};
  report_table steep{"superlinear, with the worst inputs", columns};
  report_table flat{"not shown to be superlinear", columns};
  report_table rest{"not fitted", {{"points"}, sizes, total}};
  return text + '\n' + format_table(steep.add_first(top, superlinear, add_fitted), width) +
         format_table(flat.add_first(top, others, add_fitted), width) +
         format_table(rest.add_first(top, unfitted, add_unfitted), width, false,
                      detail::label_style::sentence);
}

std::string scaling_as_json(const build_growth& found) {
  return json_document(found.warnings, [&found](json_writer& json) {
    json.key("phases").objects(found.phases,
                               [&json](const phase_growth& phase) { write_phase(json, phase); });
    write_texts(json.key("phases_without_sizes"),
                {found.phases_without_sizes.begin(), found.phases_without_sizes.end()});
  });
}

} // namespace phasetrace::cli
