#include "build_totals.hpp"

#include <phasetrace/analysis/symbols/family_name.hpp>
#include <phasetrace/format/compile_names.hpp>

#include <algorithm>
#include <cmath>

namespace phasetrace::cli {

using detail::add_capped, detail::call_node, detail::sort_by_total, detail::thread_calls;

namespace {

/// A metric by node, with that of the nodes inside it.
std::vector<std::int64_t> totals_of(const thread_calls& thread, detail::text_id name) {
  std::vector<std::int64_t> totals(thread.nodes.size()), measured_whole(totals.size());
  for (const detail::call_metric& each : thread.metrics)
    if (each.name == name && each.role != attribute_role::property)
      add_capped((detail::holds_inner_phases(each) ? measured_whole : totals)[each.node],
                 std::llround(std::clamp(each.value.as_double(), -9e18, 9e18)));
  for (std::size_t at = totals.size(); --at != 0;) {
    totals[at] = measured_whole[at] != 0 ? measured_whole[at] : totals[at];
    add_capped(totals[thread.nodes[at].parent], totals[at]);
  }
  return totals;
}

void keep_costliest_files(include_chain& chain) {
  constexpr std::size_t most = 10;
  auto& files = chain.costliest_files;
  // All but the last are in order.
  for (std::size_t at = files.size(); at > 1 && files[at - 1].second > files[at - 2].second; --at)
    std::swap(files[at - 1], files[at - 2]);
  files.resize(std::min(files.size(), most));
}

} // namespace

build_totals::phase_names build_totals::find_names() {
  using namespace detail::compile_names;
  const auto id = [this](std::string_view name) { return texts_.intern(name); };
  return {
      id(compile),        id(detail::compile_names::link), id(front_end),         id(back_end),    id(header),
      id(class_template), id(function_template),           id(variable_template), id(source_bytes)};
}

void build_totals::begin_trace(std::string_view path, std::int64_t total_ns) {
  built_.files.push_back({texts_[texts_.intern(path)], by_.is_wall() ? total_ns : 0});
}

void build_totals::add_count_by_clang(std::string_view phase, std::uint64_t count) {
  built_.outermost_calls[texts_[texts_.intern(phase)]] += count;
}

void build_totals::add_recorded(const thread_calls& thread) {
  if (std::any_of(thread.nodes.begin(), thread.nodes.end(), [this](const call_node& each) {
        return each.name == names_.compile || each.name == names_.link;
      }))
    add(thread, false);
}

std::vector<std::int64_t> build_totals::costs_of(const thread_calls& thread) {
  if (!by_.is_wall() && !by_.is_count())
    return totals_of(thread, texts_.intern(by_.metric_name()));
  std::vector<std::int64_t> costs;
  costs.reserve(thread.nodes.size());
  for (const call_node& each : thread.nodes)
    costs.push_back(by_.is_wall() ? each.total_ns : static_cast<std::int64_t>(each.count));
  return costs;
}

void build_totals::add(const thread_calls& thread, bool is_traced) {
  const std::vector<std::int64_t> bytes = totals_of(thread, names_.source_bytes), costs = costs_of(thread);
  std::vector<counted<template_row>*> families(thread.nodes.size());
  // The outermost nodes that stand for the current file, and for its front or back end.
  constexpr std::uint32_t none = UINT32_MAX;
  std::uint32_t file = is_traced ? 0 : none, part = none;
  const auto is_header = [&](const call_node& call) {
    return file != none && call.name == names_.header && call.subject != 0;
  };
  const auto enter = [&](std::uint32_t at) {
    const call_node& call = thread.nodes[at];
    // GCC's compile begins before its source is known, and that time is then transferred to the right
    // subject.
    const auto is_from_here = [at](const detail::call_transfer& each) { return each.from == at; };
    if (file == none && (call.name == names_.compile || call.name == names_.link) &&
        std::none_of(thread.transfers.begin(), thread.transfers.end(), is_from_here)) {
      file = at;
      built_.files.push_back(
          {texts_[call.subject != 0 ? call.subject : call.name], costs[at], 0, 0, bytes[at]});
      for (const detail::call_transfer& each : thread.transfers)
        add_capped(built_.files.back().total_ns, each.to == at && by_.is_wall() ? each.total_ns : 0);
    }
    if (file != none && call.name == names_.link)
      built_.files.back().is_link = true;
    if (file != none && part == none && (call.name == names_.front_end || call.name == names_.back_end)) {
      part = at;
      add_capped(call.name == names_.front_end ? built_.files.back().front_end_ns
                                               : built_.files.back().back_end_ns,
                 costs[at]);
    }
    if (is_header(call))
      enter_header(call, costs[at], bytes[at]);
    if (families[call.parent] != nullptr)
      add_capped(families[call.parent]->row.self_ns, -part_of_outer(costs[at]));
    if (counted<template_row>* const family = families[at] = family_of(call)) {
      family->row.count += call.count;
      add_capped(family->row.self_ns, costs[at]);
      add_capped(family->row.total_ns, family->enclosing++ == 0 || by_.is_count() ? costs[at] : 0);
    }
  };
  detail::walk_calls(thread.nodes, enter, [&](std::uint32_t at) {
    if (families[at] != nullptr)
      --families[at]->enclosing;
    if (is_header(thread.nodes[at])) {
      --chains_[chain_].header->enclosing;
      chain_ = chains_[chain_].parent;
    }
    part = at == part ? none : part;
    file = at == file ? none : file;
  });
}

build_totals::counted<template_row>* build_totals::family_of(const call_node& call) {
  const bool instantiates = call.name == names_.class_template || call.name == names_.function_template ||
                            call.name == names_.variable_template;
  if (!instantiates || call.subject == 0)
    return nullptr;
  counted<template_row>*& family = family_of_[call.subject];
  if (family == nullptr) {
    const text_id name = texts_.intern(detail::family_name(texts_[call.subject]));
    family = &families_[name];
    family->row.name = texts_[name];
  }
  return family;
}

std::uint32_t build_totals::chain_to(text_id path, std::uint32_t parent) {
  counted<header_row>* const header = &headers_[path];
  header->row.name = texts_[path];
  const std::uint32_t id =
      chain_ids_.find_or_add(detail::hash_pair(parent, reinterpret_cast<std::uintptr_t>(header)),
                             static_cast<std::uint32_t>(chains_.size()), [&](std::uint32_t known) {
                               return chains_[known].parent == parent && chains_[known].header == header;
                             });
  if (id == chains_.size())
    chains_.push_back({parent, header, {{}, 0, 0, built_.files.back().name}});
  return id;
}

void build_totals::add_to_chain(chain& reached, std::uint64_t count, std::int64_t cost) const {
  include_chain& totals = reached.totals;
  totals.count += count;
  add_capped(totals.total_ns, cost);
  if (std::exchange(reached.last_file, built_.files.size()) != built_.files.size()) {
    ++totals.files;
    keep_costliest_files(totals);
    totals.costliest_files.emplace_back(built_.files.back().name, 0);
  }
  add_capped(totals.costliest_files.back().second, cost);
}

void build_totals::enter_header(const call_node& call, std::int64_t cost, std::int64_t source_bytes) {
  if (chain_ != 0)
    add_capped(chains_[chain_].header->row.self_ns, -part_of_outer(cost));
  chain_ = chain_to(call.subject, chain_);
  add_to_chain(chains_[chain_], call.count, cost);
  counted<header_row>& header = *chains_[chain_].header;
  header.row.count += call.count;
  header.row.files += std::exchange(header.last_file, built_.files.size()) != built_.files.size() ? 1U : 0U;
  add_capped(header.row.self_ns, cost);
  if (header.enclosing++ == 0) {
    add_capped(header.row.total_ns, cost);
    add_capped(header.row.source_bytes, source_bytes);
  }
}

build_profile build_totals::finish() {
  // Clang stops at 200 headers inside each other. The limit keeps a trace that does not from taking memory.
  constexpr std::size_t longest_chain = 200;
  for (auto each = chains_.begin() + 1; each != chains_.end(); ++each) {
    std::vector<std::string_view>& through = each->totals.through;
    for (std::uint32_t at = each->parent; at != 0 && through.size() < longest_chain; at = chains_[at].parent)
      through.push_back(chains_[at].header->row.name);
    std::reverse(through.begin(), through.end());
    keep_costliest_files(each->totals);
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
    if (by_.is_wall() || family.row.total_ns != 0)
      built_.template_families.push_back(family.row);
  sort_by_total(built_.files);
  sort_by_total(built_.template_families);
  sort_by_total(built_.headers);
  return std::move(built_);
}

} // namespace phasetrace::cli
