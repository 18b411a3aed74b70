// Replacements for the functions that llvm::TimeTraceScope calls. Both llvm_time_trace.hpp and the `llvm`
// hook use them. This file includes no LLVM header.
//
// While the receiver wants a thread's scopes, LLVM's profiler appears to be on in that thread. If the program
// has really turned the profiler on, each call is also forwarded to LLVM, so the program's own trace is
// complete.
#pragma once

#include <phasetrace/platform/redirections.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// One of the program's functions, identified by its mangled name, and the function to call instead.
struct redirection {
  const char* symbol;
  void* replacement;
  /// The address to call to run the original function. Null if the program has no such function.
  void* original;

  /// `name` must be a string literal.
  template <class Function>
  redirection(const char* name, Function* ours) noexcept
      : symbol{name}, replacement{reinterpret_cast<void*>(ours)}, original{os::function_behind(
                                                                      os::find_function(name), name)} {}

  /// Calls the original function. The first argument is the replacement, which is used only to deduce the
  /// signature.
  template <class Result, class... Parameters, class... Arguments>
  Result call(Result (* /*ours*/)(Parameters...), Arguments&&... arguments) const {
    return reinterpret_cast<Result (*)(Parameters...)>(original)(arguments...);
  }
};

namespace time_trace {

/// The value that LLVM keeps for an open scope, and passes back to end the scope. Before LLVM 19 there are no
/// handles, and the value is meaningless.
using scope_handle = std::uintptr_t;

// These have the layouts of llvm::StringRef, llvm::function_ref, llvm::TimeTraceMetadata and llvm::Error.

struct text {
  const char* data;
  std::size_t size;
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

struct error {
  void* payload = nullptr;

  ~error() {} // NOLINT(modernize-use-equals-default): like LLVM's, it must be returned in memory.
};

inline std::string_view text_of(text detail) noexcept { return {detail.data, detail.size}; }
inline std::string text_of(lazy<std::string> detail) { return detail.build(detail.closure); }
inline std::string text_of(lazy<metadata> detail) { return detail.build(detail.closure).detail; }

struct scope {
  std::string_view name;
  scope_handle handle;
  /// The stack pointer of the code that began the scope.
  std::uintptr_t frame;
  /// Whether the scope may end before scopes that began after it.
  bool may_overlap;
  /// Whether LLVM's own profiler is recording the scope too.
  bool is_traced;

  /// All code generation passes use these two scope names, and put the pass's name in the detail.
  bool is_named_by_detail() const noexcept { return name == "RunPass" || name == "RunLoopPass"; }
};

/// `Receiver` has these static functions, which are called on the scope's thread:
///
///     bool is_on();
///     void begin(const scope&, Detail);
///     void end_innermost(std::uintptr_t frame);
///     void end(scope_handle);
///     void complain(const char* message);
///
/// `is_on` returns whether the receiver wants scopes. It must give the same answer at a scope's end as at its
/// beginning. If LLVM's own profiler is recording a scope, `begin` and the two end functions are called even
/// when `is_on` is false.
///
/// Create one instance for the process, and never destroy it: LLVM may open scopes while the process exits.
template <class Receiver>
class functions {
public:
  redirection instance{"_ZN4llvm28getTimeTraceProfilerInstanceEv", on_instance};
  redirection begin_with_text{"_ZN4llvm22timeTraceProfilerBeginENS_9StringRefES0_",
                              on_begin<&functions::begin_with_text, text>};
  // This mangled name contains the string type, so it matches only if LLVM uses the same std::string as we
  // do.
  redirection begin_with_lazy_text{"_ZN4llvm22timeTraceProfilerBeginENS_9StringRefENS_12function_refIFNSt7__"
                                   "cxx1112basic_stringIcSt11char_traitsIcESaIcEEEvEEE",
                                   on_begin<&functions::begin_with_lazy_text, lazy<std::string>>};
  redirection end_innermost{"_ZN4llvm20timeTraceProfilerEndEv", on_end_innermost};
  redirection finish_thread{"_ZN4llvm29timeTraceProfilerFinishThreadEv", on_finish_thread};
  redirection write_to_stream{"_ZN4llvm22timeTraceProfilerWriteERNS_17raw_pwrite_streamE",
                              on_write_to_stream};
  redirection write_to_file{"_ZN4llvm22timeTraceProfilerWriteENS_9StringRefES0_", on_write_to_file};
  // From LLVM 19.
  redirection begin_overlapping{"_ZN4llvm27timeTraceAsyncProfilerBeginENS_9StringRefES0_",
                                on_begin<&functions::begin_overlapping, text, true>};
  redirection begin_with_metadata{
      "_ZN4llvm22timeTraceProfilerBeginENS_9StringRefENS_12function_refIFNS_17TimeTraceMetadataEvEEE",
      on_begin<&functions::begin_with_metadata, lazy<metadata>>};
  redirection end_by_handle{"_ZN4llvm20timeTraceProfilerEndEPNS_22TimeTraceProfilerEntryE", on_end_by_handle};

