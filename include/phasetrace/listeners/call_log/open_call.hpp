// One traced call, from its beginning to its end: what both forms of tracing put on the bus.
#pragma once

#include <phasetrace/abi/publish.hpp>
#include <phasetrace/abi/uncounted.hpp>
#include <phasetrace/listeners/call_log/erased_value.hpp>
#include <phasetrace/listeners/call_log/tracer.hpp>
#include <phasetrace/listeners/callbacks/call_event.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/runtime/bus/tick_clock.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

constexpr std::uint32_t call_bit = bit_of(listener_kind::call);
/// A traced call is also a phase.
constexpr std::uint32_t trace_bits = call_bit | phase_bits;

inline raw_call new_step(std::string_view name, call_step step) noexcept {
  return {{sizeof(raw_call), to_raw(name), {}, nullptr},
          static_cast<std::uint32_t>(step),
          0,
          {},
          0,
          nullptr,
          nullptr};
}

PHASETRACE_DETAIL_OUT_OF_LINE inline void send_step(raw_call& message) noexcept {
  const os::undisturbed host;
  const raised_mark busy{this_tracing_thread().busy_below};
  publish(listener_kind::call, message.head);
}

/// Publishes a step of a call. `write(text_buffer&)` formats the step's text, and is called only if a
/// listener asks for that text.
template <class Write>
void publish_step(raw_call& message, Write write) noexcept {
  struct on_demand {
    Write& write;
    text_buffer text;
    bool is_written;
  } source{write, {}, false};
  message.source = &source;
  message.render = [](void* data) noexcept {
    auto& self = *static_cast<on_demand*>(data);
    if (!std::exchange(self.is_written, true))
      self.write(self.text);
    return to_raw(self.text.view());
  };
  send_step(message);
  message.source = nullptr;
}

/// Each name in `names` is followed by a zero byte. An argument whose name is empty or missing is shown
/// without a name.
inline void append_arguments(text_buffer& into, std::string_view names,
                             std::initializer_list<erased_value> arguments) noexcept {
  const char* separator = "";
  for (const erased_value& argument : arguments) {
    const std::string_view name = take_item(names, '\0');
    into.append(std::exchange(separator, ", "));
    into.append_escaped(name);
    into.append(name.empty() ? "" : "=");
    argument.append_to(into, current_value_limit());
  }
}

/// Use it in this order, so that the phase and the elapsed time exclude the logging of the call's own lines:
///
///     open_call call{name, categories};
///     if (call.is_shown()) call.enter(...);
///     call.start(name);  work();  call.stop();
///     if (call.is_shown()) call.leave(...);
class open_call {
public:
  /// Both texts must outlive the call.
  open_call(std::string_view name, std::string_view site_categories) noexcept
      : message_{new_step(name, call_step::enter)} {
    tracer& state = hosted_tracer::of_process();
    tracing_thread& thread = *state.this_thread();
    is_traced_ = !raised_mark::is_up(thread.busy_below);
    has_position_ = is_traced_ && listening(call_bit);
    if (!has_position_)
      return;
    const uncounted_blocks first_use_differs;
    outer_ = thread.position;
    message_.categories = to_raw(site_categories);
    message_.depth = outer_.depth;
    const bool is_too_deep = outer_.depth >= os::load(state.depth_limit);
    is_shown_ = !is_too_deep && chooses(state, site_categories);
    thread.position = {site_categories.empty() ? nullptr : keep(state, site_categories),
                       outer_.depth + (is_shown_ ? 1U : 0U), is_too_deep};
  }

  open_call(const open_call&) = delete;
  open_call& operator=(const open_call&) = delete;
  ~open_call() {
    stop();
    if (has_position_)
      this_tracing_thread().position = outer_;
  }

  bool is_shown() const noexcept { return is_shown_; }

  template <class Write>
  void enter(Write write) noexcept {
    publish_step(message_, write);
  }

  /// `phase_name` is a `phase_site` or text.
  template <class Name>
  void start(Name& phase_name) noexcept {
    if (is_traced_ && listening(phase_bits)) {
      const raised_mark busy{this_tracing_thread().busy_below};
      phase_ = begin_on_bus(phase_name, nullptr);
    }
    if (is_shown_)
      start_ticks_ = clock().now();
  }

  /// Safe to call more than once.
  void stop() noexcept {
    if (is_shown_ && !std::exchange(has_stopped_, true)) {
      const uncounted_blocks may_calibrate;
      message_.elapsed_ns = clock().ns_between(start_ticks_, clock().now());
    }
    if (phase_ != 0) {
      const raised_mark busy{this_tracing_thread().busy_below};
      end_on_bus(std::exchange(phase_, 0));
    }
  }

  template <class Write>
  void leave(call_step how, Write write) noexcept {
    stop();
    message_.step = static_cast<std::uint32_t>(how);
    publish_step(message_, write);
  }

  /// `result` is null if there is none.
  PHASETRACE_DETAIL_OUT_OF_LINE void leave_with(const erased_value* result) noexcept {
    leave(call_step::leave, [result](text_buffer& into) {
      if (result != nullptr)
        result->append_to(into, current_value_limit());
    });
  }

private:
  static tick_clock clock() noexcept { return tick_clock{dispatcher_if_any()->clock}; }

  raw_call message_;
  trace_position outer_{};
  phase_token phase_ = 0;
  std::uint64_t start_ticks_ = 0;
  bool is_traced_ = false;
  bool has_position_ = false;
  bool is_shown_ = false;
  bool has_stopped_ = false;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
