// The views of what clang and GCC compiled: files, templates, functions and headers, and the build view,
// which combines all four.
#pragma once

#include <phasetrace/analysis/model/build_costs.hpp>
#include <phasetrace/analysis/report/views/selection.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A builder for a `row_source`. The vector of rows must outlive that source.
template <class Row>
class build_rows {
public:
  /// Costs are in the measure of `all`. Percentages are relative to `whole_ns`.
  build_rows(std::string title, const std::vector<Row>& rows, const profile& all, std::int64_t whole_ns)
      : rows_{rows}, all_{all}, whole_ns_{whole_ns} {
    source_.title = std::move(title);
    source_.count = rows.size();
    source_.describe = [&rows](std::size_t at) { return table_row{std::string{rows[at].name}}; };
  }

  build_rows& cost(const char* name, const char* meaning, std::int64_t Row::*member,
                   bool (*applies)(const Row&) = nullptr) {
    const auto read = [&rows = rows_, &all = all_, member, applies](std::size_t at) {
      return applies == nullptr || applies(rows[at]) ? cell{amount_in(all, rows[at].*member)} : cell{};
    };
    return add({name, quantity_of(all_), meaning, read, amount_in(all_, whole_ns_).as_double()});
  }

  build_rows& count(const char* name, const char* meaning, std::uint64_t Row::*member) {
    if (!source_.available.calls)
      source_.available.calls = reader(member);
    return add({name, quantity::plain, meaning, reader(member)});
  }

  /// Adds the column `source_bytes`, unless it is 0 in every row or is already the profile's measure.
  build_rows& source_bytes(const char* meaning) {
    double sum = 0;
    for (const Row& row : rows_)
      sum += static_cast<double>(row.source_bytes);
    return sum > 0 && all_.measure.name != compile_names::source_bytes
               ? add({"source_bytes", quantity::size, meaning, reader(&Row::source_bytes)})
               : *this;
  }

  row_source done() { return std::move(source_); }

private:
  template <class Value>
  cell_reader reader(Value Row::*member) const {
    return [&rows = rows_, member](std::size_t at) { return cell{rows[at].*member}; };
  }

  build_rows& add(base_column added) {
    source_.usual_columns.push_back(added.name);
    source_.available.bases.push_back(std::move(added));
    return *this;
  }

  const std::vector<Row>& rows_;
  const profile& all_;
  std::int64_t whole_ns_;
  row_source source_;
};

template <class Row>
build_rows(std::string, const std::vector<Row>&, const profile&, std::int64_t) -> build_rows<Row>;

enum class build_part { files, templates, functions, headers, all };

/// The profile must outlive this object.
class build_lists {
public:
  explicit build_lists(const profile& all) : all_{all}, build_{all.build}, costs_{build_costs_of(all)} {}

  /// Returns a line that splits the cost into front end, back end, linking and other compilers, or "" if no
  /// file has a front or back end.
  std::string split() const {
    if (std::none_of(build_.files.begin(), build_.files.end(), has_parts))
      return {};
    std::int64_t links_ns = 0, others_ns = 0;
    for (const compiled_file& file : build_.files)
      add_capped(file.is_link ? links_ns : others_ns, has_parts(file) ? 0 : file.total_ns);
    std::string text;
    for (const auto& [name, ns] : {std::pair{"front end", costs_.front_end_ns},
                                   {"back end", costs_.back_end_ns},
                                   {"linking", links_ns},
                                   {"other compilers", others_ns}})
      if (ns != 0)
        text += fmt::format("{}{} {} ({})", text.empty() ? "" : ", ", name, format_amount(all_, ns),
                            format_percent(ns, costs_.total_ns));
    return text;
  }

  /// This object must outlive the returned sources.
  std::vector<row_source> sources(build_part part) const {
    const auto has = [part](build_part each) { return part == each || part == build_part::all; };
    std::vector<row_source> made;
    if (has(build_part::files))
      made.push_back(files());
    if (has(build_part::templates))
      made.insert(made.end(), {templates("templates", costs_.templates),
                               templates("template families", build_.template_families)});
    if (has(build_part::functions))
      made.insert(made.end(), {functions("functions", costs_.functions),
                               functions("function families", costs_.function_families)});
    if (has(build_part::headers))
      made.push_back(headers());
    return made;
  }

  /// Inserts under each header in `table` its `most` costliest include chains, or all chains if `most` is 0.
  void add_chains(report_table& table, std::size_t most) const {
    rows_by_name<named_header> by_name;
    for (const header_row& header : build_.headers)
      by_name[header.name].header = &header;
    for (const table_row& row : std::exchange(table.rows, {})) {
      table.rows.push_back(row);
      if (row.omitted == 0)
        table.add_first(
            most, by_name[row.name].header->chains,
            [this](const include_chain& chain, report_table& into) { add_chain(chain, into); }, 1);
    }
  }

  /// Returns the headers, each with its costliest include chain as the row's context.
  row_source headers_with_way_in() const {
    row_source source = headers();
    source.title = "headers (and their costliest way in)";
    source.describe = [&rows = build_.headers](std::size_t at) {
      return table_row{std::string{rows[at].name}, chain_text(rows[at].chains[0])};
    };
    return source;
  }

private:
  struct named_header {
    std::string_view name;
    const header_row* header = nullptr;
  };

