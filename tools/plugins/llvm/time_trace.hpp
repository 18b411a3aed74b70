// How the hook receives LLVM's time-trace scopes. Each goes to the thread's `scope_stack`.
#pragma once

#include "name_limit.hpp"
#include "redirect.hpp"
#include "scope_stack.hpp"

#include <phasetrace/integrations/llvm/pass_link.hpp>
#include <phasetrace/integrations/llvm/time_trace.hpp>

#include <atomic>
#include <pthread.h>

namespace phasetrace::hooks::time_trace {

using detail::time_trace::lazy, detail::time_trace::scope, detail::time_trace::text;

/// Never destroyed, since LLVM may have scopes while the process exits.
struct process_state {
  /// Frees a thread's `scope_stack` when the thread ends. Unlike a thread_local's destructor, a key's
  /// destructor does not run at `exit`, so the phases in which a compiler gave up stay open.
  pthread_key_t stack_key{};
  waiting_phase waiting;
  std::string main_file;
  std::atomic<bool> is_after_compile{false}, has_seen_huge_detail{false};
};

inline process_state* process = nullptr;

struct thread_state {
  scope_stack* stack = nullptr;
  /// No scope is recorded while the pass plugin has a pass running.
  detail::pass_link passes;
  /// No scope is recorded while this is set.
  bool is_muted = false;
};

inline thread_local thread_state this_thread;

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

inline std::string_view subject_of(text detail) noexcept { return text_of(detail); }

/// After one name that is too long, later names are likely to be too long as well, and each attempt costs
/// time and memory. So no more names are printed.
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

struct receiver {
  /// Must be false after the compile, or clang would try to write a trace.
  static bool is_on() noexcept {
    return !this_thread.is_muted && this_thread.passes.running_pass.empty() && !process->is_after_compile;
  }

  template <class Detail>
  static void begin(const scope& begun, Detail detail) {
    const auto open = [&](std::string_view phase, std::string_view subject) {
      this_thread.passes.withdraw();
      stack().begin(phase, subject, begun.handle, begun.frame);
    };
    if (begun.is_traced && !is_on()) {
      open({}, {});
    } else if (begun.is_named_by_detail()) {
      open(text_of(detail), {});
    } else if (begun.name == names::compile) {
      open(begun.name, process->main_file);
    } else if (begun.name == "CheckConstraintSatisfaction") {
      // LLVM 22 opens this scope even for templates with no constraint. Printing its location would double
      // the hook's cost.
      open(begun.name, {});
    } else {
      open(begun.name, subject_of(detail));
      // LLVM opens a scope before the plugin hears of the pass only when it is also writing a real trace.
      if (movable_phase* guard = begun.is_traced ? stack().innermost_guard() : nullptr)
        this_thread.passes.offer(begun.name, *guard);
    }
  }

  static void end_innermost(std::uintptr_t frame) {
    end_with([frame](scope_stack& scopes) { scopes.end_at(frame); });
  }

  static void end(scope_handle handle) {
    end_with([handle](scope_stack& scopes) { scopes.end(handle); });
  }

  static void complain(const char* message) noexcept { warn_through_launcher(message); }

private:
  template <class End>
  static void end_with(End end_scope) {
    this_thread.passes.withdraw();
    scope_stack& scopes = stack();
    const bool was_in_compile = scopes.is_in_compile();
    end_scope(scopes);
    if (was_in_compile && !scopes.is_in_compile())
      process->is_after_compile = true;
  }
};

/// Redirects LLVM's time-trace functions to the hook. Returns false, and changes nothing, if the program
/// lacks one of the functions or has them linked in statically. Call it once, before the program has threads.
inline bool take_over() {
  process = new process_state;
  static detail::time_trace::functions<receiver> wanted;
  const auto free_stack = [](void*) { delete std::exchange(this_thread.stack, nullptr); };
  if (wanted.instance.original == nullptr || wanted.begin_with_text.original == nullptr ||
      wanted.begin_with_lazy_text.original == nullptr || wanted.end_innermost.original == nullptr ||
      pthread_key_create(&process->stack_key, free_stack) != 0 || !redirect_imports(wanted.all))
    return false;
  redirect_imports({&name_limit::stream_write});
  if (wanted.redirect_entries() != nullptr)
    warn_through_launcher("the hook cannot change libLLVM's code on this system, so it does not see inside "
                          "code generation or LTO, nor inside the optimiser without the pass plugin");
  return true;
}

} // namespace phasetrace::hooks::time_trace
