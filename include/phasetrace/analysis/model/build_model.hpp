// The part of a profile that describes a build: its files, template families and headers. It comes from
// clang's traces, or from the hooks for clang and GCC.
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
  /// The path of the file's trace. If a hook recorded the file, the path of the source file.
  std::string_view name;
  std::int64_t total_ns = 0, front_end_ns = 0, back_end_ns = 0;
  /// The size of the source file and its headers. Only the hooks record it.
  std::int64_t source_bytes = 0;
  bool is_link = false;
};

/// One template instantiation, or one family: the instantiations whose names differ only in their template
/// arguments.
struct template_row {
  /// A family's name looks like `std::vector<$>::push_back`.
  std::string_view name;
  std::uint64_t count = 0;
  /// An instantiation that is nested in another of the same family adds nothing to the family's total.
  std::int64_t total_ns = 0, self_ns = 0;
};

struct include_chain {
  /// The headers between the source file and the included header, starting with the header that the source
  /// file includes. Empty for a direct include.
  std::vector<std::string_view> through;
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  /// The first source file that was seen to include the header through this chain.
  std::string_view example_file;
  /// `files` counts the source files that include the header through this chain. `costliest_files` lists the
  /// ten files in which it cost the most, each with that cost.
  std::uint64_t files = 0;
  std::vector<std::pair<std::string_view, std::int64_t>> costliest_files = {};
};

struct header_row {
  std::string_view name;
  /// How often the header was parsed, and in how many source files.
  std::uint64_t count = 0, files = 0;
  /// `total_ns` includes the headers that this header includes; `self_ns` does not.
  std::int64_t total_ns = 0, self_ns = 0;
  std::vector<include_chain> chains;
  /// The size of this header and the headers that it includes, summed over every time that it was parsed.
  std::int64_t source_bytes = 0;
};

/// Each list is sorted by total, largest first.
struct build_profile {
  std::vector<compiled_file> files;
  std::vector<template_row> template_families;
  std::vector<header_row> headers;
  /// Clang's own count of each phase's outermost calls. It includes calls that were too short for the trace.
  std::map<std::string_view, std::uint64_t> outermost_calls;
};

namespace detail {

/// Whether the file's time is split into front end and back end. False for a link, and for a compiler whose
/// trace does not mark them.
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
