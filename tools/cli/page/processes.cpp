#include "processes.hpp"

#include "scaling/fit.hpp"

#include <phasetrace/analysis/report/where_text.hpp>

namespace phasetrace::cli {
namespace {

constexpr std::size_t most_processes = 10'000, phases_per_process = 5;
constexpr std::size_t most_plots = 240, points_per_plot = 200, slowest_points = 20;

using process_list = std::vector<const process_info*>;

/// Those that did not end well, and then the longest; in the order that they started.
process_list processes_shown(const profile& all, std::size_t most) {
  process_list shown;
  for (const process_info& process : all.processes)
    shown.push_back(&process);
  const auto rank = [](const process_info* each) {
    return std::pair{!detail::ended_cleanly(*each), each->duration_ns};
  };
  std::stable_sort(shown.begin(), shown.end(), [&](auto* a, auto* b) { return rank(a) > rank(b); });
  shown.resize(std::min(most, shown.size()));
  std::sort(shown.begin(), shown.end());
  return shown;
}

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
  page.json.key("name");
  page.name(phase.name);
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

void process_details::add(const profile& one) {
  collector_.add(one);
  auto& costliest = costliest_[{one.processes[0].path, one.processes[0].pid}];
  for (std::size_t at = 0; at < std::min(phases_per_process, one.phases.size()); ++at)
    costliest.emplace_back(one.phases[at].name, one.phases[at].self_ns);
}

void process_details::write_process(page_writer& page, const process_info& process,
                                    std::int64_t origin_ns) const {
  page.json.key("name");
  page.name(detail::short_command(process));
  page.json.field("pid", process.pid).field("state", name_of(process.state));
  page.json.field("start", process.start_ns - origin_ns).field("duration", process.duration_ns);
  page.json.key("phases").array([&] {
    for (const auto& phase : costliest_.at({process.path, process.pid})) {
      page.json.array([&] {
        page.name(phase.first);
        page.json.value(phase.second);
      });
    }
  });
}

void process_details::write_timeline(page_writer& page, const profile& all) const {
  struct run {
    std::int64_t start_ns;
    process_list processes;
  };
  std::vector<run> runs;
  std::map<std::string_view, std::size_t> places;
  for (const process_info& process : all.processes)
    if (places.try_emplace(process.run_id, runs.size()).second)
      runs.push_back({process.start_ns, {}});
  const process_list shown = processes_shown(all, page.room_for(most_processes));
  for (const process_info* process : shown)
    runs[places[process->run_id]].processes.push_back(process);
  runs.erase(std::remove_if(runs.begin(), runs.end(), [](const run& each) { return each.processes.empty(); }),
             runs.end());
  page.json.key("timeline").object([&] {
    page.json.field("omitted", all.processes.size() - shown.size());
    page.json.key("runs").objects(runs, [&](const run& each) {
      page.json.field("epoch_ms", each.start_ns / 1'000'000);
      page.json.key("processes").objects(each.processes, [&](const process_info* process) {
        write_process(page, *process, each.start_ns);
      });
    });
  });
}

void process_details::write_scaling(page_writer& page) const {
  const std::vector<phase_growth>& phases = growth_.phases;
  const std::size_t shown = std::min(phases.size(), page.room_for(most_plots));
  page.json.key("scaling").object([&] {
    page.json.field("omitted", phases.size() - shown).field("unsized", growth_.phases_without_sizes.size());
    page.json.key("plots").array([&] {
      for (std::size_t at = 0; at < shown; ++at)
        page.json.object([&] { write_plot(page, phases[at]); });
    });
  });
}

} // namespace phasetrace::cli
