// What the JSON of diff, scaling and backends have in common.
#pragma once

#include "compare/statistics.hpp"

#include <phasetrace/analysis/report/text/json_writer.hpp>

#include <limits>
#include <string>
#include <vector>

namespace phasetrace::cli {

/// It is written as null.
inline constexpr double unknown_number = std::numeric_limits<double>::quiet_NaN();

/// An exact count stays an integer.
inline number as_number(double amount) {
  return amount == std::round(amount) && std::abs(amount) < 0x1p53 ? number{std::llround(amount)}
                                                                   : number{amount};
}

inline void write_texts(detail::json_writer& json, const std::vector<std::string>& texts) {
  json.array([&] {
    for (const std::string& text : texts)
      json.value(text);
  });
}

/// `write(json)` adds the keys between the schema's version and the warnings.
template <class Write>
std::string json_document(const std::vector<std::string>& warnings, Write write) {
  std::string text;
  detail::output out{text};
  detail::json_writer json{out};
  json.object([&] {
    write(json.field("schema_version", detail::schema_version));
    write_texts(json.key("warnings"), warnings);
  });
  out.put('\n');
  out.flush();
  return text;
}

} // namespace phasetrace::cli
