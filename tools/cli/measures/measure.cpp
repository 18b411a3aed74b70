#include "measure.hpp"

#include <phasetrace/analysis/model/sort.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/support/parse.hpp>

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {
namespace {

struct known_measure {
  std::string_view name;
  repeatability repeats;
  bool covers_all_phases;
  std::string_view how_to_record;
};

constexpr known_measure known_measures[] = {
    {detail::wall_measure, repeatability::noisy, true, ""},
    {detail::count_measure, repeatability::exact, true, ""},
    {detail::cpu_time_metric, repeatability::noisy, true, "run --cpu-time records it"},
    {detail::memory_metric, repeatability::noisy, true, "run --memory records it"},
    {detail::instructions_metric, repeatability::nearly_exact, true, "run --instructions records it"},
    {detail::blocks_metric, repeatability::exact, true,
     "it needs a compiler that is built with phasetrace::block_counter"},
    {detail::compile_names::source_bytes, repeatability::exact, false,
     "run --hook all records it for clang and GCC"}};

const known_measure* known_as(std::string_view name) {
  const auto* found = std::find_if(std::begin(known_measures), std::end(known_measures),
                                   [name](const known_measure& each) { return each.name == name; });
  return found != std::end(known_measures) ? found : nullptr;
}

/// It sets a metric called `count` or `wall` apart from those measures.
constexpr std::string_view metric_prefix = "metric:";

bool is_no_metric(std::string_view name) {
  return name == detail::wall_measure || name == detail::count_measure;
}

bool holds(const metric& each, const measure& wanted) {
  return each.name == wanted.metric_name() && each.role != attribute_role::property;
}

/// Totals are integers, so fractions are kept in millionths.
double scale_for(const profile& all, const measure& wanted) {
  constexpr double millionths = 1e6, largest_scaled = 1e12;
  bool has_fractions = false;
  double sum = 0;
  for (const phase_row& row : all.phases) {
    sum += std::abs(wanted.of(row).self);
    for (const metric& each : row.metrics)
      has_fractions |= holds(each, wanted) && each.value.type() == value_type::real;
  }
  return has_fractions && sum < largest_scaled ? millionths : 1;
}

class remeasuring {
public:
  remeasuring(const measure& wanted, double scale) : wanted_{wanted}, scale_{scale} {}

  std::int64_t stored(double amount) const { return std::llround(std::clamp(amount * scale_, -9e18, 9e18)); }

  /// Rows that have none of it go.
  template <class Row>
  void apply(std::vector<Row>& rows) const {
    for (Row& row : rows) {
      set(row);
      row.waiting_ns = 0;
    }
    rows.erase(std::remove_if(rows.begin(), rows.end(),
                              [](const Row& row) { return row.self_ns == 0 && row.total_ns == 0; }),
               rows.end());
    detail::sort_stably(rows, [](const Row& a, const Row& b) { return a.self_ns > b.self_ns; });
  }

  void apply(std::vector<tree_node>& nodes) const {
    for (tree_node& node : nodes) {
      set(node);
      apply(node.children);
    }
    detail::sort_stably(nodes,
                        [](const tree_node& a, const tree_node& b) { return a.total_ns > b.total_ns; });
  }

  /// These were added up in the measure as they were read.
  void apply(build_profile& build) const {
    const auto scale = [this](auto&... amounts) { ((amounts = stored(static_cast<double>(amounts))), ...); };
    for (compiled_file& file : build.files)
      scale(file.total_ns, file.front_end_ns, file.back_end_ns);
    for (template_row& family : build.template_families)
      scale(family.total_ns, family.self_ns);
    for (header_row& header : build.headers) {
      scale(header.total_ns, header.self_ns);
      for (include_chain& chain : header.chains) {
        scale(chain.total_ns);
        for (auto& file : chain.costliest_files)
          scale(file.second);
      }
    }
  }

private:
  template <class Row>
  void set(Row& row) const {
    const amounts found = wanted_.of(row);
    row.self_ns = stored(found.self);
    row.total_ns = stored(found.total);
  }

  const measure& wanted_;
  double scale_;
};

} // namespace

measure::measure(std::string_view typed) : name_{detail::trimmed(typed)} {
  if (name_.empty() || detail::is_word(name_, "wall") || detail::is_word(name_, "wall_ns"))
    name_ = detail::wall_measure;
  else if (detail::is_word(name_, "count"))
    name_ = detail::count_measure;
}

bool measure::is_built_in() const noexcept { return known_as(name_) != nullptr; }

bool measure::covers_all_phases() const noexcept {
  return known_as(name_) != nullptr && known_as(name_)->covers_all_phases;
}

repeatability measure::repeats() const noexcept {
  if (const known_measure* known = known_as(name_))
    return known->repeats;
  // A time is never exact, whoever measured it.
  return kind() == detail::quantity::time ? repeatability::noisy : repeatability::exact;
}

std::string_view measure::metric_name() const noexcept {
  const std::string_view name = name_;
  return detail::starts_with(name, metric_prefix) && is_no_metric(name.substr(metric_prefix.size()))
             ? name.substr(metric_prefix.size())
             : name;
}

amounts measure::of(const phase_totals& totals, const std::vector<metric>& metrics) const {
  if (is_wall())
    return {static_cast<double>(totals.self_ns), static_cast<double>(totals.total_ns)};
  if (is_count())
    return {static_cast<double>(totals.count), static_cast<double>(totals.count)};
  amounts sums;
  for (const metric& each : metrics) {
    if (holds(each, *this)) {
      sums.self += each.self.as_double();
      sums.total += each.value.as_double();
    }
  }
  return sums;
}

void measure_list::add(const profile& all) {
  for (const phase_row& row : all.phases)
    for (const metric& each : row.metrics)
      if (each.role != attribute_role::property)
        names_.insert(std::string{is_no_metric(each.name) ? metric_prefix : ""}.append(each.name));
}

bool measure_list::has(const measure& wanted) const { return names_.count(wanted.name()) != 0; }

std::vector<measure> measure_list::first(std::size_t most) const {
  std::vector<measure> listed;
  for (const known_measure& each : known_measures)
    if (has(measure{each.name}))
      listed.emplace_back(each.name);
  for (const std::string& name : names_)
    if (known_as(name) == nullptr)
      listed.emplace_back(name);
  listed.resize(std::min(listed.size(), most));
  return listed;
}

result<measure> measure_list::find(const measure& wanted) const {
  if (has(wanted))
    return wanted;
  constexpr std::size_t most_listed = 30;
  const std::string lower = detail::lower_case(wanted.name());
  std::vector<std::string_view> alike;
  std::string listed;
  std::size_t count = 0;
  for (const std::string& name : names_) {
    if (detail::lower_case(name) == lower)
      alike.push_back(name);
    if (++count <= most_listed)
      listed += (count == 1 ? "" : ", ") + name;
  }
  if (alike.size() == 1)
    return measure{alike[0]};
  const known_measure* known = known_as(lower);
  return failure{fmt::format("--metric: no phase has \"{}\"{}; there are: {}{}", wanted.name(),
                             known != nullptr ? fmt::format(" ({})", known->how_to_record) : "", listed,
                             count > most_listed ? ", ..." : "")};
}

std::string describe_unmeasured(const profile& all, const measure& wanted) {
  if (!wanted.covers_all_phases() || is_no_metric(wanted.name()))
    return {};
  std::int64_t missed_ns = 0;
  for (const phase_row& row : all.phases)
    if (std::none_of(row.metrics.begin(), row.metrics.end(),
                     [&wanted](const metric& each) { return holds(each, wanted); }))
      detail::add_capped(missed_ns, detail::working_ns(row));
  return missed_ns <= detail::working_ns(all) / 10
             ? ""
             : fmt::format("phases that took {} of the time have no {}, and are left out",
                           detail::format_percent(missed_ns, detail::working_ns(all)), wanted.name());
}

double amount_outside_phases(const profile& all, const measure& wanted) {
  return wanted.of({}, all.outside_phases).self;
}

void remeasure(profile& all, const measure& wanted) {
  if (wanted.is_wall())
    return;
  all.measure = {wanted.name(), scale_for(all, wanted), describe_unmeasured(all, wanted)};
  const remeasuring change{wanted, all.measure.scale};
  change.apply(all.phases);
  change.apply(all.subjects);
  change.apply(all.without_subject);
  change.apply(all.tree);
  change.apply(all.build);
  all.thread_ns = all.waiting_ns = 0;
  for (const phase_row& row : all.phases)
    detail::add_capped(all.thread_ns, row.self_ns);
  const std::int64_t outside = change.stored(amount_outside_phases(all, wanted));
  if (all.measure.caveat.empty() && outside > std::abs(all.thread_ns) / 10)
    all.measure.caveat =
        fmt::format("another {} came outside any phase", wanted.format(amount_outside_phases(all, wanted)));
}

} // namespace phasetrace::cli
