// The hash table that a lane's indexes are built on.
//
// Entries are stored in insertion order, which is mostly the order in which a compiler looks them up again.
// So only the slots are read at random, and at four bytes each they stay in the processor's cache.
#pragma once

#include <phasetrace/platform/compiler.hpp>
#include <phasetrace/support/pages.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Open addressing, at most half full. It takes its memory from the kernel, so it neither throws nor calls
/// into an allocator that may itself be instrumented. An `Entry` is plain data with a 32-bit `hash()`.
template <class Entry>
class hash_table {
public:
  hash_table() noexcept = default;
  hash_table(const hash_table&) = delete;
  hash_table& operator=(const hash_table&) = delete;
  ~hash_table() {
    os::free_pages(entries_, bytes_for(capacity()));
    os::free_pages(next_entries_, bytes_for(next_capacity()));
  }

  std::size_t size() const noexcept { return size_; }

  Entry* begin() const noexcept { return entries_; }
  Entry* end() const noexcept { return entries_ + size_; }

  /// The entry for which `matches(entry)` holds, or null.
  template <class Matches>
  PHASETRACE_DETAIL_HOT const Entry* find(std::uint32_t hash, Matches matches) const noexcept {
    for (std::uint32_t at = hash;; ++at) {
      const std::uint32_t slot = slots_[at & mask_];
      if (slot == 0)
        return nullptr;
      if ((slot ^ hash) <= mask_ && matches(entries_[(slot & mask_) - 1]))
        return &entries_[(slot & mask_) - 1];
    }
  }

  /// Call before `insert`. False when there is no memory.
  bool make_room() noexcept {
    const std::size_t room = capacity() - size_;
    return room > capacity() / 8 || prepare_to_grow(room);
  }

  void insert(const Entry& added) noexcept {
    const std::uint32_t hash = added.hash();
    std::uint32_t at = hash;
    while (slots_[at & mask_] != 0)
      ++at;
    // Write the entry, then count it, then point the slot to it. The table then stays valid if a signal
    // handler leaves by `longjmp` at any point.
    entries_[size_] = added;
    os::compiler_fence();
    const std::uint32_t place = ++size_;
    os::compiler_fence();
    slots_[at & mask_] = (hash & ~mask_) | place;
  }

private:
  /// The number of entries that fit. Twice as many slots follow the entries in the same pages.
  std::size_t capacity() const noexcept { return (std::size_t{mask_} + 1) / 2; }
  std::size_t next_capacity() const noexcept { return capacity() == 0 ? 64 : 2 * capacity(); }
  static std::size_t bytes_for(std::size_t entries) noexcept {
    return entries * (sizeof(Entry) + 2 * sizeof(std::uint32_t));
  }

  PHASETRACE_DETAIL_OUT_OF_LINE bool prepare_to_grow(std::size_t room) noexcept {
    if (next_entries_ == nullptr && next_capacity() <= INT32_MAX)
      next_entries_ = static_cast<Entry*>(os::allocate_pages(bytes_for(next_capacity())));
    if (next_entries_ == nullptr)
      return room != 0;
    if (room == 0) {
      grow();
      return true;
    }
    // Take the next table's page faults a few at a time, over the last inserts before it is needed. Taking
    // them all in `grow` can cost tens of milliseconds, which the report would blame on whichever small
    // function was being compiled just then.
    const std::size_t step = capacity() / 8 - room;
    next_entries_[8 * step] = {};
    reinterpret_cast<std::uint32_t*>(next_entries_ + next_capacity())[32 * step] = 0;
    return true;
  }

  PHASETRACE_DETAIL_COLD void grow() noexcept {
    const os::signals_held whole_step;
    const std::size_t count = std::exchange(size_, 0), new_capacity = next_capacity();
    Entry* old = std::exchange(entries_, std::exchange(next_entries_, nullptr));
    slots_ = reinterpret_cast<std::uint32_t*>(entries_ + new_capacity);
    mask_ = static_cast<std::uint32_t>(2 * new_capacity - 1);
    for (std::size_t at = 0; at < count; ++at)
      insert(old[at]);
    os::free_pages(old, bytes_for(count));
  }

  /// A single empty slot, used until the first table is allocated, so that `find` needs no null check.
  std::uint32_t vacant_ = 0;
  std::uint32_t mask_ = 0, size_ = 0;
  /// 0 for an empty slot. Otherwise `(hash & ~mask_) | (index of the entry + 1)`.
  std::uint32_t* slots_ = &vacant_;
  Entry* entries_ = nullptr;
  Entry* next_entries_ = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
