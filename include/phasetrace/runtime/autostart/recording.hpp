// The part of autostart that records, and prints the report at exit.
#pragma once

#ifndef PHASETRACE_DISABLE

#include <phasetrace/platform/compiler.hpp>
#ifdef PHASETRACE_DETAIL_WINDOWS
#include <phasetrace/abi/link.h>
#endif
#include <phasetrace/runtime/autostart/exit_report.hpp>
#include <phasetrace/runtime/meters/instruction_counter.hpp>
#include <phasetrace/runtime/recorder/live_session.hpp>

#include <cstdlib>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class PHASETRACE_DETAIL_PER_MODULE autostart {
public:
  PHASETRACE_DETAIL_COLD static void start() noexcept {
    const os::undisturbed host;
    if ((text_setting("PHASETRACE_DIR").empty() && text_setting("PHASETRACE_REPORT").empty()) ||
        !is_first_to_start(service::recording_started))
      return;
    pin_this_module();
    os::at_exit_with_status(note_exit_status);
#ifndef PHASETRACE_DETAIL_AT_UNLOAD
    std::atexit(finish);
#endif
    wants_report = switch_setting("PHASETRACE_REPORT");
    path_text directory;
    recording_settings settings = recording_settings_from_environment(directory);
    if (!settings.directory.empty())
      owned = live_session::start(settings, live_session::owner::environment).started;
    settings.directory = {};
    if (wants_report && owned == nullptr)
      owned = live_session::start(settings, live_session::owner::environment).started;
    if (switch_setting("PHASETRACE_INSTRUCTIONS"))
      instruction_counter::start();
  }

  PHASETRACE_DETAIL_COLD static void finish() noexcept {
    const recording* own = owned != nullptr ? owned->own_recording() : nullptr;
    if (own == nullptr || std::exchange(has_finished, true))
      return;
    const os::undisturbed host;
    own->mark_finished();
    if (!wants_report)
      return;
    auto* report = create_in_pages<exit_report>(*own);
    if (report == nullptr)
      return warn({"there is not enough memory for the report"});
    report->print();
    destroy_in_pages(report);
  }

private:
  /// Records the exit status. A compiler that rejects its input ends early, and that must not look like a
  /// speedup.
  static void note_exit_status(int exit_status, void* /*unused*/) noexcept {
    if (const recording* own = owned != nullptr ? owned->own_recording() : nullptr)
      disk::store(own->store.header().exited_with, (static_cast<unsigned>(exit_status) & 0xFFU) + 1);
  }

  /// Never destroyed.
  static inline live_session* owned = nullptr;
  static inline bool wants_report = false;
  static inline bool has_finished = false;
};

/// For C code, which cannot make a bus itself: see abi/link.h.
PHASETRACE_DETAIL_PER_MODULE inline shared_state* host_for_c(int makes_bus) noexcept {
  if (makes_bus != 0)
    hosted_bus::install();
  return linked_state();
}

#ifdef PHASETRACE_DETAIL_WINDOWS
PHASETRACE_DETAIL_AT_LOAD(1, offer_host_for_c) { phasetrace_abi_host_v1 = host_for_c; }
#else
extern "C" PHASETRACE_DETAIL_EXPORTED PHASETRACE_DETAIL_COLD inline phasetrace_abi_state*
phasetrace_abi_host_v1(int makes_bus) {
  return host_for_c(makes_bus);
}
#endif

PHASETRACE_DETAIL_AT_LOAD(1, start_automatically) { autostart::start(); }
#ifdef PHASETRACE_DETAIL_AT_UNLOAD
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_AT_UNLOAD inline void finish_automatically() noexcept {
  autostart::finish();
}
#endif

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#endif