  static constexpr std::size_t count = 10;
  redirection* const all[count] = {
      &instance,        &begin_with_text, &begin_with_lazy_text, &end_innermost,       &finish_thread,
      &write_to_stream, &write_to_file,   &begin_overlapping,    &begin_with_metadata, &end_by_handle};

  functions() noexcept { real = this; }
  functions(const functions&) = delete;
  functions& operator=(const functions&) = delete;

  /// Patches the functions' entry points, which redirects every caller, including callers inside LLVM.
  /// Returns null on success. On failure, returns the reason and changes nothing. No thread may use LLVM
  /// during this call.
  const char* redirect_entries() noexcept {
    os::redirections planned;
    void* moved[count] = {};
    for (std::size_t at = 0; at < count; ++at)
      if (all[at]->original != nullptr)
        moved[at] = planned.replace(all[at]->original, all[at]->replacement);
    if (const char* failure = planned.apply())
      return failure;
    for (std::size_t at = 0; at < count; ++at)
      all[at]->original = moved[at];
    return nullptr;
  }

private:
  static bool is_traced() { return real->instance.call(on_instance) != nullptr; }

  static const void* on_instance() {
    const void* const profiler = real->instance.call(on_instance);
    // LLVM only compares the result with null, so any non-null pointer will do.
    return profiler == nullptr && Receiver::is_on() ? real : profiler;
  }

  template <redirection functions::*Original, class Detail, bool MayOverlap = false>
  static scope_handle on_begin(text name, Detail detail) {
    scope begun{text_of(name), 0, PHASETRACE_DETAIL_CALLER_STACK(), MayOverlap, is_traced()};
    if (begun.is_traced)
      begun.handle = (real->*Original).call(on_begin<Original, Detail, MayOverlap>, name, detail);
    else if (Receiver::is_on())
      begun.handle = last_handle += 2;
    else
      return 0;
    Receiver::begin(begun, detail);
    return begun.handle;
  }

  static void on_end_innermost() {
    const bool is_passed_on = is_traced();
    if (is_passed_on || Receiver::is_on())
      Receiver::end_innermost(PHASETRACE_DETAIL_CALLER_STACK());
    if (is_passed_on)
      real->end_innermost.call(on_end_innermost);
  }

  static void on_end_by_handle(scope_handle handle) {
    if (handle == 0)
      return;
    Receiver::end(handle);
    if (handle % 2 == 0)
      real->end_by_handle.call(on_end_by_handle, handle);
  }

  // A program may call the next three functions because the profiler appears to be on. Without a real
  // profiler, LLVM's versions would crash.

  static void on_finish_thread() {
    if (is_traced())
      real->finish_thread.call(on_finish_thread);
  }

  static void on_write_to_stream(void* stream) {
    if (has_trace_to_write())
      real->write_to_stream.call(on_write_to_stream, stream);
  }

  static error on_write_to_file(text preferred, text fallback) {
    return has_trace_to_write() ? real->write_to_file.call(on_write_to_file, preferred, fallback) : error{};
  }

  static bool has_trace_to_write() {
    if (is_traced())
      return true;
    if (!os::exchange(has_complained, true))
      Receiver::complain("LLVM wrote no time trace: timeTraceProfilerEnabled() is true while phases are "
                         "recorded, but the program has not called timeTraceProfilerInitialize");
    return false;
  }

  static inline const functions* real = nullptr;
  static inline bool has_complained = false;
  /// Our handles are odd. LLVM's handles are pointers, and so are even.
  static inline thread_local scope_handle last_handle = 1;
};

} // namespace time_trace
}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
