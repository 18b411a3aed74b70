// What runs in place of the functions behind llvm::TimeTraceScope. LLVM's profiler seems to be on, and each
// scope goes to the thread's `scope_stack`.
//
// If the user turns LLVM's profiler on, as -ftime-trace does, it needs the real functions. The jumps over
// their entries are then removed. Calls from other modules still come here, and are passed on.
#pragma once

#include "name_limit.hpp"
#include "redirect.hpp"
#include "scope_stack.hpp"

#include <atomic>
#include <iterator>
#include <pthread.h>

namespace phasetrace::hooks::time_trace {

// These have the layouts of llvm::StringRef, llvm::function_ref and llvm::TimeTraceMetadata.

struct text {
  const char* data;
  std::size_t size;

  operator std::string_view() const noexcept { return {data, size}; }
};

template <class Result>
struct lazy {
  Result (*build)(std::intptr_t);
  std::intptr_t closure;
};

struct metadata {
  std::string detail, file;
  int line;
};

inline const void* instance();
inline void initialize(unsigned granularity, text program, bool is_verbose);
inline scope_handle begin_with_text(text name, text detail);
inline scope_handle begin_overlapping(text name, text detail);
inline scope_handle begin_with_lazy_text(text name, lazy<std::string> detail);
inline scope_handle begin_with_metadata(text name, lazy<metadata> detail);
inline void end_innermost();
inline void end_by_handle(scope_handle handle);

/// Never destroyed, since LLVM may have scopes while the process exits.
struct process_state {
  redirection instance{"_ZN4llvm28getTimeTraceProfilerInstanceEv", time_trace::instance};
  redirection begin_with_text{"_ZN4llvm22timeTraceProfilerBeginENS_9StringRefES0_",
                              time_trace::begin_with_text};
  // The name also says that LLVM's std::string is ours.
  redirection begin_with_lazy_text{"_ZN4llvm22timeTraceProfilerBeginENS_9StringRefENS_12function_refIFNSt7__"
                                   "cxx1112basic_stringIcSt11char_traitsIcESaIcEEEvEEE",
                                   time_trace::begin_with_lazy_text};
  redirection end_innermost{"_ZN4llvm20timeTraceProfilerEndEv", time_trace::end_innermost};
  redirection initialize_14{"_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefE", initialize};
  // From LLVM 19.
  redirection initialize_19{"_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefEb", initialize};
  redirection begin_overlapping{"_ZN4llvm27timeTraceAsyncProfilerBeginENS_9StringRefES0_",
                                time_trace::begin_overlapping};
  redirection begin_with_metadata{
      "_ZN4llvm22timeTraceProfilerBeginENS_9StringRefENS_12function_refIFNS_17TimeTraceMetadataEvEEE",
      time_trace::begin_with_metadata};
  redirection end_by_handle{"_ZN4llvm20timeTraceProfilerEndEPNS_22TimeTraceProfilerEntryE",
                            time_trace::end_by_handle};

  redirection& initialize_in_use = initialize_19.original != nullptr ? initialize_19 : initialize_14;
  redirection* const functions[8] = {&initialize_in_use,    &instance,         &begin_with_text,
                                     &begin_with_lazy_text, &end_innermost,    &end_by_handle,
                                     &begin_with_metadata,  &begin_overlapping};
  entry_jump jumps[8];

