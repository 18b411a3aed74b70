#include "profile_tables.hpp"

#include "scaling/text_numbers.hpp"

#include <phasetrace/analysis/report/text_report.hpp>

#include <numeric>

namespace phasetrace::cli {
namespace {

using detail::as_double, detail::column, detail::row_source;

constexpr std::size_t most_rows = 20'000, most_metrics = 6, most_chains = 20'000;
constexpr std::string_view pairs_title = "subjects in each phase";

/// Marks the rows that are among the `most` largest in a column.
void mark_largest(const column& ranked, std::size_t most, std::vector<bool>& is_shown) {
  // Those that are largest so far, and the least that a further row must have.
  std::vector<std::pair<double, std::size_t>> kept;
  double threshold = -HUGE_VAL;
  const auto trim = [&] {
    std::nth_element(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(most - 1), kept.end());
    kept.resize(most);
    threshold = -kept.back().first;
  };
  for (std::size_t row = 0; row < is_shown.size(); ++row) {
    if (const double value = as_double(ranked.read(row)); value > threshold)
      kept.emplace_back(-value, row);
    if (kept.size() == 2 * most)
      trim();
  }
  if (kept.size() > most)
    trim();
  for (const auto& [value, row] : kept)
    is_shown[row] = true;
}

detail::cell sum_of_others(const column& summed, const std::vector<bool>& is_shown) {
  if (summed.name != "self" && summed.name != "count" && summed.name != "work")
    return {};
  double sum = 0;
  for (std::size_t row = 0; row < is_shown.size(); ++row)
    sum += is_shown[row] ? 0 : as_double(summed.read(row));
  return sum;
}

/// It has the rows of `is_shown`, and enough of the largest in each column that any can be sorted by.
page_section section_of(const profile_tables::source& source, std::size_t most, std::vector<bool> is_shown) {
  page_section section = source.section;
  detail::report_table& table = section.table;
  const std::size_t count = source.rows.count;
  is_shown.resize(count, count <= most);
  std::vector<column> columns;
  for (const std::string& name : source.rows.usual_columns) {
    columns.push_back(*source.rows.available.find(name));
    table.columns.push_back({name, columns.back().kind});
    if (count > most && !detail::ends_with(name, "/%"))
      mark_largest(columns.back(), std::max<std::size_t>(most / source.rows.usual_columns.size(), 1),
                   is_shown);
  }
  for (std::size_t at = 0; at < count; ++at) {
    if (!is_shown[at] && count > most)
      continue;
    detail::table_row& row = table.rows.emplace_back(source.rows.describe(at));
    for (const column& each : columns) {
      const detail::cell value = each.read(at);
      row.cells.emplace_back(detail::is_numeric(value) ? value : std::nullopt);
    }
  }
  if (table.rows.size() == count)
    return section;
  table.rows.push_back(detail::omitted_rows(count - table.rows.size()));
  for (const column& each : columns)
    section.sums.emplace_back(sum_of_others(each, is_shown));
  return section;
}

row_source phases_with_metrics(const profile& all) {
  row_source source = detail::phase_rows_by_work(all);
  std::vector<std::string>& columns = source.usual_columns;
  const std::size_t most_columns = columns.size() + 1 + most_metrics;
  columns.insert(std::find(columns.begin(), columns.end(), "count") + 1, "total/mean");
  for (const detail::base_column& each : source.available.bases) {
    const auto shows_it = [&each](const std::string& name) {
      return name.substr(0, name.find("/self")) == each.name;
    };
    if (each.whole && columns.size() < most_columns &&
        std::none_of(columns.begin(), columns.end(), shows_it) && source.available.find(each.name))
      columns.push_back(each.name);
  }
  return source;
}

/// Both arguments outlive the result.
row_source subject_cost_rows(const profile& all, const std::vector<profile_tables::subject_cost>& costs) {
  row_source source;
  source.count = costs.size();
  source.describe = [&](std::size_t at) {
    return detail::table_row{std::string{all.subjects[costs[at].first_row].subject}};
  };
  const auto cost_at = [&costs](std::size_t at) { return costs[at]; };
  source = detail::ranked_by_work(detail::with_self_alone(source, all, cost_at), all, cost_at);
  const auto phases = [&costs](std::size_t at) { return detail::cell{costs[at].phases}; };
  source.available.bases.push_back({"phases", detail::quantity::plain, {}, phases});
  source.usual_columns.emplace_back("phases");
  return source;
}

} // namespace

profile_tables::profile_tables(const profile& all) : all_{all}, build_{all}, jobs_{all} {
  add_up_subjects();
  const auto pair_at = [&all](std::size_t at) -> const subject_row& { return all.subjects[at]; };
  sources_ = {
      {{"Phases", {"phase"}, {"phases"}, true}, phases_with_metrics(all)},
      {{"Subjects", {"subject"}, {"subjects"}}, subject_cost_rows(all, costs_)},
      {{"Subjects", {"subject", "phase"}, {std::string{pairs_title}}, !detail::is_of_build(all)},
       detail::ranked_by_work(detail::subject_rows(all), all, pair_at)},
      {{"Samples", {"function", "phase"}, {"sampled functions"}, true}, detail::function_rows(all.samples)}};
  if (!all.build.files.empty())
    add_build();
  if (all.jobs.size() > all.runs.size() || all.processes.empty())
    sources_.push_back(
        {{"Jobs", {"program"}, {"programs"}, detail::coverage_of(all).is_poor() || all.processes.empty()},
         jobs_.programs()});
  for (std::size_t at = 0; at < events_.size(); ++at) {
    const detail::series_kind& kind = detail::series_kinds[at];
    for (const series_row& row : all.*kind.rows)
      events_[at].push_back({row});
    sources_.push_back(
        {{"Events", {"name"}, {kind.title.data()}}, detail::event_rows(all, kind, events_[at])});
  }
}

void profile_tables::add_up_subjects() {
  text_numbers subjects;
  std::vector<subject_cost> costs;
  ranks_.reserve(all_.subjects.size());
  for (const subject_row& row : all_.subjects) {
    const std::uint32_t at = subjects.of(row.subject);
    if (at == costs.size())
      costs.push_back({0, 0, 0, static_cast<std::uint32_t>(ranks_.size())});
    ranks_.push_back(at);
    detail::add_capped(costs[at].self_ns, row.self_ns);
    detail::add_capped(costs[at].waiting_ns, row.waiting_ns);
    ++costs[at].phases;
  }
  costs_ = costs;
  detail::sort_stably(
      costs_, [](const auto& a, const auto& b) { return detail::working_ns(a) > detail::working_ns(b); });
  std::vector<std::uint32_t> rank_of(costs.size());
  for (std::uint32_t rank = 0; rank < costs_.size(); ++rank)
    rank_of[ranks_[costs_[rank].first_row]] = rank;
  for (std::uint32_t& each : ranks_)
    each = rank_of[each];
}

void profile_tables::add_build() {
  using detail::build_part;
  const std::vector<row_source> templates = build_.sources(build_part::templates);
  const std::vector<row_source> functions = build_.sources(build_part::functions);
  const bool are_featured = detail::is_of_build(all_);
  sources_.insert(sources_.end(),
                  {{{"Build", {"file"}, {"files"}, are_featured}, build_.sources(build_part::files)[0]},
                   {{"Build", {"header"}, {"headers"}, are_featured}, build_.sources(build_part::headers)[0]},
                   {{"Build", {"template"}, {"templates"}}, templates[0]},
                   {{"Build", {"family"}, {"template families"}}, templates[1]},
                   {{"Build", {"function"}, {"functions"}}, functions[0]},
                   {{"Build", {"family"}, {"function families"}}, functions[1]}});
}

/// The pairs of phase and subject that a link leads to: each phase's costliest subjects, all phases of the
/// costliest subjects, and a few phases of the next ones.
std::vector<bool> profile_tables::linked_pairs(const page_writer& page) const {
  std::size_t room = page.room_for(most_rows / 2);
  const std::size_t of_each_phase = std::clamp<std::size_t>(room / (all_.phases.size() + 1), 1, 50);
  const std::size_t in_full = page.room_for(200), in_part = page.room_for(most_rows / 3);
  std::vector<bool> is_linked(all_.subjects.size());
  std::unordered_map<const char*, std::size_t> by_phase;
  std::vector<std::size_t> by_subject(in_part);
  // The rows are in the order of their self time.
  for (std::size_t at = 0; at < is_linked.size(); ++at) {
    const std::uint32_t rank = ranks_[at];
    const std::size_t earlier = rank < in_part ? by_subject[rank]++ : SIZE_MAX;
    const bool is_for_phase = room != 0 && by_phase[all_.subjects[at].phase.data()]++ < of_each_phase;
    room -= is_for_phase ? 1 : 0;
    is_linked[at] = is_for_phase || earlier < (rank < in_full ? 100U : 3U);
  }
  return is_linked;
}

/// Each header's costliest chain, and then the costliest of the others.
void profile_tables::write_chains(page_writer& page) const {
  const std::size_t room = page.room_for(most_chains);
  std::vector<std::int64_t> totals;
  for (const header_row& header : all_.build.headers)
    for (const include_chain& chain : header.chains)
      totals.push_back(chain.total_ns);
  std::int64_t threshold = INT64_MIN;
  if (totals.size() > room) {
    std::nth_element(totals.begin(), totals.begin() + static_cast<std::ptrdiff_t>(room), totals.end(),
                     std::greater<>{});
    threshold = totals[room];
  }
  const auto amount = [&](std::int64_t stored) { page.number(detail::amount_in(all_, stored).as_double()); };
  page.rows("chains", all_.build.headers, room, [&](const header_row& header) {
    const auto shown =
        std::count_if(header.chains.begin(), header.chains.end(),
                      [threshold](const include_chain& each) { return each.total_ns > threshold; });
    page.name(header.name);
    page.json.value(header.chains.size());
    page.rows({}, header.chains, std::max<std::size_t>(static_cast<std::size_t>(shown), 1),
              [&](const include_chain& chain) {
                page.json.array([&] {
                  for (const std::string_view through : chain.through)
                    page.name(through);
                });
                amount(chain.total_ns);
                page.json.value(chain.count).value(chain.files);
                page.rows({}, chain.costliest_files, chain.costliest_files.size(), [&](const auto& file) {
                  page.name(file.first);
                  amount(file.second);
                });
              });
  });
}

void profile_tables::write(page_writer& page) const {
  std::vector<page_section> tables;
  tables.reserve(sources_.size());
  for (const source& each : sources_)
    tables.push_back(
        section_of(each, page.room_for(most_rows),
                   each.section.table.title == pairs_title ? linked_pairs(page) : std::vector<bool>{}));
  page.tables(std::move(tables));
  write_chains(page);
}

} // namespace phasetrace::cli
