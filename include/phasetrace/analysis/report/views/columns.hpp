// The base columns of a table, and the columns that a user derives from them: "total/mean/ms".
#pragma once

#include <phasetrace/analysis/report/amounts.hpp>
#include <phasetrace/format/measures.hpp>
#include <phasetrace/support/finite.hpp>
#include <phasetrace/support/parse.hpp>
#include <phasetrace/support/result.hpp>
#include <phasetrace/support/strings.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Returns a column's value for the row at the given index.
using cell_reader = std::function<cell(std::size_t)>;

struct base_column {
  std::string name;
  quantity kind = quantity::plain;
  std::string meaning;
  cell_reader read;
  /// The amount that counts as 100%, or nullopt for a column that cannot be added up.
  std::optional<double> whole = {};
  /// Like `read`, but without the inner rows' part. Null if `read` includes no such part.
  cell_reader read_self = {};
  /// Whether `/per_s` divides by self time instead of total time.
  bool is_self = false;
  /// Whether the session itself measured the values, as it does for CPU time.
  bool is_measured = false;
};

/// A base column after applying the steps that the user asked for, such as `/mean` and `/ms`.
struct column {
  std::string name;
  quantity kind = quantity::plain;
  cell_reader read;
  /// Return a row's fraction of the whole: `share` with its inner rows, and `self_share` without. Both are
  /// null if the base column has no `whole`.
  std::function<double(std::size_t)> share = {}, self_share = {};
};

class column_set {
public:
  std::vector<base_column> bases;
  /// The divisors for `/mean` (`calls`) and `/per_s` (the times). Null where the rows have no such value.
  cell_reader calls, total_ns, self_ns;
  /// If true, a unit of the wrong kind is ignored instead of being an error. This is for tables that are
  /// shown together, where a unit suits only some of the tables.
  bool ignores_wrong_units = false;

  result<column> find(std::string_view wanted) const {
    wanted = trimmed(wanted);
    const base_column* const base = longest_match(wanted);
    if (base == nullptr)
      return failure{"there is no metric \"" + std::string{wanted} + "\" here" +
                     (starts_with(wanted, memory_metric)     ? " (run --memory records it)"
                      : starts_with(wanted, cpu_time_metric) ? " (run --cpu-time records it)"
                                                             : "") +
                     "; there are: " + names()};
    derivation derived{*base};
    for (std::string_view rest = wanted.substr(base->name.size()); !rest.empty();) {
      const std::string_view step = rest.substr(1, rest.find('/', 1) - 1);
      rest.remove_prefix(1 + step.size());
      if (const status applied = apply(lower_case(step), derived); !applied)
        return failure{"in \"" + std::string{wanted} + "\": " + applied.error()};
    }
    return finish(base->name + std::string{wanted.substr(base->name.size())}, derived);
  }

private:
  struct derivation {
    base_column from;
    bool is_mean = false, is_rate = false;
    /// The size of the requested unit, or `whole / 100` for a percentage.
    std::optional<double> divisor = {};
  };

  struct unit {
    std::string_view name;
    quantity kind;
    double size;
  };

  static constexpr unit units[] = {
      {"ns", quantity::time, 1},       {"us", quantity::time, 1e3},    {"ms", quantity::time, 1e6},
      {"s", quantity::time, 1e9},      {"b", quantity::size, 1},       {"kb", quantity::size, 1e3},
      {"mb", quantity::size, 1e6},     {"gb", quantity::size, 1e9},    {"kib", quantity::size, 0x1p10},
      {"mib", quantity::size, 0x1p20}, {"gib", quantity::size, 0x1p30}};

  /// Returns the base column with the longest name that `wanted` starts with, or null. Splitting at the first
  /// slash would not do, because users' metric names may contain slashes. Letter case is ignored, except to
  /// choose between names that differ only in case.
  const base_column* longest_match(std::string_view wanted) const {
    const base_column* best = nullptr;
    for (const base_column& each : bases) {
      const std::size_t size = each.name.size();
      const bool matches = starts_with(lower_case(wanted), lower_case(each.name)) &&
                           (wanted.size() == size || wanted[size] == '/');
      if (matches && (best == nullptr || size > best->name.size() ||
                      (size == best->name.size() && starts_with(wanted, each.name))))
        best = &each;
    }
    return best;
  }

  std::string names() const {
    constexpr std::size_t most = 30;
    std::string text;
    for (std::size_t i = 0; i < bases.size() && i < most; ++i)
      text += (i == 0 ? "" : ", ") + bases[i].name;
    return bases.size() > most ? text + ", ..." : text;
  }

  status apply(const std::string& step, derivation& derived) const {
    base_column& from = derived.from;
    if (step == "self") {
      from.read = from.read_self ? from.read_self : from.read;
      from.is_self = true;
    } else if (step == "mean") {
      if (!calls || !from.whole)
        return failure{from.name + " has no mean per call"};
      derived.is_mean = true;
    } else if (step == "per_s" || (step == "s" && from.kind != quantity::time && !ignores_wrong_units)) {
      if (!total_ns)
        return failure{"these rows have no time to divide by"};
      derived.is_rate = true;
    } else if (derived.divisor) {
      return failure{"it has a unit already"};
    } else if (step == "%" || step == "percent") {
      if (!from.whole)
        return failure{from.name + " is not a part of any whole"};
      derived.divisor = *from.whole / 100;
      from.kind = quantity::percent;
    } else {
      return apply_unit(step, derived);
    }
    return {};
  }

  status apply_unit(const std::string& step, derivation& derived) const {
    for (const unit& each : units) {
      if (each.name != step)
        continue;
      if (each.kind == derived.from.kind) {
        derived.divisor = each.size;
        derived.from.kind = quantity::plain;
      } else if (!ignores_wrong_units) {
        return failure{derived.from.name +
                       (each.kind == quantity::time ? " is not a time" : " is not a size")};
      }
      return {};
    }
    return failure{"\"" + step +
                   "\" is not self, mean, %, per_s, or a unit: ns, us, ms, s, B, kB, MB, GB, KiB, MiB, GiB"};
  }

  /// Dividing by zero gives an empty cell.
  static cell_reader divided(cell_reader read, cell_reader read_divisor, double factor) {
    return [read = std::move(read), read_divisor = std::move(read_divisor), factor](std::size_t row) -> cell {
      const cell value = read(row);
      const double divisor = as_double(read_divisor(row));
      return is_numeric(value) && divisor != 0 ? cell{value->as_double() * factor / divisor} : std::nullopt;
    };
  }

  static std::function<double(std::size_t)> share_of(cell_reader read, double whole) {
    return [read = std::move(read), whole](std::size_t row) {
      const double part = whole != 0 ? std::abs(as_double(read(row)) / whole) : 0;
      return is_finite(part) ? part : 0;
    };
  }

  column finish(std::string name, const derivation& derived) const {
    const base_column& from = derived.from;
    column made{std::move(name), from.kind, from.read};
    if (derived.is_mean)
      made.read = divided(made.read, calls, 1);
    if (derived.is_rate)
      made.read = divided(made.read, from.is_self ? self_ns : total_ns, 1e9);
    if (derived.divisor)
      made.read = divided(
          made.read, [by = *derived.divisor](std::size_t) { return cell{by}; }, 1);
    if (from.whole) {
      made.share = share_of(from.read, *from.whole);
      made.self_share = share_of(from.read_self ? from.read_self : from.read, *from.whole);
    }
    return made;
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
