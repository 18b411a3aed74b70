// A listener's data for each thread, with no lock.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/platform/system.hpp>

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed memory. It has no destructor: call `clear`, or never free it.
///
/// Entries are indexed by `raw_thread::index`, so when a thread ends, the next new thread inherits its entry.
/// `thread_state::taken` orders that handover. A forked child starts with no entries, because the parent's
/// threads may have been halfway through changing theirs. Each entry has zeroed pages of its own, and must
/// not point to the heap. Every member function but `clear` is signal-safe.
template <class Entry>
class per_thread {
public:
  /// Returns null unless this thread itself has called `take`. Call it on `thread`.
  PHASETRACE_DETAIL_HOT Entry* find(const raw_thread& thread) const noexcept {
    const slot& own = slots_[thread.index];
    return own.serial == thread.serial ? own.entry : nullptr;
  }

  /// Gives the calling thread an entry: the one that an earlier thread left, or else `Entry{arguments...}`.
  /// Null when there is no memory.
  template <class... Arguments>
  PHASETRACE_DETAIL_COLD Entry* take(const raw_thread& thread, Arguments&... arguments) noexcept {
    slot& own = slots_[thread.index];
    if (own.process != os::process_id()) {
      void* pages = os::allocate_pages(sizeof(Entry));
      if (pages == nullptr)
        return nullptr;
      if constexpr (sizeof...(Arguments) == 0)
        own.entry = new (pages) Entry; // No braces: they would write zeros to every page.
      else
        own.entry = new (pages) Entry{arguments...};
      os::store(own.process, os::process_id());
      for (std::uint32_t used = os::load(used_); used <= thread.index;)
        used = os::claim(used_, thread.index + 1, used);
    }
    os::compiler_fence();
    own.serial = thread.serial;
    return own.entry;
  }

  template <class... Arguments>
  PHASETRACE_DETAIL_HOT Entry* find_or_take(const raw_thread& thread, Arguments&... arguments) noexcept {
    Entry* own = find(thread);
    return PHASETRACE_DETAIL_UNLIKELY(own == nullptr) ? take(thread, arguments...) : own;
  }

  /// The entry at `index`, or null if there is none. Any thread may call this. `process` must be the id of
  /// the calling process.
  Entry* at(std::uint32_t index, std::uint32_t process) const noexcept {
    return os::load(slots_[index].process) == process ? slots_[index].entry : nullptr;
  }

  /// One more than the highest index that has an entry.
  std::uint32_t size() const noexcept { return os::load(used_); }

  /// Destroys the entries, once no thread can use them, after calling `finish(entry)` on each.
  template <class Finish>
  void clear(Finish finish) noexcept {
    const std::uint32_t process = os::process_id();
    for (std::uint32_t index = 0; index < size(); ++index) {
      if (Entry* each = at(index, process)) {
        finish(*each);
        each->~Entry();
        os::free_pages(each, sizeof(Entry));
        slots_[index] = {};
      }
    }
  }
  void clear() noexcept {
    clear([](const Entry&) {});
  }

private:
  struct slot {
    /// The serial number of the thread that took the entry last.
    std::uint64_t serial;
    Entry* entry;
    /// The process that created `entry`. Its release store in `take` pairs with the acquire load in `at`, so
    /// another thread that sees this id also sees the constructed entry.
    std::uint32_t process;
  };

  std::uint32_t used_;
  slot slots_[limits::threads];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
