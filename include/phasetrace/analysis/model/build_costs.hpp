// The most expensive templates and functions of a build, found from the subjects of its compilers' phases.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/symbols/family_name.hpp>
#include <phasetrace/format/compile_names.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The time that the compiler's back end spent on one function, or on one family of functions.
struct function_cost {
  std::string_view name;
  /// The number of functions in the family; 0 for a single function.
  std::uint64_t members = 0;
  std::int64_t total_ns = 0, optimiser_ns = 0, machine_code_ns = 0;
};

/// Each list is sorted by total, largest first. The profile must outlive this object.
struct build_costs {
  std::int64_t total_ns = 0, front_end_ns = 0, back_end_ns = 0;
  std::vector<template_row> templates;
  std::vector<function_cost> functions, function_families;
  text_pool family_names;
};

/// A table that adds up rows by name.
template <class Row>
class rows_by_name {
public:
  Row& operator[](std::string_view name) {
    const std::uint32_t id = ids_.find_or_add(hash_bytes(name), static_cast<std::uint32_t>(rows_.size()),
                                              [&](std::uint32_t known) { return rows_[known].name == name; });
    if (id == rows_.size())
      rows_.emplace_back().name = name;
    return rows_[id];
  }

  /// Returns the rows, largest total first. Call only once: it moves the rows out.
  std::vector<Row> sorted() {
    sort_by_total(rows_);
    return std::move(rows_);
  }

private:
  std::vector<Row> rows_;
  id_index ids_;
};

/// Subtracts the time of GCC's garbage collector from each function that it interrupted. A collection is
/// slow, and says nothing about that function.
inline void take_off_collections(const profile& all, std::vector<function_cost>& functions) {
  std::map<std::string_view, std::int64_t> collections;
  for (const subject_row& row : all.subjects)
    if (row.phase == compile_names::collector)
      collections[whole_function(row.subject)] += row.total_ns;
  for (function_cost& each : functions) {
    std::int64_t& part_ns =
        each.optimiser_ns > each.machine_code_ns ? each.optimiser_ns : each.machine_code_ns;
    if (const auto found = collections.find(each.name);
        found != collections.end() && found->second <= part_ns) {
      part_ns -= found->second;
      each.total_ns -= found->second;
    }
  }
  if (!collections.empty())
    sort_by_total(functions);
}

inline build_costs build_costs_of(const profile& all) {
  build_costs costs;
  for (const compiled_file& file : all.build.files) {
    add_capped(costs.total_ns, file.total_ns);
    add_capped(costs.front_end_ns, file.front_end_ns);
    add_capped(costs.back_end_ns, file.back_end_ns);
  }
  rows_by_name<template_row> templates;
  rows_by_name<function_cost> functions, families;
  for (const subject_row& row : all.subjects) {
    namespace names = compile_names;
    const bool is_machine_code =
        row.phase == names::llvm_machine_code || row.phase == names::gcc_machine_code;
    if (row.phase == names::class_template || row.phase == names::function_template ||
        row.phase == names::variable_template) {
      template_row& sums = templates[row.subject];
      sums.count += row.count;
      add_capped(sums.total_ns, row.total_ns);
      add_capped(sums.self_ns, row.self_ns);
    } else if (is_machine_code || row.phase == names::llvm_optimiser || row.phase == names::gcc_optimiser ||
               row.phase == "PassManager<llvm::Function>") {
      function_cost& sums = functions[whole_function(row.subject)];
      add_capped(sums.total_ns, row.total_ns);
      add_capped(is_machine_code ? sums.machine_code_ns : sums.optimiser_ns, row.total_ns);
    }
  }
  costs.templates = templates.sorted();
  costs.functions = functions.sorted();
  take_off_collections(all, costs.functions);
  for (const function_cost& function : costs.functions) {
    const std::string family = family_name(function.name);
    if (family == function.name)
      continue;
    function_cost& sums = families[costs.family_names[costs.family_names.intern(family)]];
    ++sums.members;
    add_capped(sums.total_ns, function.total_ns);
    add_capped(sums.optimiser_ns, function.optimiser_ns);
    add_capped(sums.machine_code_ns, function.machine_code_ns);
  }
  costs.function_families = families.sorted();
  return costs;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
