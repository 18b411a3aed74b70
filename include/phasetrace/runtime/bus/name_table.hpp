// The process's phase names, each copied once and kept for good.
#pragma once

#include <phasetrace/format/drops.hpp>
#include <phasetrace/support/hash.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct interned_name {
  std::string_view text;
  std::uint32_t id;

  PHASETRACE_DETAIL_HOT bool is(std::string_view other) const noexcept {
    return text.size() == other.size() && same_bytes(other, text.data());
  }
};

/// An insert-only, lock-free hash table that any thread may use. It must be created in zeroed memory, most of
/// which it never touches.
///
/// A thread writes a name into `storage_`, and then publishes the name's id in a slot with a release
/// compare-exchange. Every read of a slot has acquire ordering, so a thread that finds an id also sees the
/// text. If two threads intern the same name at once, the loser returns the winner's name and wastes its
/// copy.
class name_table {
public:
  /// Null if it has not been interned.
  PHASETRACE_DETAIL_OUT_OF_LINE const interned_name* find(std::string_view text) const noexcept {
    for (std::size_t slot = quick_hash(text);; ++slot) {
      const std::uint32_t id = slots_[slot % slot_count].load(std::memory_order_acquire);
      if (PHASETRACE_DETAIL_UNLIKELY(id == 0))
        return nullptr;
      if (named_by(id).is(text))
        return &named_by(id);
    }
  }

  /// Null when the table is full.
  const interned_name* intern(std::string_view text) noexcept {
    const interned_name* fresh = nullptr;
    for (std::size_t slot = hash_bytes(text);; ++slot) {
      // If the compare-exchange fails, it loads the winner's id into `id`, also with acquire ordering.
      std::uint32_t id = slots_[slot % slot_count].load(std::memory_order_acquire);
      if (id == 0) {
        if (fresh == nullptr && (fresh = copy(text)) == nullptr)
          return nullptr;
        if (slots_[slot % slot_count].compare_exchange_strong(id, fresh->id, std::memory_order_acq_rel))
          return fresh;
      }
      if (named_by(id).text == text)
        return &named_by(id);
    }
  }

private:
  static constexpr std::size_t slot_count = 2 * limits::names;

  const interned_name& named_by(std::uint32_t id) const noexcept {
    return *std::launder(reinterpret_cast<const interned_name*>(storage_ + id - 1));
  }

  const interned_name* copy(std::string_view text) noexcept {
    const std::size_t size = sizeof(interned_name) + (text.size() + 7) / 8 * 8;
    if (count_.fetch_add(1, std::memory_order_relaxed) >= limits::names)
      return nullptr;
    const std::size_t offset = used_.fetch_add(size, std::memory_order_relaxed);
    if (offset + size > sizeof storage_)
      return nullptr;
    char* characters = storage_ + offset + sizeof(interned_name);
    return new (storage_ + offset) interned_name{{characters, text.copy(characters, text.size())},
                                                 static_cast<std::uint32_t>(offset + 1)};
  }

  /// The number of names, and the bytes of `storage_` in use. Both are relaxed: `fetch_add` alone gives each
  /// thread a range of its own, and `slots_` publishes the contents.
  std::atomic<std::size_t> count_{0};
  std::atomic<std::size_t> used_{0};
  /// The id of a name, which is its offset in the storage plus one; 0 for none.
  std::atomic<std::uint32_t> slots_[slot_count];
  alignas(interned_name) char storage_[limits::names * 128];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
