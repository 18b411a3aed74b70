// Adding one trace's phases and messages to a profile.
#pragma once

#include "build_totals.hpp"
#include "trace.hpp"

#include <phasetrace/analysis/model/builder.hpp>

namespace phasetrace::cli {

/// The time for which siblings on the trace's threads overlap.
std::int64_t overlap_ns_of(const trace& read);

class trace_import {
public:
  /// `build` may be null.
  trace_import(const trace& read, detail::profile_builder& builder, build_totals* build)
      : trace_{read}, builder_{builder}, build_{build}, names_(read.texts.size()),
        subjects_(read.texts.size()) {}

  process_info describe(const trace_process& process, const std::string& path);
  void add_totals(const trace_process& process);

private:
  detail::text_pool& pool() noexcept { return builder_.texts(); }
  text_id name(text_id id);
  text_id subject(text_id id);
  detail::thread_calls calls_of(const trace_thread& thread, const trace_process& process, bool may_wait);
  void add_overlay(const std::vector<detail::call_node>& nodes);

  const trace& trace_;
  detail::profile_builder& builder_;
  build_totals* build_;
  /// The profile's ids by the trace's; 0 until first needed.
  std::vector<text_id> names_, subjects_;
};

} // namespace phasetrace::cli
