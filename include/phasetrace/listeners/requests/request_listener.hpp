// The one listener that sends each message to its request's log.
//
// The bus keeps a request's id with each thread, task and adopted context. Each phase is stamped with that id
// as it begins, and a context carries its phase's id to the threads that adopt it.
#pragma once

#include <phasetrace/listeners/requests/open_requests.hpp>
#include <phasetrace/runtime/bus/install.hpp>
#include <phasetrace/runtime/bus/per_thread.hpp>
#include <phasetrace/runtime/bus/raw_subscriber.hpp>

#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Must be created in zeroed pages. Any thread may use it.
class request_listener {
public:
  /// Null when there is no memory.
  static request_listener* of_module() noexcept {
    static request_listener* const started = start();
    return started;
  }

  tick_clock clock() const noexcept { return tick_clock{bus_->clock}; }

  /// For the calling thread or task. Null if it cannot be recorded.
  open_requests::request* open() noexcept {
    std::uint64_t* const current = bus_->request_of_thread();
    return current != nullptr ? requests_.open(*current) : nullptr;
  }
  void close(open_requests::request& closed) noexcept { requests_.close(closed, bus_->request_of_thread()); }
  void give_back(open_requests::request& spent) noexcept { requests_.give_back(spent); }

private:
  struct stamped {
    std::uint64_t id, request;
  };

  /// The phases that are on a thread's stack now, whichever task or context they belong to.
  struct running_phases {
    std::size_t count;
    stamped phases[stack_capacity];
  };

  PHASETRACE_DETAIL_COLD static request_listener* start() noexcept {
    const os::undisturbed host;
    const dispatch_table* bus = hosted_bus::install();
    static request_listener* made = nullptr;
    made = bus != nullptr ? create_in_pages<request_listener>() : nullptr;
    if (made == nullptr || !os::around_fork(nullptr, nullptr, [] { made->requests_.after_fork(); }))
      return nullptr;
    made->bus_ = bus;
    raw_subscriber<request_listener> listener{*made, "request_profile", [](void*) noexcept {}};
    listener.spec.is_leaf = 1;
    listener.take<&request_listener::on_begin>(listener_kind::phase_begin);
    listener.take<&request_listener::on_end>(listener_kind::phase_end);
    listener.take<&request_listener::on_metric>(metric_kind);
    listener.take<&request_listener::on_move>(move_kind);
    listener.take<&request_listener::on_span>(span_kind);
    listener.take<&request_listener::on_drop>(listener_kind::drop);
    listener.take<&request_listener::on_other<listener_kind::event>>(listener_kind::event);
    listener.take<&request_listener::on_other<listener_kind::duration>>(listener_kind::duration);
    listener.take<&request_listener::on_other<listener_kind::time_span>>(listener_kind::time_span);
    listener.take<&request_listener::on_other<listener_kind::scalar>>(listener_kind::scalar);
    return bus->subscribe(&listener.spec) != 0 ? made : nullptr;
  }

  std::uint64_t current() const noexcept { return *bus_->request_of_thread(); }

  void on_begin(const raw_phase& phase) noexcept {
    const_cast<raw_phase&>(phase).request = current();
    note_running(phase, phase.start_ticks);
    send(phase.request, listener_kind::phase_begin, phase.head);
  }

  void on_end(const raw_phase& phase) noexcept {
    send(phase.request, listener_kind::phase_end, phase.head);
    note_stopped(phase, phase.end_ticks);
  }

  void on_metric(const raw_metric& sent) noexcept {
    send(sent.added.is_counter != 0 ? current() : sent.phase->request, metric_kind, sent.head);
  }

  void on_move(const raw_move& sent) noexcept {
    const auto reason = static_cast<move_reason>(sent.reason);
    for (std::uint32_t at = 0; at < sent.count; ++at) {
      const raw_phase& phase = *sent.phases[reason == move_reason::pause ? sent.count - 1 - at : at];
      if (phase.task != 0)
        continue;
      if (reason == move_reason::resume)
        note_running(phase, sent.ticks);
      send(phase.request, move_kind, sent.head);
      if (reason == move_reason::pause)
        note_stopped(phase, sent.ticks);
    }
  }

  /// A span may end on any thread, and the message for its end has only its id. So remember each open span's
  /// request.
  void on_span(const raw_phase& span) noexcept {
    std::uint64_t request = current();
    {
      const open_requests::spinning guard{span_lock_, requests_};
      if (span.name_id != 0 && request != 0 && span_count_ < std::size(spans_))
        spans_[span_count_++] = {span.id, request};
      for (std::size_t at = span.name_id == 0 ? span_count_ : 0; at-- != 0;) {
        if (spans_[at].id == span.id) {
          request = std::exchange(spans_[at], spans_[--span_count_]).request;
          break;
        }
      }
    }
    send(request, span_kind, span.head);
  }

  /// Ignore a drop from a signal handler, which may have interrupted this thread while it was writing a log.
  void on_drop(const raw_reading& sent) noexcept {
    if (sent.head.thread != nullptr &&
        static_cast<drop_reason>(sent.value.as.integer) != drop_reason::in_signal_handler)
      send(current(), listener_kind::drop, sent.head);
  }

  template <listener_kind Kind>
  void on_other(const raw_message& sent) noexcept {
    send(current(), Kind, sent);
  }

  // Inside a request's phase, the thread may run another task, or work adopted from another request. The
  // first request's log gets an `(other work)` phase for that time, which would otherwise count as its own.

  void note_running(const raw_phase& phase, std::uint64_t ticks) noexcept {
    running_phases* own = running_.find(*phase.head.thread);
    if (own == nullptr && (own = running_.take(*phase.head.thread)) != nullptr)
      own->count = 0;
    if (own == nullptr || own->count == stack_capacity)
      return;
    own->phases[own->count] = {phase.id, phase.request};
    if (own->count++ != 0)
      tell_of_other_work(own->phases[own->count - 2].request, listener_kind::phase_begin, phase, ticks);
  }

  void note_stopped(const raw_phase& phase, std::uint64_t ticks) noexcept {
    running_phases* own = running_.find(*phase.head.thread);
    std::size_t above = own != nullptr ? own->count : 0;
    while (above != 0 && own->phases[above - 1].id != phase.id)
      --above;
    if (above != 0 && (own->count = above - 1) != 0)
      tell_of_other_work(own->phases[own->count - 1].request, listener_kind::phase_end, phase, ticks);
  }

  void tell_of_other_work(std::uint64_t request, listener_kind kind, const raw_phase& other,
                          std::uint64_t ticks) noexcept {
    if (request == 0 || request == other.request)
      return;
    raw_phase stand_in = made_up_phase(made_up::other_work, other.id, ticks);
    stand_in.head.thread = other.head.thread;
    send(request, kind, stand_in.head, other.request);
  }

  void send(std::uint64_t id, listener_kind kind, const raw_message& sent,
            std::uint64_t except = 0) noexcept {
    requests_.for_each_log(id, except,
                           [&](request_log& log) { log.add(kind, sent, [this] { return clock().now(); }); });
  }

  const dispatch_table* bus_;
  per_thread<running_phases> running_;
  /// Guards `spans_` and `span_count_`.
  std::uint32_t span_lock_;
  std::size_t span_count_;
  stamped spans_[4096];
  open_requests requests_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