  /// Frees a thread's stack when the thread ends. Unlike a thread_local's destructor it does not run at
  /// `exit`, so the phases in which a compiler gave up stay open.
  pthread_key_t stack_key{};
  waiting_phase waiting;
  std::string main_file;
  std::atomic<bool> is_passing_on{false}, is_after_compile{false}, has_seen_huge_detail{false};
};

inline process_state* process = nullptr;

struct thread_state {
  scope_stack* stack;
  /// Ours are odd, and LLVM's are pointers.
  scope_handle last_handle;
  /// While it is set, LLVM's profiler seems to be off on this thread.
  bool is_muted;
};

inline thread_local thread_state this_thread{nullptr, 1, false};

/// Recording starts at the first scope, so that a driver which compiles nothing leaves no recording.
inline scope_stack& stack() {
  if (this_thread.stack == nullptr) {
    const kept_errno kept;
    [[maybe_unused]] static const bool is_recording = start_recording();
    this_thread.stack = new scope_stack{process->waiting};
    pthread_setspecific(process->stack_key, this_thread.stack);
  }
  return *this_thread.stack;
}

/// A clang that finds the profiler on after its compile writes a trace, which only the real profiler can.
inline bool is_on() noexcept { return !this_thread.is_muted && !process->is_after_compile; }

inline bool is_recorded() {
  return is_on() && (!process->is_passing_on || process->instance.call(instance) != nullptr);
}

inline std::string_view text_of(text detail) noexcept { return {detail.data, detail.size}; }
inline std::string text_of(lazy<std::string> detail) { return detail.build(detail.closure); }
inline std::string text_of(lazy<metadata> detail) { return detail.build(detail.closure).detail; }

inline std::string_view subject_of(text detail) noexcept { return {detail.data, detail.size}; }

/// After one name that is too long, the next would be too, and each try costs time and memory.
template <class Result>
std::string subject_of(lazy<Result> detail) {
  std::string subject;
  if (!process->has_seen_huge_detail && name_limit::try_to([&] { subject = text_of(detail); }))
    return subject;
  if (!process->has_seen_huge_detail.exchange(true))
    warn_through_launcher(
        "clang met a name of over 1 MB, so the rest of that compile has no names of templates, "
        "classes and expressions");
  return "(not named)";
}

template <class Detail>
scope_handle begin(const redirection& real, scope_handle (*ours)(text, Detail), std::string_view name,
                   Detail detail, void* frame) {
  scope_handle handle = process->is_passing_on ? real.call(ours, text{name.data(), name.size()}, detail) : 0;
  if (!is_recorded())
    return handle;
  if (!process->is_passing_on)
    handle = this_thread.last_handle += 2;
  const auto open = [&](std::string_view phase, std::string_view subject) {
    stack().begin(phase, subject, handle, reinterpret_cast<std::uintptr_t>(frame));
  };
  if (name == "RunPass" || name == "RunLoopPass") {
    open(text_of(detail), {});
  } else if (name == names::compile) {
    open(name, process->main_file);
  } else if (name == "CheckConstraintSatisfaction") {
    // LLVM 22 has it also for templates with no constraint. Printing its location would double the hook's
    // cost.
    open(name, {});
  } else {
    open(name, subject_of(detail));
  }
  return handle;
}

template <class End>
void end(End end_scope) {
  if (!is_recorded())
    return;
  scope_stack& scopes = stack();
  const bool was_in_compile = scopes.is_in_compile();
  end_scope(scopes);
  if (was_in_compile && !scopes.is_in_compile())
    process->is_after_compile = true;
}

inline const void* instance() {
  // LLVM only compares the answer with null.
  return process->is_passing_on ? process->instance.call(instance) : is_on() ? process : nullptr;
}

inline bool remove_jumps() noexcept {
  bool are_removed = true;
  for (entry_jump& each : process->jumps)
    are_removed = each.remove() && are_removed;
  return are_removed;
}

inline void initialize(unsigned granularity, text program, bool is_verbose) {
  if (!process->is_passing_on) {
    if (!remove_jumps())
      return warn_through_launcher("the hook could not give LLVM's profiler back, so LLVM wrote no trace");
    process->is_passing_on = true;
    warn_through_launcher("where LLVM writes a time trace of its own, the hook does not see inside code "
                          "generation; the trace does");
  }
  process->initialize_in_use.call(initialize, granularity, program, is_verbose);
}

inline scope_handle begin_with_text(text name, text detail) {
  return begin(process->begin_with_text, begin_with_text, name, detail, __builtin_frame_address(0));
}

inline scope_handle begin_overlapping(text name, text detail) {
  return begin(process->begin_overlapping, begin_overlapping, name, detail, __builtin_frame_address(0));
}

inline scope_handle begin_with_lazy_text(text name, lazy<std::string> detail) {
  return begin(process->begin_with_lazy_text, begin_with_lazy_text, name, detail, __builtin_frame_address(0));
}

inline scope_handle begin_with_metadata(text name, lazy<metadata> detail) {
  return begin(process->begin_with_metadata, begin_with_metadata, name, detail, __builtin_frame_address(0));
}

inline void end_innermost() {
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  end([frame](scope_stack& scopes) { scopes.end_at(frame); });
  if (process->is_passing_on)
    process->end_innermost.call(end_innermost);
}

inline void end_by_handle(scope_handle handle) {
  end([handle](scope_stack& scopes) { scopes.end(handle); });
  if (process->is_passing_on && handle % 2 == 0)
    process->end_by_handle.call(end_by_handle, handle);
}

/// False if the program lacks one of the functions, or has them linked in. It is then left as it was. Call it
/// once, before the program has threads.
inline bool take_over() {
  process = new process_state;
  const auto free_stack = [](void*) { delete std::exchange(this_thread.stack, nullptr); };
  if (process->instance.original == nullptr || process->begin_with_text.original == nullptr ||
      process->begin_with_lazy_text.original == nullptr || process->end_innermost.original == nullptr ||
      pthread_key_create(&process->stack_key, free_stack) != 0)
    return false;
  redirect_imports({&process->initialize_in_use});
  if (!process->initialize_in_use.was_imported)
    return false;
  redirect_imports({&process->instance, &process->begin_with_text, &process->begin_with_lazy_text,
                    &process->end_innermost, &process->end_by_handle, &process->begin_with_metadata,
                    &process->begin_overlapping, &name_limit::stream_write});
  for (std::size_t at = 0; at < std::size(process->functions); ++at) {
    if (process->functions[at]->original != nullptr && !process->jumps[at].write(*process->functions[at])) {
      remove_jumps();
      warn_through_launcher("the hook cannot change libLLVM's code on this system, so it does not see inside "
                            "code generation or LTO, nor inside the optimiser without the pass plugin");
      break;
    }
  }
  return true;
}

} // namespace phasetrace::hooks::time_trace