  /// "through a.h > b.h", or "directly".
  static std::string chain_text(const include_chain& chain) {
    std::string text;
    for (const std::string_view header : chain.through)
      text.append(text.empty() ? "through " : " > ").append(file_name_of(header));
    return text.empty() ? "directly" : text;
  }

  void add_chain(const include_chain& chain, report_table& table) const {
    table_row row{chain_text(chain),
                  (chain.count > 1 ? "as in " : "in ") + std::string{file_name_of(chain.example_file)}};
    row.depth = 1;
    for (const table_column& each : table.columns)
      row.cells.emplace_back(each.name == "total"   ? cell{amount_in(all_, chain.total_ns)}
                             : each.name == "count" ? cell{chain.count}
                                                    : cell{""});
    table.rows.push_back(std::move(row));
  }

  row_source files() const {
    return build_rows{"files", build_.files, all_, costs_.total_ns}
        .cost("total", "the whole compile", &compiled_file::total_ns)
        .cost("front_end", "parsing, templates and making IR", &compiled_file::front_end_ns, has_parts)
        .cost("back_end", "optimising and making machine code", &compiled_file::back_end_ns, has_parts)
        .source_bytes("the file with its headers")
        .done();
  }

  row_source templates(const char* title, const std::vector<template_row>& rows) const {
    return build_rows{title, rows, all_, costs_.total_ns}
        .cost("total", "with the instantiations inside it", &template_row::total_ns)
        .cost("self", "without inner phases", &template_row::self_ns)
        .count("count", "instantiations", &template_row::count)
        .done();
  }

  row_source functions(const char* title, const std::vector<function_cost>& rows) const {
    build_rows made{title, rows, all_, costs_.total_ns};
    made.cost("total", "in the back end", &function_cost::total_ns)
        .cost("optimiser", "in the passes over functions", &function_cost::optimiser_ns)
        .cost("machine_code", "in making machine code", &function_cost::machine_code_ns);
    if (&rows == &costs_.function_families)
      made.count("members", "the functions in a family", &function_cost::members);
    return made.done();
  }

  row_source headers() const {
    return build_rows{"headers", build_.headers, all_, costs_.total_ns}
        .cost("total", "with the headers that it includes", &header_row::total_ns)
        .cost("self", "without them", &header_row::self_ns)
        .count("count", "times that it was parsed", &header_row::count)
        .count("files", "source files that include it", &header_row::files)
        .source_bytes("parsed, with the headers that it includes")
        .done();
  }

  const profile& all_;
  const build_profile& build_;
  build_costs costs_;
};

template <build_part Part>
result<view_content> build_part_view(const profile& all, const view_options& given) {
  if (all.build.files.empty())
    return view_content{{},
                        {"This view needs clang or GCC under phasetrace run --hook all, or clang's traces: "
                         "compile with -ftime-trace."}};
  constexpr std::size_t usual_top = 10, usual_chains = 3;
  view_options options = given;
  if (Part == build_part::all && !options.top)
    options.top = usual_top;
  const build_lists lists{all};
  view_content content;
  for (const row_source& source : lists.sources(Part)) {
    result<report_table> table = list_of(source, options);
    if (!table)
      return failure{table.error()};
    content.tables.push_back(std::move(*table));
  }
  if (Part == build_part::headers || Part == build_part::all)
    lists.add_chains(content.tables.back(), options.top == std::size_t{0} ? 0 : usual_chains);
  if (Part == build_part::files || Part == build_part::all)
    if (std::string split = lists.split(); !split.empty())
      content.remarks.push_back(std::move(split));
  return content;
}

/// Use only the columns' names and meanings: their readers may dangle. The build view offers the columns that
/// all its lists have in common.
template <build_part Part>
std::vector<base_column> build_part_metrics(const profile& all) {
  std::vector<base_column> bases = build_lists{all}.sources(Part)[0].available.bases;
  return Part == build_part::all
             ? std::vector<base_column>{{"total", quantity::time, "as in each of those views", {}}}
             : bases;
}

/// Caches the first rows of each list, because the summary is formatted with several list lengths.
class build_summary {
public:
  /// `longest` is the largest number of rows per list that `format` will be asked for, or 0 for all.
  build_summary(const profile& all, std::size_t longest) {
    const build_lists lists{all};
    split_ = lists.split();
    view_options options;
    options.top = longest;
    for (const row_source& source : lists.sources(build_part::all))
      if (source.title != "function families")
        tables_.push_back(
            *list_of(source.title == "headers" ? lists.headers_with_way_in() : source, options));
  }

  const std::string& split() const noexcept { return split_; }

  std::string format(const report_options& options) const {
    std::string text;
    for (report_table table : tables_) {
      const std::size_t named = table.rows.size() - (table.omitted() != 0 ? 1 : 0);
      table.rows.resize(options.top == 0 ? named : std::min(named, options.top));
      text += format_table(table, options.width, options.colour);
    }
    return text;
  }

private:
  std::string split_;
  std::vector<report_table> tables_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
