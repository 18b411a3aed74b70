// The library's own listeners, which take messages in their plain C form.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/abi/receive.hpp>

#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// How long the library waits for one of its own listeners to return. The wait has a limit because a signal
/// handler may have left the listener by `longjmp`, and that thread may never enter the bus again to clear
/// its hazard pointer.
inline constexpr std::int64_t own_listener_patience_ns = 2'000'000'000;

/// Builds the `raw_listener` that `subscribe` takes. The bus holds an `Object`. Messages go to the object's
/// data member `Part`, or to the object itself if `Part` is null.
template <class Object, auto Part = nullptr>
class raw_subscriber {
public:
  raw_subscriber(Object& object, std::string_view label, void (*destroy)(void*) noexcept) noexcept {
    spec.size = sizeof spec;
    spec.object = &object;
    spec.destroy = destroy;
    spec.label = to_raw(label);
  }

  /// Sends messages of `kind` to the member function `Member`, whose parameter must be that kind's message
  /// type.
  template <auto Member>
  void take(listener_kind kind) noexcept {
    spec.declared_kinds |= bit_of(kind);
    spec.deliver[to_raw(kind)] = deliver<Member>;
  }

  raw_listener spec{};

private:
  template <class Listener, class Message>
  static const Message& message_for(void (Listener::*member)(const Message&) noexcept);

  template <auto Member>
  static void deliver(void* object, const raw_message* sent) noexcept {
    const auto& message = whole<std::decay_t<decltype(message_for(Member))>>(*sent);
    if constexpr (std::is_null_pointer_v<decltype(Part)>)
      (static_cast<Object*>(object)->*Member)(message);
    else
      ((static_cast<Object*>(object)->*Part).*Member)(message);
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
