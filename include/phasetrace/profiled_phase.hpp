// Phases whose native stacks are sampled while the profiler is on. Otherwise they are plain phases.
//
// Only a thread's outermost profiled phase opens a capture. profiler.hpp turns the profiler on, and so does
// PHASETRACE_SAMPLE=1 in a program that includes autostart.hpp.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/phase.hpp>

#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

/// Call only after `listening` has returned true.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_OUT_OF_LINE inline phase_token
begin_profiled(std::string_view name, const raw_subject& about) noexcept {
  const bool has_subject = about.text.size != 0 || about.size >= 0;
  if (listening(bit_of(listener_kind::profiled_phase))) {
    phasetrace_abi_profiled_phase message{head_of<phasetrace_abi_profiled_phase>(name), about.text};
    dispatcher_if_linked()->publish(to_raw(listener_kind::profiled_phase), &message.head);
  }
  return begin_on_bus(name, has_subject ? &about : nullptr);
}

inline constexpr raw_subject no_subject{{}, -1};

/// Like std::invoke, but without <functional>, which is too expensive to include here.
template <class Callable, class... Arguments,
          std::enable_if_t<!std::is_member_pointer_v<std::decay_t<Callable>>, int> = 0>
decltype(auto) call(Callable&& callable, Arguments&&... arguments) {
  return static_cast<Callable&&>(callable)(static_cast<Arguments&&>(arguments)...);
}

// GCC analyses the virtual-call branch even for an object with no vtable pointer, and then warns that the
// object is too small.
PHASETRACE_DETAIL_IGNORE("-Warray-bounds", 4789)
template <class Member, class Class, class Object, class... Arguments>
decltype(auto) call(Member Class::*member, Object&& object, Arguments&&... arguments) {
  if constexpr (std::is_convertible_v<Object&, const Class&>) {
    using same = std::conditional_t<std::is_convertible_v<Object&, Class&>, Class, const Class>;
    using reference = std::conditional_t<std::is_base_of_v<Class, std::decay_t<Object>>, Object&&, same&>;
    if constexpr (std::is_function_v<Member>)
      return (static_cast<reference>(object).*member)(static_cast<Arguments&&>(arguments)...);
    else
      return (static_cast<reference>(object).*member);
  } else {
    return detail::call(member, *object, static_cast<Arguments&&>(arguments)...);
  }
}
PHASETRACE_DETAIL_END_IGNORE

} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// Takes the same arguments as `phase`, and lasts to the end of its scope.
class profiled_phase : public phase_handle {
public:
  [[nodiscard]] PHASETRACE_DETAIL_HOT explicit profiled_phase(text_view name) noexcept {
    if (wanted())
      replace(detail::begin_profiled(name, detail::no_subject));
  }

  [[nodiscard]] PHASETRACE_DETAIL_HOT profiled_phase(text_view name, const subject& about) noexcept {
    if (wanted())
      replace(detail::begin_profiled(name, detail::view_of(about)));
  }

  template <class Size>
  [[nodiscard]] PHASETRACE_DETAIL_HOT profiled_phase(text_view name, text_view text, Size size) noexcept
      : profiled_phase{name, subject{text, size}} {}

  template <class Build, class = detail::exception_mode, detail::if_lazy<Build> = 0>
  [[nodiscard]] profiled_phase(text_view name, Build&& build) noexcept {
    if (!wanted())
      return;
    PHASETRACE_DETAIL_TRY { replace(detail::begin_profiled(name, detail::view_of(build()))); }
    PHASETRACE_DETAIL_CATCH_ALL {
      detail::count_drop(drop_reason::subject_threw);
      replace(detail::begin_profiled(name, detail::no_subject));
    }
  }
};

/// Calls `callable(arguments...)` once, inside a profiled phase. Its result or exception passes through.
template <class Callable, class... Arguments,
          std::enable_if_t<std::is_invocable_v<Callable, Arguments...>, int> = 0>
decltype(auto)
profile_phase(text_view name, Callable&& callable,
              Arguments&&... arguments) noexcept(std::is_nothrow_invocable_v<Callable, Arguments...>) {
  const profiled_phase guard{name};
  return detail::call(static_cast<Callable&&>(callable), static_cast<Arguments&&>(arguments)...);
}

/// Like the overload above, with a subject: text, a `subject`, or a callable that returns either.
template <class About, class Callable, class... Arguments, class = detail::exception_mode,
          std::enable_if_t<!std::is_invocable_v<About, Callable, Arguments...> &&
                               !std::is_integral_v<std::decay_t<Callable>>,
                           int> = 0>
decltype(auto) profile_phase(text_view name, About&& about, Callable&& callable, Arguments&&... arguments) {
  const profiled_phase guard{name, about};
  return detail::call(static_cast<Callable&&>(callable), static_cast<Arguments&&>(arguments)...);
}

template <class Size, class Callable, class... Arguments, std::enable_if_t<std::is_integral_v<Size>, int> = 0>
decltype(auto) profile_phase(text_view name, text_view text, Size size, Callable&& callable,
                             Arguments&&... arguments) {
  const profiled_phase guard{name, text, size};
  return detail::call(static_cast<Callable&&>(callable), static_cast<Arguments&&>(arguments)...);
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
