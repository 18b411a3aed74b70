// Adding up what clang's traces say about files, families of templates, and headers.
#pragma once

#include "trace.hpp"

#include <unordered_map>

namespace phasetrace::cli {

class build_totals {
public:
  /// The result's text goes into `texts`, which is the same pool each time.
  void add(trace& read, const std::string& path, detail::text_pool& texts);
  /// Call once, while the pool is alive.
  build_profile finish();

private:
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
  };

  void add_families(trace& read, const trace_thread& thread);
  void add_headers(trace& read, const trace_thread& thread);
  std::uint32_t chain_to(std::string_view path, std::uint32_t parent);

  detail::text_pool* texts_ = nullptr;
  build_profile built_;
  std::unordered_map<text_id, counted<template_row>> families_;
  std::unordered_map<text_id, counted<header_row>> headers_;
  /// By the id of an instantiation's name, and of a header's path as clang spelled it.
  std::unordered_map<text_id, counted<template_row>*> family_of_;
  std::unordered_map<text_id, counted<header_row>*> header_of_;
  std::vector<chain> chains_{1};
  detail::id_index chain_ids_;
};

} // namespace phasetrace::cli
