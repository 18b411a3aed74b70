// The flat view and the subjects view.
#pragma once

#include <phasetrace/analysis/report/views/phase_columns.hpp>
#include <phasetrace/analysis/report/views/selection.hpp>

#include <cstddef>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

template <class Row>
std::string marks_with_waiting(const Row& row) {
  return marks_of(row) + (row.waiting_ns > row.self_ns / 2 ? "[waiting]" : "");
}

/// Replaces the columns of `source` with self time alone. `row_at(index)` returns a row.
template <class RowAt>
row_source with_self_alone(row_source source, const profile& all, RowAt row_at) {
  const auto self = [&all, row_at](std::size_t at) { return cell{amount_in(all, row_at(at).self_ns)}; };
  source.available.bases = {{"self", quantity_of(all), {}, self, amount_in(all, all.thread_ns).as_double()}};
  source.usual_columns = {"self", "self/%"};
  return source;
}

/// If any phase waited, replaces the first two default columns with `work` (self time less waiting) and
/// `work/%`. `row_at(index)` returns a row.
template <class RowAt>
row_source ranked_by_work(row_source source, const profile& all, RowAt row_at) {
  if (all.waiting_ns == 0)
    return source;
  const auto read = [row_at](std::size_t at) { return cell{working_ns(row_at(at))}; };
  source.available.bases.insert(
      source.available.bases.begin(),
      {"work", quantity::time, "self time, less waiting", read, static_cast<double>(working_ns(all))});
  source.usual_columns[0] = "work";
  source.usual_columns[1] = "work/%";
  return source;
}

inline row_source phase_rows(const profile& all) {
  row_source source;
  source.title = "phases";
  source.count = all.phases.size();
  source.available = phase_columns(all, [&all](std::size_t row) {
    return measured_row{all.phases[row], all.phases[row].metrics};
  });
  source.usual_columns = with_resources({"self", "self/%", "total", "count"}, source.available, "/self");
  source.describe = [&all](std::size_t row) {
    return table_row{std::string{all.phases[row].name}, {}, {}, marks_with_waiting(all.phases[row])};
  };
  return source;
}

inline row_source phase_rows_by_work(const profile& all) {
  return ranked_by_work(phase_rows(all), all,
                        [&all](std::size_t at) -> const phase_row& { return all.phases[at]; });
}

inline row_source subject_rows(const profile& all) {
  row_source source;
  source.title = "subjects (and their phases)";
  source.count = all.subjects.size();
  source.available = phase_columns(all, [&all](std::size_t row) {
    return measured_row{all.subjects[row], all.subjects[row].metrics};
  });
  const auto mean_size = [&all](std::size_t at) {
    const std::optional<double> mean = all.subjects[at].mean_size();
    return mean ? cell{*mean} : std::nullopt;
  };
  source.available.bases.push_back({"size", quantity::plain, "the subject's mean size", mean_size});
  source.usual_columns = {"self", "self/%", "total", "count"};
  if (std::any_of(all.subjects.begin(), all.subjects.end(),
                  [](const subject_row& row) { return row.sized_count != 0; }))
    source.usual_columns.emplace_back("size");
  source.describe = [&all](std::size_t at) {
    const subject_row& row = all.subjects[at];
    return table_row{std::string{row.subject}, std::string{row.phase}, {}, marks_with_waiting(row)};
  };
  return source;
}

inline result<view_content> flat_view(const profile& all, const view_options& options) {
  return content_of(list_of(phase_rows(all), options));
}

inline result<view_content> subjects_view(const profile& all, const view_options& options) {
  if (all.subjects.empty())
    return view_content{{}, {"No phase had a subject."}};
  return content_of(list_of(subject_rows(all), options));
}

inline std::vector<base_column> flat_metrics(const profile& all) { return phase_rows(all).available.bases; }
inline std::vector<base_column> subjects_metrics(const profile& all) {
  return subject_rows(all).available.bases;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
