// Reading profiles in tests, and finding things in them.
#pragma once

#include <phasetrace/analysis/model/model.hpp>

#include <stdexcept>
#include <string>
#include <vector>

namespace test {

/// Throws if it cannot be read.
phasetrace::profile read(const std::string& path);

template <class Row>
const Row& named(const std::vector<Row>& rows, std::string_view name) {
  for (const Row& row : rows)
    if (row.name == name)
      return row;
  throw std::out_of_range{"no row called " + std::string{name}};
}

const phasetrace::subject_row& subject(const phasetrace::profile& all, std::string_view phase,
                                       std::string_view subject);
/// 0 if there is no such phase.
std::uint64_t count_of(const phasetrace::profile& all, std::string_view phase);
std::int64_t sum_of_self_times(const phasetrace::profile& all);

/// Names and counts, children by name: "compile*1(emit*1 parse*2)".
std::string shape(const std::vector<phasetrace::tree_node>& nodes);
/// "compile:a.c > parse:a.c", with " | " between threads.
std::string open_phases(const phasetrace::process_info& process);

struct timeline {
  struct entry {
    std::string name, subject;
    std::int64_t start_ns, end_ns;
    bool incomplete;
  };
  std::vector<entry> phases;
  std::size_t messages = 0;
  std::vector<std::string> warnings;
};
timeline timeline_of(const phasetrace::profile& all);

std::string chrome_trace(const phasetrace::profile& all);
std::string text_report(const phasetrace::profile& all);
std::string json_report(const phasetrace::profile& all);

} // namespace test
