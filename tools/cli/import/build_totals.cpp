#include "build_totals.hpp"

#include "nesting.hpp"

#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/analysis/symbols/family_name.hpp>

#include <algorithm>
#include <filesystem>

namespace phasetrace::cli {
namespace {

using detail::add_capped, detail::sort_by_total;

std::int64_t outermost_ns(const trace_thread& thread, text_id name) {
  std::int64_t sum = 0, counted_from = INT64_MAX;
  for (auto span = thread.spans.rbegin(); span != thread.spans.rend(); ++span) {
    if (span->name == name && span->start_ns < counted_from) {
      add_capped(sum, span->length_ns());
      counted_from = span->start_ns;
    }
  }
  return sum;
}

} // namespace

void build_totals::add(trace& read, const std::string& path, detail::text_pool& texts) {
  texts_ = &texts;
  compiled_file& file = built_.files.emplace_back();
  file.name = texts[texts.intern(path)];
  for (const trace_process& process : read.processes) {
    add_capped(file.total_ns, process.end_ns - process.start_ns);
    for (const trace_thread& thread : process.threads) {
      add_capped(file.front_end_ns, outermost_ns(thread, read.texts.intern("Frontend")));
      add_capped(file.back_end_ns, outermost_ns(thread, read.texts.intern("Backend")));
      add_families(read, thread);
      add_headers(read, thread);
    }
  }
  for (const trace_summary& each : read.summaries)
    built_.outermost_calls[texts[texts.intern(read.texts[each.name])]] += each.count;
}

void build_totals::add_families(trace& read, const trace_thread& thread) {
  const text_id of_class = read.texts.intern("InstantiateClass");
  const text_id of_function = read.texts.intern("InstantiateFunction");
  const std::vector<trace_span>& spans = thread.spans;
  std::vector<counted<template_row>*> families(spans.size());
  const auto enter = [&](std::uint32_t at) {
    const trace_span& span = spans[at];
    if (span.parent != no_parent && families[span.parent] != nullptr)
      add_capped(families[span.parent]->row.self_ns, -span.length_ns());
    if ((span.name != of_class && span.name != of_function) || span.subject == 0)
      return;
    counted<template_row>*& family = family_of_[texts_->intern(read.texts[span.subject])];
    if (family == nullptr) {
      const text_id name = texts_->intern(detail::family_name(read.texts[span.subject]));
      family = &families_[name];
      family->row.name = (*texts_)[name];
    }
    families[at] = family;
    ++family->row.count;
    add_capped(family->row.self_ns, span.length_ns());
    add_capped(family->row.total_ns, family->enclosing++ == 0 ? span.length_ns() : 0);
  };
  walk(spans, enter, [&](std::uint32_t at) {
    if (families[at] != nullptr)
      --families[at]->enclosing;
  });
}

std::uint32_t build_totals::chain_to(std::string_view path, std::uint32_t parent) {
  counted<header_row>*& header = header_of_[texts_->intern(path)];
  if (header == nullptr) {
    // Clang names a header by the way that it was found: "lib/../include/a.h" and "./include/a.h".
    const text_id name = texts_->intern(std::filesystem::path{path}.lexically_normal().string());
    header = &headers_[name];
    header->row.name = (*texts_)[name];
  }
  const std::uint32_t id =
      chain_ids_.find_or_add(detail::hash_pair(parent, reinterpret_cast<std::uintptr_t>(header)),
                             static_cast<std::uint32_t>(chains_.size()), [&](std::uint32_t known) {
                               return chains_[known].parent == parent && chains_[known].header == header;
                             });
  if (id == chains_.size())
    chains_.push_back({parent, header, {{}, 0, 0, built_.files.back().name}});
  return id;
}

void build_totals::add_headers(trace& read, const trace_thread& thread) {
  const text_id source = read.texts.intern("Source");
  const auto is_header = [&](std::uint32_t at) {
    return thread.spans[at].name == source && thread.spans[at].subject != 0;
  };
  std::uint32_t current = 0;
  const auto enter = [&](std::uint32_t at) {
    if (!is_header(at))
      return;
    const std::int64_t length_ns = thread.spans[at].length_ns();
    if (current != 0)
      add_capped(chains_[current].header->row.self_ns, -length_ns);
    current = chain_to(read.texts[thread.spans[at].subject], current);
    ++chains_[current].totals.count;
    add_capped(chains_[current].totals.total_ns, length_ns);
    counted<header_row>& header = *chains_[current].header;
    ++header.row.count;
    header.row.files += std::exchange(header.last_file, built_.files.size()) != built_.files.size() ? 1U : 0U;
    add_capped(header.row.self_ns, length_ns);
    add_capped(header.row.total_ns, header.enclosing++ == 0 ? length_ns : 0);
  };
  walk(thread.spans, enter, [&](std::uint32_t at) {
    if (is_header(at)) {
      --chains_[current].header->enclosing;
      current = chains_[current].parent;
    }
  });
}

build_profile build_totals::finish() {
  // Clang stops at 200 headers inside each other. The limit keeps a trace that does not from taking memory.
  constexpr std::size_t longest_chain = 200;
  for (auto each = chains_.begin() + 1; each != chains_.end(); ++each) {
    std::vector<std::string_view>& through = each->totals.through;
    for (std::uint32_t at = each->parent; at != 0 && through.size() < longest_chain; at = chains_[at].parent)
      through.push_back(chains_[at].header->row.name);
    std::reverse(through.begin(), through.end());
    each->header->row.chains.push_back(std::move(each->totals));
  }
  for (auto& [name, header] : headers_) {
    std::sort(header.row.chains.begin(), header.row.chains.end(),
              [](const include_chain& a, const include_chain& b) {
                return std::tie(b.total_ns, a.through) < std::tie(a.total_ns, b.through);
              });
    built_.headers.push_back(std::move(header.row));
  }
  for (const auto& [name, family] : families_)
    built_.template_families.push_back(family.row);
  sort_by_total(built_.files);
  sort_by_total(built_.template_families);
  sort_by_total(built_.headers);
  return std::move(built_);
}

} // namespace phasetrace::cli
