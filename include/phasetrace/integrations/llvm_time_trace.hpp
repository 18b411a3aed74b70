// Include this in one file of a program, and its llvm::TimeTraceScopes become phases, as do those inside
// LLVM's libraries. A scope's detail is the phase's subject. LLVM may be linked statically or dynamically.
//
// The program need not turn LLVM's profiler on. If it does, LLVM still writes its own trace. While any
// listener is subscribed to phases, llvm::timeTraceProfilerEnabled() returns true.
//
// Before `main`, this header patches the start of each of LLVM's profiler functions with a jump, in this
// process's memory. That needs x86-64 Linux. If patching fails, the scopes are unaffected, and the recording
// gets a note that says so.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/services.hpp>
#include <phasetrace/events.hpp>
#include <phasetrace/integrations/llvm/own_scopes.hpp>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/TimeProfiler.h>

#include <string>

#ifndef PHASETRACE_DISABLE

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace time_trace {

/// `Parameters` selects one overload of `function`.
template <class... Parameters>
struct taking {
  template <class Result>
  static void link(redirection& wanted, Result (*function)(Parameters...)) noexcept {
    wanted.original = os::function_behind(reinterpret_cast<void*>(function), wanted.symbol);
  }
};

/// Takes the addresses of LLVM's functions directly. A program that links LLVM statically does not export
/// them, so they cannot be looked up by name.
PHASETRACE_DETAIL_PER_MODULE inline void use_linked_llvm(functions<own_scopes>& wanted) noexcept {
  using llvm::function_ref, llvm::StringRef;
  for (redirection* each : wanted.all)
    each->original = nullptr;
  taking<>::link(wanted.instance, llvm::getTimeTraceProfilerInstance);
  taking<StringRef, StringRef>::link(wanted.begin_with_text, llvm::timeTraceProfilerBegin);
  taking<StringRef, function_ref<std::string()>>::link(wanted.begin_with_lazy_text,
                                                       llvm::timeTraceProfilerBegin);
  taking<>::link(wanted.end_innermost, llvm::timeTraceProfilerEnd);
  taking<>::link(wanted.finish_thread, llvm::timeTraceProfilerFinishThread);
  taking<llvm::raw_pwrite_stream&>::link(wanted.write_to_stream, llvm::timeTraceProfilerWrite);
  taking<StringRef, StringRef>::link(wanted.write_to_file, llvm::timeTraceProfilerWrite);
#if LLVM_VERSION_MAJOR >= 19
  taking<StringRef, StringRef>::link(wanted.begin_overlapping, llvm::timeTraceAsyncProfilerBegin);
  taking<StringRef, function_ref<llvm::TimeTraceMetadata()>>::link(wanted.begin_with_metadata,
                                                                   llvm::timeTraceProfilerBegin);
  taking<llvm::TimeTraceProfilerEntry*>::link(wanted.end_by_handle, llvm::timeTraceProfilerEnd);
#endif
}

/// Returns null on success, or else the reason why scopes will not become phases.
PHASETRACE_DETAIL_PER_MODULE inline const char* take_over_scopes() noexcept {
  static functions<own_scopes> wanted;
  // The `llvm` hook, or this header in another module, may have redirected the functions already.
  if (os::is_redirected(wanted.instance.original))
    return nullptr;
  use_linked_llvm(wanted);
  if (os::is_redirected(wanted.instance.original))
    return nullptr;
  if (wanted.instance.original == nullptr || !own_scopes::prepare())
    return "LLVM's profiler was not found, or there is no free thread key";
  pin_this_module();
  return wanted.redirect_entries();
}

/// Runs after autostart, so that the recording receives the note about a failure. It is called once for each
/// file that includes this header.
PHASETRACE_DETAIL_AT_LOAD(3, start_following_scopes) {
  static bool has_run = false;
  if (std::exchange(has_run, true))
    return;
  const os::undisturbed host;
  const char* const failure = take_over_scopes();
  has_phases_for_scopes = failure == nullptr;
  if (failure == nullptr || !listening(phase_bits))
    return;
  const fixed_text<255> message{"LLVM's time-trace scopes are not recorded: ", failure};
  warn({message.view()});
  record_note(message.view());
}

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::time_trace

#endif

#include <phasetrace/support/header_end.hpp>
