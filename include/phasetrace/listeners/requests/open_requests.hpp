// The requests that are open, each with its id and its log, and which of them lie inside which.
//
// An id may outlive its request, in a context or in a phase that is still open. So the slots are never freed,
// and a slot that has gone to a later request has another id.
#pragma once

#include <phasetrace/listeners/requests/request_log.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// It lives in fresh pages. Any thread may use it.
class open_requests {
public:
  struct request {
    /// These three are atomic. The first is 0 unless it is open; the second holds until the slot is taken
    /// again.
    std::uint64_t open_id, id;
    /// The one that was open around it, which hears all that this one does, also after this one has closed.
    std::uint64_t outer_id;
    /// Guards the log while it is open.
    std::uint32_t lock;
    request* next;
    request_log log;
  };

  /// As `holding`, with no system call. A forked child finds every lock free.
  class spinning {
  public:
    spinning(std::uint32_t& holder, const open_requests& all) noexcept : holder_{holder} {
      for (unsigned attempt = 0;
           os::exchange(holder_, all.forks_ + 1) == all.forks_ + 1 && os::back_off(attempt);)
        ++attempt;
    }
    ~spinning() { os::store(holder_, 0U); }
    spinning(const spinning&) = delete;
    spinning& operator=(const spinning&) = delete;

  private:
    std::uint32_t& holder_;
  };

  void after_fork() noexcept { ++forks_; }

  /// `current` is the calling thread's or task's request, and becomes the new one. Null if there are too
  /// many.
  request* open(std::uint64_t& current) noexcept {
    request* taken = nullptr;
    std::uint64_t serial = 0;
    {
      const spinning guard{lock_, *this};
      os::store(warm_count_, warm_count_ - (warm_ != nullptr ? 1U : 0U));
      request*& spare = warm_ != nullptr ? warm_ : cold_;
      taken = spare != nullptr    ? std::exchange(spare, spare->next)
              : used_ < most_open ? requests_ + used_++
                                  : nullptr;
      serial = ++serial_;
    }
    if (taken == nullptr)
      return nullptr;
    // With the table's address, since another module's ids must not be taken for ours.
    serial += os::folded_product(reinterpret_cast<std::uintptr_t>(this), 0x9E3779B97F4A7C15U) >> 20U;
    const std::uint64_t id = serial << index_bits | static_cast<std::uint64_t>(taken - requests_);
    os::store(taken->id, std::uint64_t{0});
    os::store(taken->outer_id, first_open(current));
    os::store(taken->id, id);
    os::store(taken->open_id, current = id);
    return taken;
  }

  /// No thread writes to its log afterwards. `current` may be null.
  void close(request& closed, std::uint64_t* current) noexcept {
    const std::uint64_t id = os::exchange<std::uint64_t>(closed.open_id, 0);
    // Or else requests that each begin inside the last would make an ever longer chain.
    os::store(closed.outer_id, first_open(closed.outer_id));
    if (current != nullptr && *current == id)
      *current = closed.outer_id;
    const spinning drained{closed.lock, *this};
  }

  /// For one that is closed. Its work may still go on, and an outer request must hear of that. So the slot of
  /// an inner one waits its turn before it is taken again.
  void give_back(request& spent) noexcept {
    constexpr std::uint32_t most_waiting = 4096, most_warm = 256;
    const bool waits = spent.outer_id != 0;
    spent.log.restart(!waits && os::load(warm_count_) < most_warm);
    const spinning guard{lock_, *this};
    request* freed = &spent;
    if (waits) {
      spent.next = nullptr;
      (waiting_count_ != 0 ? last_waiting_->next : first_waiting_) = &spent;
      last_waiting_ = &spent;
      if (waiting_count_ < most_waiting)
        return void(++waiting_count_);
      freed = std::exchange(first_waiting_, first_waiting_->next);
    }
    freed->next = std::exchange(freed->log.has_memory() ? warm_ : cold_, freed);
    os::store(warm_count_, warm_count_ + (freed->log.has_memory() ? 1U : 0U));
  }

  /// Whether the work of `inner` is also that of `outer`.
  bool is_within(std::uint64_t inner, std::uint64_t outer) const noexcept {
    while (inner != 0 && inner != outer)
      inner = outer_of(inner);
    return inner != 0;
  }

  /// Calls `write(log)` for the request and for those around it that are open, but not for `except` and those
  /// around it.
  template <class Write>
  void for_each_log(std::uint64_t id, std::uint64_t except, Write write) noexcept {
    for (; id != 0 && !is_within(except, id); id = outer_of(id)) {
      request& slot = requests_[id % most_open];
      // This test also keeps a signal handler from waiting for the thread that it has interrupted in `close`.
      if (os::load(slot.open_id) != id)
        continue;
      const spinning guard{slot.lock, *this};
      if (os::load(slot.open_id) == id)
        write(slot.log);
    }
  }

private:
  static constexpr unsigned index_bits = 17;
  static constexpr std::uint32_t most_open = 1U << index_bits;

  /// `open` clears the id before it changes the outer one, so an id that still matches afterwards has its
  /// own.
  std::uint64_t outer_of(std::uint64_t id) const noexcept {
    const request& slot = requests_[id % most_open];
    const std::uint64_t outer = os::load(slot.outer_id);
    return os::load(slot.id) == id ? outer : 0;
  }

  std::uint64_t first_open(std::uint64_t id) const noexcept {
    while (id != 0 && os::load(requests_[id % most_open].open_id) != id)
      id = outer_of(id);
    return id;
  }

  std::uint32_t forks_;
  /// Guards the rest, but for the requests themselves. The warm ones are spare, and have kept their logs'
  /// memory.
  std::uint32_t lock_;
  std::uint32_t used_, warm_count_, waiting_count_;
  std::uint64_t serial_;
  request *warm_, *cold_, *first_waiting_, *last_waiting_;
  request requests_[most_open];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
