// What keeps one of LLVM's passes from becoming two phases.
//
// LLVM reports a pass to its callbacks, and also opens a time-trace scope of the same name. Up to LLVM 15 the
// scope comes second. Later, a callback opens it, which may come before ours or after.
#pragma once

#include <phasetrace/phase.hpp>

#include <cstddef>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {
inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Lies between the code that follows passes and the code that follows scopes, on one thread.
class pass_link {
public:
  /// The innermost pass that has begun, or empty. A scope of this name needs no phase.
  std::string_view running_pass;

  /// A scope has begun. Its guard stays in place until the next `offer` or `withdraw`.
  void offer(std::string_view name, movable_phase& guard) noexcept {
    offered_ = &guard;
    name_hash_ = hash_of(name);
  }
  void withdraw() noexcept { offered_ = nullptr; }

  /// The phase of the scope that has just begun, if it has this name. Otherwise the result is not open.
  movable_phase take(std::string_view name) noexcept {
    movable_phase* const offered = std::exchange(offered_, nullptr);
    return offered != nullptr && name_hash_ == hash_of(name) ? std::move(*offered) : movable_phase{};
  }

private:
  /// A scope's name is only borrowed while the scope begins.
  static std::size_t hash_of(std::string_view name) noexcept { return std::hash<std::string_view>{}(name); }

  movable_phase* offered_ = nullptr;
  std::size_t name_hash_ = 0;
};

/// For a program's own passes and scopes. The `llvm` hook has another.
inline thread_local pass_link own_pass_link;
/// Set before `main`, by llvm_time_trace.hpp.
inline bool has_phases_for_scopes = false;

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::PHASETRACE_DETAIL_SWITCH_MODE
