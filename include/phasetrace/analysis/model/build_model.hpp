// The part of a profile that clang's traces, and the hooks for clang and GCC, give: its files, families of
// templates, and headers.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct compiled_file {
  /// The path of its trace; from a hook, that of the source file.
  std::string_view name;
  std::int64_t total_ns = 0, front_end_ns = 0, back_end_ns = 0;
  /// With its headers. Only the hooks know it.
  std::int64_t source_bytes = 0;
  bool is_link = false;
};

/// One instantiation; or a family, whose names differ only in their template arguments.
struct template_row {
  /// A family's is such as `std::vector<$>::push_back`.
  std::string_view name;
  std::uint64_t count = 0;
  /// An instantiation inside another of the family adds nothing to the total.
  std::int64_t total_ns = 0, self_ns = 0;
};

struct include_chain {
  /// The headers in between, starting with the one that the source file includes. Empty for a direct include.
  std::vector<std::string_view> through;
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  /// The first file that was seen to include it this way.
  std::string_view example_file;
  /// The files that include it this way; and the ten of those in which it cost the most, with that cost.
  std::uint64_t files = 0;
  std::vector<std::pair<std::string_view, std::int64_t>> costliest_files = {};
};

struct header_row {
  std::string_view name;
  /// How often it was parsed, and in how many files.
  std::uint64_t count = 0, files = 0;
  /// With and without the headers that it includes.
  std::int64_t total_ns = 0, self_ns = 0;
  std::vector<include_chain> chains;
  /// With the headers that it includes, over all the times that it was parsed.
  std::int64_t source_bytes = 0;
};

/// Each list has the largest total first.
struct build_profile {
  std::vector<compiled_file> files;
  std::vector<template_row> template_families;
  std::vector<header_row> headers;
  /// Clang's own count of each phase's outermost calls. It includes those too short for the trace.
  std::map<std::string_view, std::uint64_t> outermost_calls;
};

namespace detail {

/// False for a link, and for a compiler whose trace does not mark its front and back end.
inline bool has_parts(const compiled_file& file) noexcept {
  return file.front_end_ns != 0 || file.back_end_ns != 0;
}

template <class Row>
void sort_by_total(std::vector<Row>& rows) {
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.total_ns != b.total_ns ? a.total_ns > b.total_ns : a.name < b.name;
  });
}

} // namespace detail

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
