// An insert-only hash table from text to values, with a limit on its size.
#pragma once

#include <phasetrace/support/hash.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Any thread may use it. It takes no lock, so it also works inside the host's allocator and after a `fork`.
///
/// An entry is constructed first, and then published in its slot by a release compare-exchange. Slots are
/// always read with acquire ordering, so a thread that finds an entry sees it fully constructed. If two
/// threads race for a slot, the loser deletes its entry and examines the winner's.
template <class Value>
class bounded_table {
public:
  struct entry {
    template <class Setting>
    entry(std::string_view its_key, const Setting& setting) : key{its_key}, value{setting} {}

    const std::string key;
    Value value;
  };

  explicit bounded_table(std::size_t limit) : limit_{limit}, slots_(2 * (limit + 1)) {}
  bounded_table(const bounded_table&) = delete;
  bounded_table& operator=(const bounded_table&) = delete;

  ~bounded_table() {
    for (const std::atomic<entry*>& slot : slots_)
      delete slot.load();
  }

  /// Returns the entry for `key`, and constructs its value from `setting` if it is new. Once there are
  /// `limit` entries, a new key gets the entry for the key `other`, for which there is always room.
  template <class Setting>
  entry& find_or_add(std::string_view key, std::string_view other, const Setting& setting) {
    for (std::size_t at = hash_bytes(key) % slots_.size();; at = at + 1 == slots_.size() ? 0 : at + 1) {
      entry* found = slots_[at].load(std::memory_order_acquire);
      if (found == nullptr && key != other && !reserve())
        return find_or_add(other, other, setting);
      if (found == nullptr) {
        auto fresh = std::make_unique<entry>(key, setting);
        if (slots_[at].compare_exchange_strong(found, fresh.get(), std::memory_order_acq_rel))
          return *fresh.release();
        size_.fetch_sub(key != other ? 1 : 0, std::memory_order_relaxed);
      }
      if (found->key == key)
        return *found;
    }
  }

  /// Sorted by key.
  std::vector<const entry*> entries() const {
    std::vector<const entry*> all;
    for (const std::atomic<entry*>& slot : slots_)
      if (const entry* each = slot.load(std::memory_order_acquire))
        all.push_back(each);
    std::sort(all.begin(), all.end(), [](const entry* a, const entry* b) { return a->key < b->key; });
    return all;
  }

private:
  /// Reserves room for one entry, or returns false at the limit. `size_` is relaxed because it guards no
  /// data. Near the limit, a thread may be refused although another thread then loses its race and gives its
  /// reservation back.
  bool reserve() noexcept {
    std::size_t size = size_.load(std::memory_order_relaxed);
    while (size < limit_ && !size_.compare_exchange_weak(size, size + 1, std::memory_order_relaxed)) {
    }
    return size < limit_;
  }

  const std::size_t limit_;
  std::atomic<std::size_t> size_{0};
  std::vector<std::atomic<entry*>> slots_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
