// The hash table under a lane's indexes.
//
// Entries lie in the order in which they came, which is mostly the order in which a compiler asks for them
// again. So only the slots are read at random, and at four bytes each they stay in the processor's cache.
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
    // In this order, the table is sound wherever a signal handler jumps out.
    entries_[size_] = added;
    os::compiler_fence();
    const std::uint32_t place = ++size_;
    os::compiler_fence();
    slots_[at & mask_] = (hash & ~mask_) | place;
  }

private:
  /// In entries. Twice as many slots follow them in the same pages.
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
    // What growing will write is touched a little with each insert. All at once it can take tens of
    // milliseconds, and the report would blame whichever small function was being compiled just then.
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

  /// Stands in for the slots until there are some, so that `find` needs no test for that.
  std::uint32_t vacant_ = 0;
  std::uint32_t mask_ = 0, size_ = 0;
  /// 0, or else an entry's place counted from 1 under the mask, and the rest of its hash above it.
  std::uint32_t* slots_ = &vacant_;
  Entry* entries_ = nullptr;
  Entry* next_entries_ = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
