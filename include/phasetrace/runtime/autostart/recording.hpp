// The part of autostart.hpp that records. It needs no spdlog, so the LLVM plugin includes it alone.
#pragma once

#ifndef PHASETRACE_DISABLE

#include <phasetrace/report.hpp>
#include <phasetrace/runtime/settings.hpp>
#include <phasetrace/session.hpp>

#include <atomic>
#include <new>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class PHASETRACE_DETAIL_PER_MODULE autostart {
public:
  static void start() {
    const os::undisturbed host;
    if (!has_settings() || !claim())
      return;
    os::pin_this_module();
    os::at_exit_with_status(note_exit_status);
    wants_report = switch_setting("PHASETRACE_REPORT");
    session_options options = session_options_from_environment();
    if (!options.directory.empty())
      owned = new (std::nothrow) session{options, session::owner::environment};
    if (wants_report && (owned == nullptr || owned->path().empty())) {
      delete owned;
      options.directory.clear();
      owned = new (std::nothrow) session{options, session::owner::environment};
    }
  }

  static void finish() {
    if (owned == nullptr || std::exchange(has_finished, true))
      return;
    const os::undisturbed host;
    owned->mark_finished();
    if (!wants_report)
      return;
    const profile totals = owned->snapshot();
    if (!totals.processes.empty())
      os::write_harmlessly(os::standard_error, format_report(totals, report_options_for(os::standard_error)));
  }

private:
  /// A compiler that rejects its input ends early, and must not look as if it had become faster.
  static void note_exit_status(int exit_status, void* /*unused*/) noexcept {
    if (const recording* own = owned != nullptr ? owned->own_recording() : nullptr)
      disk::store(own->store.header().exited_with, (static_cast<unsigned>(exit_status) & 0xFFU) + 1);
  }

  static bool has_settings() noexcept {
    return !text_setting("PHASETRACE_DIR").empty() || !text_setting("PHASETRACE_REPORT").empty();
  }

  static bool claim() noexcept {
    shared_state* state = linked_state();
    if (state == nullptr)
      return false;
    atomic_cell<void*>& slot = state->services[static_cast<std::size_t>(service::autostart)];
    return slot.load() == nullptr && slot.claim(&owned) == &owned;
  }

  /// Never destroyed.
  static inline session* owned = nullptr;
  static inline bool wants_report = false;
  static inline bool has_finished = false;
};

// 101 is the first priority open to programs: the constructor runs first, and the destructor last.
PHASETRACE_DETAIL_PER_MODULE __attribute__((constructor(101))) inline void start_automatically() {
  autostart::start();
}
PHASETRACE_DETAIL_PER_MODULE __attribute__((destructor(101))) inline void finish_automatically() {
  autostart::finish();
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#endif
