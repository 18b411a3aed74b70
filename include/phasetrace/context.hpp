// Carrying "the phase that caused this work" from one thread to another.
#pragma once

#include <phasetrace/abi/link.hpp>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

class context;

namespace detail {
struct context_access {
  static context wrap(context_node* node) noexcept;
  static context_node* node_of(const context& from) noexcept;
};
} // namespace detail

/// The phases that were open at some moment, with their subjects. It is cheap to copy, may go to any thread,
/// and stays valid after those phases end.
class context {
public:
  context() noexcept = default;
  context(const context& other) noexcept : node_{other.node_} {
    if (node_ != nullptr)
      detail::dispatcher_if_any()->retain_context(node_);
  }
  context(context&& other) noexcept : node_{other.node_} { other.node_ = nullptr; }
  context& operator=(context other) noexcept {
    detail::context_node* replaced = node_;
    node_ = other.node_;
    other.node_ = replaced;
    return *this;
  }
  ~context() {
    if (node_ != nullptr)
      detail::dispatcher_if_any()->release_context(node_);
  }

  /// True if no phase was open, or nobody was listening. Adopting it then does nothing.
  bool empty() const noexcept { return node_ == nullptr; }

private:
  friend detail::context_access;
  detail::context_node* node_ = nullptr;
};

inline context detail::context_access::wrap(context_node* node) noexcept {
  context wrapped;
  wrapped.node_ = node;
  return wrapped;
}

inline detail::context_node* detail::context_access::node_of(const context& from) noexcept {
  return from.node_;
}

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// The calling thread's open phases. The first call inside a phase allocates; later ones share that copy.
inline context current_context() noexcept {
  if (!PHASETRACE_DETAIL_ENABLED || !detail::listening(detail::phase_bits))
    return {};
  return detail::context_access::wrap(detail::dispatcher_if_any()->capture_context());
}

/// While it lives, this thread's new phases are filed under the context's, and inherit its subject.
class adopted_context {
public:
  explicit adopted_context(const context& from) noexcept {
    if (PHASETRACE_DETAIL_ENABLED && !from.empty())
      token_ = detail::dispatcher_if_any()->adopt_context(detail::context_access::node_of(from));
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

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
