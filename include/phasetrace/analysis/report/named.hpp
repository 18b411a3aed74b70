// Finding the entry of a table by the name that a user typed.
#pragma once

#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/strings.hpp>

#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

template <class Table>
std::string names_in(const Table& table) {
  std::string names;
  for (const auto& each : table)
    names.append(names.empty() ? "" : ", ").append(each.name);
  return names;
}

/// Returns the entry called `name`. `noun` is the error message's word for an entry, such as "view".
template <class Entry, class Table>
result<Entry> find_named(const Table& table, const std::string& noun, std::string_view name) {
  for (const Entry& each : table)
    if (each.name == lower_case(trimmed(name)))
      return each;
  return failure{"unknown " + noun + " \"" + std::string{name} + "\"; the " + noun +
                 "s are: " + names_in(table)};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
