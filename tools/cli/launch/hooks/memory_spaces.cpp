#include "memory_spaces.hpp"

#include "output/console.hpp"

#include <phasetrace/analysis/report/table/terminal.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/strings.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <vector>

namespace phasetrace::cli {
namespace {

struct accesses {
  std::int64_t loads = 0, stores = 0;
};

struct function_accesses {
  std::string_view name;
  std::int64_t total = 0;
  std::map<std::string_view, accesses> by_space;
};

/// Those with the most come first. Adds the names of their metrics to `metric_names`.
std::vector<function_accesses> functions_in(const profile& all, std::set<std::string_view>& metric_names) {
  std::vector<function_accesses> functions;
  for (const subject_row& row : all.subjects) {
    if (row.phase != "mem-spaces")
      continue;
    function_accesses function{row.subject, 0, {}};
    for (const metric& each : row.metrics) {
      const bool is_load = detail::starts_with(each.name, "loads.");
      if (!is_load && !detail::starts_with(each.name, "stores."))
        continue;
      accesses& space = function.by_space[each.name.substr(each.name.find('.') + 1)];
      (is_load ? space.loads : space.stores) += each.value.as_integer();
      function.total += each.value.as_integer();
      metric_names.insert(each.name);
    }
    if (function.total != 0)
      functions.push_back(std::move(function));
  }
  std::sort(functions.begin(), functions.end(), [](const function_accesses& a, const function_accesses& b) {
    return std::tie(b.total, a.name) < std::tie(a.total, b.name);
  });
  return functions;
}

void add_spaces(const function_accesses& function, detail::report_table& table) {
  for (const auto& [space, counts] : function.by_space)
    table.rows.push_back({std::string{function.name}, {}, {counts.loads, counts.stores, space}});
}

} // namespace

std::string format_memory_spaces(const profile& all, std::size_t width, const std::string& quoted_folder) {
  constexpr std::size_t most_shown = 20;
  std::set<std::string_view> metric_names;
  const std::vector<function_accesses> functions = functions_in(all, metric_names);
  if (functions.empty())
    return "no function has a load or a store\n\n";

  detail::report_table table{"function", {{"loads"}, {"stores"}, {"space", detail::quantity::text}}};
  table.add_first(most_shown, functions, add_spaces);

  std::string columns;
  for (const std::string_view name : metric_names)
    columns.append(columns.empty() ? "" : ",").append(name);
  return detail::format_table(table, width).substr(1) + "for every function: phasetrace report " +
         quoted_folder + " --latest --view subjects --include '^mem-spaces$' --top 0 --metrics " +
         detail::shell_quoted(detail::printable(columns)) + "\n\n";
}

} // namespace phasetrace::cli
