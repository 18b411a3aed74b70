#include "plots.hpp"

#include "scaling/fit.hpp"

namespace phasetrace::cli {
namespace {

constexpr std::size_t most_plots = 240, points_per_plot = 200, slowest_points = 20;

/// The slowest, and then an even choice of the others.
void write_points(page_writer& page, const std::vector<growth_point>& points) {
  const std::size_t stride = 1 + points.size() / page.room_for(points_per_plot);
  page.json.key("points").array([&] {
    for (std::size_t at = 0; at < points.size(); at += at < slowest_points ? 1 : stride) {
      page.json.array([&] {
        page.name(points[at].subject);
        page.number(points[at].size);
        page.number(points[at].cost);
      });
    }
  });
}

/// The curve goes as points, so that the scripts need not know its formula.
void write_fit(page_writer& page, const phase_growth& phase) {
  constexpr int steps = 24;
  const growth_fit& fit = *phase.fit;
  page.json.field("exponent", fit.curve.exponent()).field("low", fit.low).field("high", fit.high);
  if (fit.exponential)
    page.json.field("factor", fit.exponential->factor);
  page.json.field("r2", fit.r2).field("superlinear", fit.is_superlinear).key("curve").array([&] {
    for (int step = 0; step <= steps; ++step) {
      const double size = phase.least_size * std::pow(phase.most_size / phase.least_size, 1.0 * step / steps);
      page.json.array([&] {
        page.number(size);
        page.number(fit.cost_at(size));
      });
    }
  });
}

void write_plot(page_writer& page, const phase_growth& phase) {
  page.name_field("name", phase.name);
  page.json.field("total", phase.total).field("count", phase.points.size());
  write_points(page, phase.points);
  if (phase.fit)
    page.json.key("fit").object([&] { write_fit(page, phase); });
  else
    page.json.field("reason",
                    phase.reason == unfit_reason::too_few_points
                        ? fmt::format("too few points; it needs {} different sizes", fewest_sizes)
                        : fmt::format("too narrow a range; it needs sizes {} times apart", narrowest_range));
}

} // namespace

void write_scaling(page_writer& page, const build_growth& growth) {
  const std::vector<phase_growth>& phases = growth.phases;
  const std::size_t shown = std::min(phases.size(), page.room_for(most_plots));
  page.json.key("scaling").object([&] {
    page.json.field("omitted", phases.size() - shown).field("unsized", growth.phases_without_sizes.size());
    page.json.key("plots").array([&] {
      for (std::size_t at = 0; at < shown; ++at)
        page.json.object([&] { write_plot(page, phases[at]); });
    });
  });
}

} // namespace phasetrace::cli
