// Adding up what compilers' phases say about files, families of templates, and headers.
#pragma once

#include "measures/measure.hpp"

#include <phasetrace/analysis/model/build_model.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>

#include <unordered_map>

namespace phasetrace::cli {

class build_totals {
public:
  /// The pool holds the text of all calls, and of the result. Costs are added up in `by`.
  build_totals(detail::text_pool& texts, measure by) : texts_{texts}, by_{std::move(by)} {}

  /// A trace is one file. Call before its threads.
  void begin_trace(std::string_view path, std::int64_t total_ns);
  void add_traced(const detail::thread_calls& thread) { add(thread, true); }
  void add_count_by_clang(std::string_view phase, std::uint64_t count);

  /// Each compile or link that a hook recorded is a file. Any other thread is ignored.
  void add_recorded(const detail::thread_calls& thread);

  /// Call once.
  build_profile finish();

private:
  using text_id = detail::text_id;

  template <class Row>
  struct counted {
    Row row;
    std::uint32_t enclosing = 0;
    /// The number of the last file that had it.
    std::size_t last_file = 0;
  };

  /// One way to reach a header. Chain 0 stands for the source file.
  struct chain {
    std::uint32_t parent = 0;
    counted<header_row>* header = nullptr;
    include_chain totals;
    std::size_t last_file = 0;
  };

  struct phase_names {
    text_id compile, link, front_end, back_end, header, class_template, function_template, variable_template,
        source_bytes;
  };

  phase_names find_names();
  void add(const detail::thread_calls& thread, bool is_traced);
  std::vector<std::int64_t> costs_of(const detail::thread_calls& thread);
  /// Null unless the call instantiates a template.
  counted<template_row>* family_of(const detail::call_node& call);
  void add_to_chain(chain& reached, std::uint64_t count, std::int64_t cost) const;
  void enter_header(const detail::call_node& call, std::int64_t cost, std::int64_t source_bytes);
  /// How much of a cost the call around it holds too. Calls are counted for each phase alone.
  std::int64_t part_of_outer(std::int64_t cost) const { return by_.is_count() ? 0 : cost; }
  std::uint32_t chain_to(text_id path, std::uint32_t parent);

  detail::text_pool& texts_;
  const measure by_;
  const phase_names names_ = find_names();
  build_profile built_;
  std::unordered_map<text_id, counted<template_row>> families_;
  std::unordered_map<text_id, counted<header_row>> headers_;
  /// By the id of an instantiation's name.
  std::unordered_map<text_id, counted<template_row>*> family_of_;
  std::vector<chain> chains_{1};
  detail::id_index chain_ids_;
  /// The one that leads to the current call.
  std::uint32_t chain_ = 0;
};

} // namespace phasetrace::cli
