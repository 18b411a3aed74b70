// The subject rows of a profile that is being built. A large build has millions of them.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/text_pool.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Rows are indexed by subject first, and then by phase. Several phases usually run on one subject in turn,
/// so their lookups hit the CPU cache.
class subject_table {
public:
  using row_id = std::uint32_t;

  std::size_t size() const noexcept { return rows_.size(); }
  /// The reference is valid until a row is added.
  subject_row& operator[](row_id id) noexcept { return rows_[id]; }
  /// How many of the row's calls enclose the node that the builder is visiting.
  std::uint32_t& enclosing_calls(row_id id) noexcept { return enclosing_calls_[id]; }

  row_id find_or_add(text_id phase, text_id subject, const text_pool& texts) {
    if (subject >= by_subject_.size())
      by_subject_.resize(texts.size());
    std::vector<entry>& entries = by_subject_[subject];
    const auto place =
        std::lower_bound(entries.begin(), entries.end(), phase,
                         [](const entry& each, text_id wanted) { return each.phase < wanted; });
    if (place != entries.end() && place->phase == phase)
      return place->row;
    // Grow in large steps. Unused capacity takes no physical memory, but a reallocation needs twice the
    // memory of the rows.
    if (rows_.size() == rows_.capacity())
      rows_.reserve(std::max<std::size_t>(64, rows_.size() * (rows_.size() < 1'000'000 ? 16 : 2)));
    rows_.emplace_back().phase = texts[phase];
    rows_.back().subject = texts[subject];
    enclosing_calls_.push_back(0);
    return entries.insert(place, {phase, static_cast<row_id>(rows_.size() - 1)})->row;
  }

  /// Returns the rows sorted by self time, largest first, and then by phase and subject. Call only once: it
  /// moves the rows out.
  std::vector<subject_row> take_sorted(const text_pool& texts) {
    std::vector<sort_key> keys = take_keys(texts);
    std::sort(keys.begin(), keys.end(), [](const sort_key& a, const sort_key& b) {
      return a.self_ns != b.self_ns ? a.self_ns > b.self_ns : a.by_name < b.by_name;
    });
    // Permute the rows in place, one cycle at a time, because a second copy of them might not fit in memory.
    for (row_id first = 0; first < keys.size(); ++first) {
      for (row_id at = first; keys[at].row != at;) {
        const row_id from = std::exchange(keys[at].row, at);
        if (from != first)
          std::swap(rows_[at], rows_[from]);
        at = from != first ? from : at;
      }
    }
    return std::move(rows_);
  }

private:
  struct entry {
    text_id phase;
    row_id row;
  };

  /// Short phases often have equal times. Breaking each tie by comparing strings would take most of a
  /// report's time, so the key holds a precomputed rank.
  struct sort_key {
    std::int64_t self_ns;
    /// The row's rank when the rows are sorted by phase name and then by subject.
    std::uint32_t by_name;
    row_id row;
  };

  std::vector<sort_key> take_keys(const text_pool& texts) {
    const std::vector<std::vector<entry>> by_subject = std::exchange(by_subject_, {});
    std::vector<std::uint32_t> places(texts.size());
    std::vector<text_id> phases, subjects;
    for (text_id subject = 0; subject < by_subject.size(); ++subject) {
      if (!by_subject[subject].empty())
        subjects.push_back(subject);
      for (const entry& each : by_subject[subject])
        if (places[each.phase]++ == 0)
          phases.push_back(each.phase);
    }
    for (std::vector<text_id>* ids : {&phases, &subjects})
      std::sort(ids->begin(), ids->end(), [&texts](text_id a, text_id b) { return texts[a] < texts[b]; });
    // A prefix sum turns each phase's number of rows into the rank of its first row.
    std::uint32_t next = 0;
    for (const text_id phase : phases)
      next += std::exchange(places[phase], next);
    std::vector<sort_key> keys(rows_.size());
    for (const text_id subject : subjects)
      for (const entry& each : by_subject[subject])
        keys[each.row] = {rows_[each.row].self_ns, places[each.phase]++, each.row};
    return keys;
  }

  std::vector<subject_row> rows_;
  std::vector<std::uint32_t> enclosing_calls_;
  /// Indexed by subject id. Each inner vector is sorted by phase id.
  std::vector<std::vector<entry>> by_subject_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
