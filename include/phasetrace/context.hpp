// Carrying "the phase that caused this work" from one thread to another.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/link.hpp>

namespace phasetrace {

inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {
struct context_access;
}} // namespace PHASETRACE_DETAIL_RELEASE::detail

// Outside the release's namespace, so that files built with different C++ libraries can pass one another a
// context.
inline namespace shared_v1 {

/// A copy of the phases that were open on a thread at some moment, with their subjects. A context is cheap to
/// copy, may be passed to any thread, and stays valid after those phases end.
class context {
public:
  context() noexcept = default;
  context(const context& other) noexcept : node_{other.node_}, bus_{other.bus_} {
    if (node_ != nullptr)
      bus_->retain_context(node_);
  }
  context(context&& other) noexcept : node_{other.node_}, bus_{other.bus_} { other.node_ = nullptr; }
  context& operator=(context other) noexcept {
    const context replaced{node_, bus_};
    node_ = other.node_;
    bus_ = other.bus_;
    other.node_ = nullptr;
    return *this;
  }
  ~context() {
    if (node_ != nullptr)
      bus_->release_context(node_);
  }

  /// True if no phase was open, or nobody was listening. Adopting it then does nothing.
  bool empty() const noexcept { return node_ == nullptr; }

private:
  friend struct detail::context_access;
  context(phasetrace_abi_context* node, const phasetrace_abi_bus* bus) noexcept : node_{node}, bus_{bus} {}

  phasetrace_abi_context* node_ = nullptr;
  const phasetrace_abi_bus* bus_ = nullptr;
};

} // namespace shared_v1

inline namespace PHASETRACE_DETAIL_RELEASE {

struct detail::context_access {
  static context capture(const dispatch_table& bus) noexcept { return {bus.capture_context(), &bus}; }
  /// Returns 0 for an empty context, and for a context that came from another bus.
  static phase_token adopt(const context& from) noexcept {
    return !from.empty() && from.bus_ == dispatcher_if_any() ? from.bus_->adopt_context(from.node_) : 0;
  }
};

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Returns a context that holds the calling thread's open phases. The first call inside a phase allocates a
/// copy, and later calls in the same phase share that copy.
inline context current_context() noexcept {
  if (!PHASETRACE_DETAIL_ENABLED || !detail::listening(detail::phase_bits))
    return {};
  return detail::context_access::capture(*detail::dispatcher_if_linked());
}

/// While this guard lives, the thread's new phases are filed under the context's phases, and inherit the
/// context's subject. Destroy the guard on the thread, or in the task, that created it. The `context` need
/// not outlive the guard.
class adopted_context {
public:
  explicit adopted_context(const context& from) noexcept {
    if (PHASETRACE_DETAIL_ENABLED)
      token_ = detail::context_access::adopt(from);
  }
  ~adopted_context() {
    if (PHASETRACE_DETAIL_ENABLED && token_ != 0)
      detail::dispatcher_if_any()->end(token_);
  }
  adopted_context(const adopted_context&) = delete;
  adopted_context& operator=(const adopted_context&) = delete;

private:
  detail::phase_token token_ = 0;
};

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

} // namespace PHASETRACE_DETAIL_RELEASE
} // namespace phasetrace

#include <phasetrace/support/header_end.hpp>
