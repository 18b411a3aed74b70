// A table from text to values that only grows, and only so far.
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

  /// The value for `key`, which is made from `setting` if it is new. Once there are `limit` of them, a new
  /// key gets the value for `other`, which always has room.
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

  /// By key.
  std::vector<const entry*> entries() const {
    std::vector<const entry*> all;
    for (const std::atomic<entry*>& slot : slots_)
      if (const entry* each = slot.load(std::memory_order_acquire))
        all.push_back(each);
    std::sort(all.begin(), all.end(), [](const entry* a, const entry* b) { return a->key < b->key; });
    return all;
  }

private:
  /// Relaxed: of threads that race for the last places, one may be turned away although another then gives
  /// its place back.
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
