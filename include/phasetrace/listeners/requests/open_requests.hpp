// The requests that are open, and the one listener that sends each message to its request's log.
//
// The bus keeps a request's id with each thread, task and adopted context. A phase is stamped with that id as
// it begins, and a context passes the stamp on. An id may outlive its request, so the logs are never freed,
// and a log that has gone to a later request has another id.
#pragma once

#include <phasetrace/listeners/requests/request_log.hpp>
#include <phasetrace/runtime/bus/install.hpp>
#include <phasetrace/runtime/bus/raw_subscriber.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// It lives in fresh pages. Any thread may use it.
class open_requests {
public:
  struct request {
    /// Atomic. 0 unless it is open.
    std::uint64_t id;
    /// The one that was open around it, which hears all that this one does.
    std::uint64_t outer_id;
    /// Guards the log while it is open.
    std::uint32_t lock;
    request* next_spare;
    request_log log;
  };

  /// Null when there is no memory.
  static open_requests* of_module() noexcept {
    static open_requests* const started = start();
    return started;
  }

  tick_clock clock() const noexcept { return tick_clock{bus_->clock}; }

  /// For the calling thread or task. Null if there are too many.
  request* open() noexcept {
    std::uint64_t* const current = bus_->request_of_thread();
    if (current == nullptr)
      return nullptr;
    request* taken = nullptr;
    std::uint64_t serial = 0;
    {
      const spinning guard{lock_, generation_};
      taken = spare_ != nullptr   ? std::exchange(spare_, spare_->next_spare)
              : used_ < most_open ? requests_ + used_++
                                  : nullptr;
      serial = ++serial_;
    }
    if (taken == nullptr)
      return nullptr;
    const std::uint64_t id = serial << index_bits | static_cast<std::uint64_t>(taken - requests_);
    taken->outer_id = *current;
    os::store(taken->id, id);
    *current = id;
    return taken;
  }

  /// No thread writes to its log afterwards.
  void close(request& closed) const noexcept {
    const std::uint64_t id = os::exchange<std::uint64_t>(closed.id, 0);
    if (std::uint64_t* current = bus_->request_of_thread(); current != nullptr && *current == id)
      *current = closed.outer_id;
    const spinning drained{closed.lock, generation_};
  }

  /// For one that is closed.
  void give_back(request& spent) noexcept {
    spent.log.restart();
    const spinning guard{lock_, generation_};
    spent.next_spare = std::exchange(spare_, &spent);
  }

private:
  static constexpr unsigned index_bits = 17;
  static constexpr std::uint32_t most_open = 1U << index_bits;

  /// As `holding`, with no system call. A forked child finds every lock free.
  class spinning {
  public:
    spinning(std::uint32_t& holder, std::uint32_t generation) noexcept : holder_{holder} {
      for (unsigned attempt = 0; os::exchange(holder_, generation) == generation; ++attempt)
        os::back_off(attempt);
    }
    ~spinning() { os::store(holder_, 0U); }
    spinning(const spinning&) = delete;
    spinning& operator=(const spinning&) = delete;

  private:
    std::uint32_t& holder_;
  };

  PHASETRACE_DETAIL_COLD static open_requests* start() noexcept {
    const os::undisturbed host;
    const dispatch_table* bus = hosted_bus::install();
    static open_requests* made = nullptr;
    made = bus != nullptr ? create_in_pages<open_requests>() : nullptr;
    if (made == nullptr || !os::around_fork(nullptr, nullptr, [] { ++made->generation_; }))
      return nullptr;
    made->generation_ = 1;
    made->bus_ = bus;
    // Another module's ids must not be taken for ours.
    made->serial_ = os::folded_product(reinterpret_cast<std::uintptr_t>(made), 0x9E3779B97F4A7C15U) >> 20U;
    raw_subscriber<open_requests> listener{*made, "request_profile", [](void*) noexcept {}};
    listener.spec.is_leaf = 1;
    listener.take<&open_requests::on_begin>(listener_kind::phase_begin);
    listener.take<&open_requests::on_end>(listener_kind::phase_end);
    listener.take<&open_requests::on_metric>(metric_kind);
    listener.take<&open_requests::on_move>(move_kind);
    listener.take<&open_requests::on_drop>(listener_kind::drop);
    listener.take<&open_requests::on_other<span_kind>>(span_kind);
    listener.take<&open_requests::on_other<listener_kind::event>>(listener_kind::event);
    listener.take<&open_requests::on_other<listener_kind::duration>>(listener_kind::duration);
    listener.take<&open_requests::on_other<listener_kind::time_span>>(listener_kind::time_span);
    listener.take<&open_requests::on_other<listener_kind::scalar>>(listener_kind::scalar);
    return bus->subscribe(&listener.spec) != 0 ? made : nullptr;
  }

  std::uint64_t current() const noexcept { return *bus_->request_of_thread(); }

  void on_begin(const raw_phase& phase) noexcept {
    send(const_cast<raw_phase&>(phase).request = current(), listener_kind::phase_begin, phase.head);
  }

  void on_end(const raw_phase& phase) noexcept { send(phase.request, listener_kind::phase_end, phase.head); }

  void on_metric(const raw_metric& sent) noexcept {
    send(sent.added.is_counter != 0 ? current() : sent.phase->request, metric_kind, sent.head);
  }

  void on_move(const raw_move& sent) noexcept {
    for (std::uint32_t at = 0; at < sent.count; ++at)
      if (sent.phases[at]->task == 0)
        send(sent.phases[at]->request, move_kind, sent.head);
  }

  /// A signal handler's drop may have interrupted this thread inside a log.
  void on_drop(const raw_reading& sent) noexcept {
    if (sent.head.thread != nullptr &&
        static_cast<drop_reason>(sent.value.as.integer) != drop_reason::in_signal_handler)
      send(current(), listener_kind::drop, sent.head);
  }

  template <listener_kind Kind>
  void on_other(const raw_message& sent) noexcept {
    send(current(), Kind, sent);
  }

  void send(std::uint64_t id, listener_kind kind, const raw_message& sent) noexcept {
    // The first test also keeps a signal handler from waiting for the thread that it has interrupted in
    // `close`.
    for (request* to = nullptr; id != 0 && os::load((to = requests_ + id % most_open)->id) == id;) {
      const spinning guard{to->lock, generation_};
      if (os::load(to->id) != id)
        return;
      to->log.add(kind, sent, [this] { return clock().now(); });
      id = to->outer_id;
    }
  }

  const dispatch_table* bus_;
  /// What a lock holds while it is taken. It changes in a forked child.
  std::uint32_t generation_;
  /// Guards the three after it.
  std::uint32_t lock_;
  std::uint32_t used_;
  std::uint64_t serial_;
  request* spare_;
  request requests_[most_open];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
