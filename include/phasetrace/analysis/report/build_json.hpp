// What compilers' phases say about a build, as JSON.
#pragma once

#include <phasetrace/analysis/model/build_costs.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>

#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline void write_header(const header_row& row, json_writer& json) {
  json.field("name", row.name).field("count", row.count).field("files", row.files);
  json.field("total_ns", row.total_ns).field("self_ns", row.self_ns);
  if (row.source_bytes != 0)
    json.field("source_bytes", row.source_bytes);
  json.key("chains").objects(row.chains, [&json](const include_chain& chain) {
    json.key("through").array([&] {
      for (const std::string_view header : chain.through)
        json.value(header);
    });
    json.field("count", chain.count)
        .field("total_ns", chain.total_ns)
        .field("example_file", chain.example_file);
  });
}

/// Writes members into the JSON object that the caller has opened.
inline void write_build(const profile& all, json_writer& json) {
  const auto write_times = [&json](const auto& row) {
    json.field("total_ns", row.total_ns)
        .field("front_end_ns", row.front_end_ns)
        .field("back_end_ns", row.back_end_ns);
  };
  const auto write_template = [&json](const template_row& row) {
    json.field("name", row.name)
        .field("count", row.count)
        .field("total_ns", row.total_ns)
        .field("self_ns", row.self_ns);
  };
  const auto write_function = [&json](const function_cost& row) {
    json.field("name", row.name).field("total_ns", row.total_ns);
    json.field("optimiser_ns", row.optimiser_ns).field("machine_code_ns", row.machine_code_ns);
  };
  const build_costs costs = build_costs_of(all);
  write_times(costs);
  json.key("files").objects(all.build.files, [&](const compiled_file& file) {
    json.field("name", file.name);
    write_times(file);
    if (file.source_bytes != 0)
      json.field("source_bytes", file.source_bytes);
  });
  json.key("templates").objects(costs.templates, write_template);
  json.key("template_families").objects(all.build.template_families, write_template);
  json.key("functions").objects(costs.functions, write_function);
  json.key("function_families").objects(costs.function_families, [&](const function_cost& row) {
    write_function(row);
    json.field("members", row.members);
  });
  json.key("headers").objects(all.build.headers, [&json](const header_row& row) { write_header(row, json); });
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
