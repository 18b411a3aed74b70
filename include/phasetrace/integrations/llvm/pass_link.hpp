// Preventing one LLVM pass from becoming two phases.
//
// LLVM reports a pass to the instrumentation callbacks, and also opens a time-trace scope with the same name.
// Up to LLVM 15, the scope opens after the callbacks. In later versions a callback opens the scope, and that
// callback may run before or after ours.
#pragma once

#include <phasetrace/phase.hpp>

#include <cstddef>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {
inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// The state that the code that tracks passes shares with the code that tracks scopes, on one thread.
class pass_link {
public:
  /// The name of the innermost running pass, or empty. A scope with this name needs no phase of its own.
  std::string_view running_pass;

  /// Offers the guard of a scope that has just begun to `take`. `guard` must stay at the same address until
  /// the next `offer` or `withdraw`.
  void offer(std::string_view name, movable_phase& guard) noexcept {
    offered_ = &guard;
    name_hash_ = hash_of(name);
  }
  void withdraw() noexcept { offered_ = nullptr; }

  /// If the scope that has just begun has this name, moves its guard out and returns it. Otherwise returns a
  /// guard that is not open.
  movable_phase take(std::string_view name) noexcept {
    movable_phase* const offered = std::exchange(offered_, nullptr);
    return offered != nullptr && name_hash_ == hash_of(name) ? std::move(*offered) : movable_phase{};
  }

private:
  /// Only a hash of a scope's name is kept, because the string is valid only during the call that begins the
  /// scope.
  static std::size_t hash_of(std::string_view name) noexcept { return std::hash<std::string_view>{}(name); }

  movable_phase* offered_ = nullptr;
  std::size_t name_hash_ = 0;
};

/// The link for a program's own passes and scopes. The `llvm` hook has a separate link.
inline thread_local pass_link own_pass_link;
/// Set before `main`, by llvm_time_trace.hpp.
inline bool has_phases_for_scopes = false;

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::PHASETRACE_DETAIL_SWITCH_MODE
