// The table of open requests, each with its id and its log, and how they nest.
//
// An id may outlive its request, in a context or in a phase that is still open. So slots are never freed, and
// an id holds both its slot's index and a serial number. A stale id then fails to match once the slot is
// reused.
#pragma once

#include <phasetrace/listeners/requests/request_log.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages. Any thread may use it.
class open_requests {
public:
  struct request {
    /// `open_id` is the request's id while it is open, and otherwise 0. `id` keeps the id until the slot is
    /// reused. These two and `outer_id` are read without a lock, using acquire loads: see `outer_of` and
    /// `close`.
    std::uint64_t open_id, id;
    /// The id of the enclosing request. That request receives everything that this request does, even after
    /// this request has closed.
    std::uint64_t outer_id;
    /// Guards the log while the request is open.
    std::uint32_t lock;
    request* next;
    request_log log;
  };

  /// A spin-lock guard like `holding`, but it does not block signals, and normally makes no system call. A
  /// held lock stores `forks_ + 1`, so a forked child sees every lock as free. The exchange pairs with the
  /// release store in the destructor.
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

  /// Opens a request inside `current`, which is the calling thread's or task's request, and sets `current` to
  /// the new id. Returns null if too many requests are open.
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
    // Mix in this table's address, so that ids from another module's table do not match ours.
    serial += os::folded_product(reinterpret_cast<std::uintptr_t>(this), 0x9E3779B97F4A7C15U) >> 20U;
    const std::uint64_t id = serial << index_bits | static_cast<std::uint64_t>(taken - requests_);
    os::store(taken->id, std::uint64_t{0});
    os::store(taken->outer_id, first_open(current));
    os::store(taken->id, id);
    os::store(taken->open_id, current = id);
    return taken;
  }

  /// After this returns, no thread writes to the request's log. A writer checks `open_id` while it holds the
  /// log's lock. So once this function has cleared `open_id` and then taken that lock, earlier writers have
  /// finished, and later writers see 0. `current` may be null.
  void close(request& closed, std::uint64_t* current) noexcept {
    const std::uint64_t id = os::exchange<std::uint64_t>(closed.open_id, 0);
    // Skip enclosing requests that have closed. Otherwise, requests that each begin inside the previous
    // request would form an ever longer chain.
    os::store(closed.outer_id, first_open(closed.outer_id));
    if (current != nullptr && *current == id)
      *current = closed.outer_id;
    const spinning drained{closed.lock, *this};
  }

  /// Frees the slot of a closed request. The request's work may still be running, and an enclosing request
  /// must still receive that work through `outer_id`. So the slot of an inner request waits in a queue before
  /// it is reused.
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

  /// Whether `inner` is `outer`, or is nested inside it.
  bool is_within(std::uint64_t inner, std::uint64_t outer) const noexcept {
    while (inner != 0 && inner != outer)
      inner = outer_of(inner);
    return inner != 0;
  }

  /// Calls `write(log)` for the request `id` and each enclosing request, if they are open. It skips `except`
  /// and the requests that enclose `except`.
  template <class Write>
  void for_each_log(std::uint64_t id, std::uint64_t except, Write write) noexcept {
    for (; id != 0 && !is_within(except, id); id = outer_of(id)) {
      request& slot = requests_[id % most_open];
      // Check before locking too. That keeps a signal handler from waiting for the lock that its own thread
      // holds in `close`.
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

  /// The request that encloses `id`, or 0 if the slot has been reused. This works like a seqlock. `open`
  /// clears the slot's `id` before its release store to `outer_id`. So if the acquire load here reads the
  /// next request's `outer_id`, the load of `id` after it cannot match.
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
  /// Guards the members below, except the contents of `requests_`. `warm_` and `cold_` are free lists; the
  /// slots in `warm_` have kept their logs' memory. `warm_count_` is also read without the lock, as a hint.
  std::uint32_t lock_;
  std::uint32_t used_, warm_count_, waiting_count_;
  std::uint64_t serial_;
  request *warm_, *cold_, *first_waiting_, *last_waiting_;
  request requests_[most_open];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
