// The tables of a profile's page. Their figures are those of the report's views.
#pragma once

#include "page_writer.hpp"

#include <phasetrace/analysis/report/views/build.hpp>
#include <phasetrace/analysis/report/views/events.hpp>
#include <phasetrace/analysis/report/views/jobs.hpp>

#include <array>

namespace phasetrace::cli {

/// The profile outlives it.
class profile_tables {
public:
  explicit profile_tables(const profile& all);
  profile_tables(const profile_tables&) = delete;
  profile_tables& operator=(const profile_tables&) = delete;

  /// The tables, and the headers' include chains.
  void write(page_writer& page) const;
  std::string split() const { return build_.split(); }

  /// A subject in all of its phases.
  struct subject_cost {
    std::int64_t self_ns = 0, waiting_ns = 0;
    std::uint32_t phases = 0, first_row = 0;
  };

  struct source {
    /// Its table has only a title yet.
    page_section section;
    detail::row_source rows;
  };

private:
  void add_up_subjects();
  void add_build();
  std::vector<bool> linked_pairs(const page_writer& page) const;
  void write_chains(page_writer& page) const;

  const profile& all_;
  /// The most work first.
  std::vector<subject_cost> costs_;
  /// For each of the profile's subject rows, the index of its subject's cost.
  std::vector<std::uint32_t> ranks_;
  detail::build_lists build_;
  detail::job_lists jobs_;
  std::array<std::vector<detail::event_row>, std::size(detail::series_kinds)> events_;
  std::vector<source> sources_;
};

} // namespace phasetrace::cli
