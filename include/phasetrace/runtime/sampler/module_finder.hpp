// The modules that hold the code on one stack.
#pragma once

#include <phasetrace/platform/sampling.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time; signal-safe.
class module_finder {
public:
  explicit module_finder(const os::permanent_modules& permanent) noexcept : permanent_{permanent} {}

  /// Call for each new stack. What `find` returned before is then invalid.
  void forget() noexcept {
    count_ = 0;
    last_ = nullptr;
  }

  /// The module that contains `address`, or null.
  ///
  /// A module cannot be unloaded while its code is on this thread's stack, so it is safe to read. An address
  /// that was only guessed gives no such guarantee. So unless `is_certain`, the loader is not asked, and only
  /// permanent modules and those already found on this stack are searched.
  const os::code_module* find(std::uintptr_t address, bool is_certain) noexcept {
    if (last_ != nullptr && last_->range.holds(address))
      return last_;
    for (const os::code_module* each = others_; each != others_ + count_; ++each)
      if (each->range.holds(address))
        return last_ = each;
    last_ = permanent_.find(address);
    if (last_ == nullptr && is_certain && count_ < most_others &&
        permanent_.ask_loader(address, others_[count_]))
      last_ = &others_[count_++];
    return last_;
  }

private:
  static constexpr std::size_t most_others = 48;

  const os::permanent_modules& permanent_;
  const os::code_module* last_ = nullptr;
  std::size_t count_ = 0;
  os::code_module others_[most_others];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
