// Turning a program's time-trace scopes into phases, which nest with the phases that the program opens
// itself.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/integrations/llvm/pass_link.hpp>
#include <phasetrace/integrations/llvm/time_trace.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/span.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/pages.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace time_trace {

/// The `Receiver` for the class template `functions`. It makes no allocation that can throw.
class PHASETRACE_DETAIL_PER_MODULE own_scopes {
public:
  /// Call once, before any other member function.
  static bool prepare() noexcept {
    return thread_end.create([](void*) {
      own_pass_link.withdraw();
      destroy_in_pages(std::exchange(stack, nullptr));
    });
  }

  /// Before LLVM 22, a scope checks again at its end whether the profiler is on. So this keeps returning true
  /// until the outermost scope has ended.
  static bool is_on() noexcept {
    return (stack != nullptr && stack->size != 0) || (listening(phase_bits) && make_stack());
  }

  template <class Detail>
  static void begin(const scope& begun, Detail detail) {
    if (!is_on())
      return;
    if (stack->size == capacity) {
      ++stack->excess;
      return count_drop(drop_reason::depth_limit);
    }
    // Push the scope before building its detail, because the code that builds the detail may open scopes too.
    open_scope& added = stack->scopes[stack->size++];
    added.handle = begun.handle;
    const auto subject = [&] { return text_of(detail); };
    if (begun.may_overlap) {
      added.overlapping = span{begun.name, subject};
    } else if (begun.is_named_by_detail()) {
      added.guard = begin_phase(text_of(detail));
    } else if (begun.name != own_pass_link.running_pass) {
      added.guard = begin_phase(begun.name, subject);
      own_pass_link.offer(begun.name, added.guard);
    }
  }

  static void end_innermost(std::uintptr_t /*frame*/) noexcept {
    if (stack == nullptr || stack->size == 0)
      return;
    if (stack->excess != 0)
      --stack->excess;
    else
      end_at(stack->size - 1);
  }

  static void end(scope_handle handle) noexcept {
    if (stack == nullptr)
      return;
    for (std::size_t at = stack->size; at-- != 0;)
      if (stack->scopes[at].handle == handle)
        return end_at(at);
    stack->excess -= stack->excess != 0 ? 1 : 0;
  }

  static void complain(const char* message) noexcept {
    const os::undisturbed host;
    warn({message});
  }

private:
  /// Larger than the depth limit for phases, with extra room for scopes that overlap or have no phase.
  static constexpr std::size_t capacity = 4 * limits::depth;

  struct open_scope {
    movable_phase guard;
    span overlapping;
    scope_handle handle = 0;
  };

  struct open_scopes {
    /// `excess` counts the open scopes that did not fit in `scopes`.
    std::size_t size = 0, excess = 0;
    open_scope scopes[capacity];
  };

  static bool make_stack() noexcept {
    if (stack == nullptr) {
      const os::undisturbed host;
      stack = create_in_pages<open_scopes>();
      if (stack != nullptr)
        thread_end.set(stack);
      else
        count_drop(drop_reason::no_memory);
    }
    return stack != nullptr;
  }

  static void end_at(std::size_t at) noexcept {
    own_pass_link.withdraw();
    open_scope* const ended = stack->scopes + at;
    *ended = {};
    std::move(ended + 1, stack->scopes + stack->size--, ended);
  }

  /// Frees `stack` when its thread ends. Unlike a thread_local's destructor, this cleanup does not run at
  /// `exit`. So if a compiler gives up and calls `exit`, the phases that it was in stay open.
  static inline os::thread_slot thread_end;
  static inline thread_local open_scopes* stack = nullptr;
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::time_trace
