// Guards that mark a stretch of a compiler's work as a phase.
//
// A phase has a name, such as "inline", and a program should use few distinct names. A phase may also have a
// subject, such as a function, and there may be very many subjects. Inner phases inherit the subject, but not
// its size. Text is copied, so it needs to stay valid only while the phase begins.
//
// A phase must end on the thread that began it, or in the same `task`. A phase that begins while nobody is
// listening does nothing at all.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/link.hpp>
#include <phasetrace/context.hpp>
#include <phasetrace/support/subject.hpp>

#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

// Call these functions only after `listening` has returned true.

PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline phase_token
begin_on_bus(phase_site& site, const raw_subject* about) noexcept {
  const dispatch_table& bus = *dispatcher_if_linked();
  return about == nullptr ? bus.begin_bare(&site) : bus.begin_at_site(&site, about);
}

PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline phase_token
begin_on_bus(std::string_view name, const raw_subject* about) noexcept {
  return dispatcher_if_linked()->begin_named(to_raw(name), about);
}

PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline void end_on_bus(phase_token token) noexcept {
  os::load(state_so_far().end)(token);
}

template <class Name>
PHASETRACE_DETAIL_HOT inline phase_token begin_about(Name& name, const raw_subject& about) noexcept {
  return begin_on_bus(name, &about);
}

/// Begins a phase without a subject, because the code that builds the subject threw.
template <class Name>
PHASETRACE_DETAIL_OUT_OF_LINE phase_token begin_after_throw(Name& name) noexcept {
  count_drop(drop_reason::subject_threw);
  return begin_on_bus(name, nullptr);
}

template <std::size_t Size, class Amount = int>
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline void count_on_bus(const char (&literal)[Size],
                                                                            Amount amount = 1) noexcept {
  static_assert(std::is_integral_v<Amount>, "a count is an integer");
  os::load(state_so_far().count)({literal, Size - 1}, static_cast<std::int64_t>(amount));
}

struct phase_access;

} // namespace detail

inline namespace PHASETRACE_DETAIL_SWITCH_MODE {

/// The base class of the guards: what you can do with a phase while it is open. Call these members on the
/// thread, or in the task, that began the phase. They do nothing if the phase is not open.
class phase_handle {
public:
  phase_handle(const phase_handle&) = delete;
  phase_handle& operator=(const phase_handle&) = delete;

  /// False if nobody was listening when the phase began. Check it before you compute an expensive metric.
  bool is_open() const noexcept {
    return PHASETRACE_DETAIL_ENABLED && PHASETRACE_DETAIL_UNLIKELY(token_ != 0);
  }

  /// Adds to a metric of this phase. Reports also include the amount in the enclosing phases.
  void add(text_view key, number amount) noexcept { annotate({key, amount, attribute_role::summed_metric}); }
  /// Like `add`, but reports do not include the amount in the enclosing phases.
  void add_own(text_view key, number amount) noexcept { annotate({key, amount, attribute_role::own_metric}); }
  /// Sets a property, replacing any earlier value. Text is copied.
  void set(text_view key, const attribute_value& value) noexcept { annotate({key, value}); }

  /// Sets the subject after the phase has begun. The whole call is filed under the new subject, and so are
  /// the open phases inside it that have no subject of their own. Inner phases that have already ended keep
  /// their old subject.
  void set_subject(const subject& about) noexcept { refile(detail::view_of(about)); }
  template <class Size>
  void set_subject(text_view text, Size size) noexcept {
    refile(detail::view_of(text, size));
  }
  template <class Size>
  void set_size(Size size) noexcept {
    set_subject("", size);
  }

protected:
  phase_handle() noexcept = default;

  PHASETRACE_DETAIL_HOT explicit phase_handle(text_view name) noexcept {
    if (wanted())
      token_ = detail::begin_on_bus(name, nullptr);
  }

  PHASETRACE_DETAIL_HOT phase_handle(text_view name, const subject& about) noexcept {
    if (wanted())
      token_ = detail::begin_about(name, detail::view_of(about));
  }

  template <class Size>
  PHASETRACE_DETAIL_HOT phase_handle(text_view name, text_view text, Size size) noexcept {
    if (wanted())
      token_ = detail::begin_about(name, detail::view_of(text, size));
  }

  template <class Build, class = detail::exception_mode, detail::if_lazy<Build> = 0>
  phase_handle(text_view name, Build&& build) noexcept {
    if (!wanted())
      return;
    PHASETRACE_DETAIL_TRY { token_ = detail::begin_about(name, detail::view_of(build())); }
    PHASETRACE_DETAIL_CATCH_ALL { token_ = detail::begin_after_throw(name); }
  }

  PHASETRACE_DETAIL_HOT ~phase_handle() {
    if (is_open())
      detail::end_on_bus(token_);
  }

  PHASETRACE_DETAIL_HOT static bool wanted() noexcept {
    return PHASETRACE_DETAIL_ENABLED && detail::listening(detail::phase_bits);
  }

  detail::phase_token take_token() noexcept {
    const detail::phase_token taken = token_;
    token_ = 0;
    return taken;
  }

  /// Ends the current phase, if it is open, and takes over the phase with the token `next`.
  void replace(detail::phase_token next) noexcept {
    if (is_open())
      detail::end_on_bus(take_token());
    token_ = next;
  }

private:
  friend struct detail::phase_access;

  void annotate(const attribute& added) const noexcept {
    if (!is_open())
      return;
    const detail::raw_attribute raw = detail::to_raw(added);
    if (const detail::dispatch_table* bus = detail::dispatcher_if_any())
      bus->annotate(token_, &raw);
  }

  void refile(const detail::raw_subject& about) const noexcept {
    if (const detail::dispatch_table* bus = is_open() ? detail::dispatcher_if_any() : nullptr)
      bus->refile(token_, &about);
  }

  detail::phase_token token_ = 0;
};

/// A phase that lasts to the end of its scope.
class phase : public phase_handle {
public:
  [[nodiscard]] PHASETRACE_DETAIL_HOT explicit phase(text_view name) noexcept : phase_handle{name} {}
  [[nodiscard]] PHASETRACE_DETAIL_HOT phase(text_view name, const subject& about) noexcept
      : phase_handle{name, about} {}
  template <class Size>
  [[nodiscard]] PHASETRACE_DETAIL_HOT phase(text_view name, text_view text, Size size) noexcept
      : phase_handle{name, text, size} {}
  /// `build()` returns text or a `subject`. It is called only if somebody is listening. If it throws, the
  /// exception is caught, and the phase begins without a subject.
  template <class Build, class = detail::exception_mode, detail::if_lazy<Build> = 0>
  [[nodiscard]] phase(text_view name, Build&& build) noexcept : phase_handle{name, build} {}
  // Inlined even on the path that an exception takes. A call there would force the token out of a register
  // and into memory.
  PHASETRACE_DETAIL_HOT ~phase() = default;

private:
  friend struct detail::phase_access;
  explicit phase(detail::phase_access*) noexcept {}
};

/// A phase that can be moved and stored, for frameworks whose begin and end are separate callbacks. It ends
/// at `end()`, or when it is destroyed or assigned to. Any phases that are still open inside it end with it.
/// So use `restart` to go on to the next phase:
///
///     current.restart("b");         // ends "a", and then begins "b"
///     current = begin_phase("b");   // wrong: "b" begins inside "a", and so ends with it
class movable_phase : public phase_handle {
public:
  movable_phase() noexcept = default;
  explicit movable_phase(text_view name) noexcept : phase_handle{name} {}
  movable_phase(text_view name, const subject& about) noexcept : phase_handle{name, about} {}
  template <class Size>
  movable_phase(text_view name, text_view text, Size size) noexcept : phase_handle{name, text, size} {}
  template <class Build, class = detail::exception_mode, detail::if_lazy<Build> = 0>
  movable_phase(text_view name, Build&& build) noexcept : phase_handle{name, build} {}

  movable_phase(movable_phase&& other) noexcept : phase_handle{} { replace(other.take_token()); }
  movable_phase& operator=(movable_phase&& other) noexcept {
    replace(other.take_token());
    return *this;
  }

  /// Does nothing if the phase is not open.
  void end() noexcept { replace(0); }

  /// Ends the phase, if it is open, and then begins the next.
  void restart(text_view name) noexcept {
    end();
    *this = movable_phase{name};
  }
  void restart(text_view name, const subject& about) noexcept {
    end();
    *this = movable_phase{name, about};
  }
  template <class Size>
  void restart(text_view name, text_view text, Size size) noexcept {
    restart(name, {text, size});
  }
  template <class Build, class = detail::exception_mode, detail::if_lazy<Build> = 0>
  void restart(text_view name, Build&& build) noexcept {
    end();
    *this = movable_phase{name, build};
  }
};

/// Takes the same arguments as `phase`.
[[nodiscard]] inline movable_phase begin_phase(text_view name) noexcept { return movable_phase{name}; }
[[nodiscard]] inline movable_phase begin_phase(text_view name, const subject& about) noexcept {
  return {name, about};
}
template <class Size>
[[nodiscard]] movable_phase begin_phase(text_view name, text_view text, Size size) noexcept {
  return {name, text, size};
}
template <class Build, class = detail::exception_mode, detail::if_lazy<Build> = 0>
[[nodiscard]] movable_phase begin_phase(text_view name, Build&& build) noexcept {
  return {name, build};
}

} // namespace PHASETRACE_DETAIL_SWITCH_MODE

/// The private operations on a guard that the macros need. They are templates, because the guard's type
/// differs between build modes.
struct detail::phase_access {
  template <class Guard>
  static Guard unopened() noexcept {
    return Guard{static_cast<phase_access*>(nullptr)};
  }

  /// A bare phase has no subject expression that must be left unevaluated, so it skips the test for an
  /// unlinked module. In an unlinked module, `state.begin_bare` is `link_and_begin`, which makes that test.
  template <bool IsBare>
  PHASETRACE_DETAIL_HOT static bool is_wanted(const shared_state& state) noexcept {
    if constexpr (IsBare)
      return PHASETRACE_DETAIL_UNLIKELY((os::load(state.listening) & phase_bits) != 0);
    else
      return listening(phase_bits);
  }

  template <class Guard>
  struct opener {
    Guard& guard;
    const shared_state& state;
    phase_site& site;

    template <class... About>
    PHASETRACE_DETAIL_HOT void with(About&&... about) const {
      if constexpr (sizeof...(About) == 0)
        guard.token_ = os::load(state.begin_bare)(&site);
      else if constexpr ((std::is_invocable_v<About&> && ...))
        guard.token_ = begin_about(site, view_of(about()...));
      else
        guard.token_ = begin_about(site, view_of(about...));
    }
    template <class... About>
    PHASETRACE_DETAIL_HOT void named(const char* /*name*/, const About&... about) const {
      with(about...);
    }
  };

  template <class Guard>
  static void recover(Guard& guard, phase_site& site) noexcept {
    guard.token_ = begin_after_throw(site);
  }
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

/// Begins a phase that lasts to the end of the scope. This is the cheapest way to mark a phase. The name is a
/// string literal, or `__func__`. The subject and size are evaluated only if somebody is listening. If
/// evaluating them throws, the exception is caught, and the phase begins without a subject.
///
///     PHASETRACE_PHASE("parse");
///     PHASETRACE_PHASE("parse", file.path());
///     PHASETRACE_PHASE("inline", function.name(), function.size());     // or a phasetrace::subject
#define PHASETRACE_PHASE(...) PHASETRACE_DETAIL_WITH_UNIQUE_NAME(PHASETRACE_NAMED_PHASE, __VA_ARGS__)

/// Like PHASETRACE_PHASE, but declares a `phase` variable with the name `guard`, on which you can add
/// metrics.
#define PHASETRACE_NAMED_PHASE(guard, ...)                                                                   \
  PHASETRACE_DETAIL_PHASE(guard, PHASETRACE_DETAIL_IS_BARE(__VA_ARGS__),                                     \
                          PHASETRACE_DETAIL_FIRST(__VA_ARGS__), 0, named(__VA_ARGS__))

/// Like PHASETRACE_PHASE, but the phase is named after the enclosing function, with its class and namespaces.
/// The optional arguments are a subject and a size.
#define PHASETRACE_FUNCTION(...) PHASETRACE_DETAIL_WITH_UNIQUE_NAME(PHASETRACE_DETAIL_FUNCTION, __VA_ARGS__)
#define PHASETRACE_DETAIL_FUNCTION(guard, ...)                                                               \
  PHASETRACE_DETAIL_PHASE(guard, sizeof("" #__VA_ARGS__) == 1, PHASETRACE_DETAIL_SIGNATURE, 1,               \
                          with(__VA_ARGS__))

/// Adds 1, or an integer, to a metric of the innermost open phase. The name is a string literal. The amount
/// is evaluated only if somebody listens. It does not allocate, so `operator new` may use it.
///
///     PHASETRACE_COUNT("folded");
///     PHASETRACE_COUNT("bytes allocated", size);
#define PHASETRACE_COUNT(...)                                                                                \
  do {                                                                                                       \
    if (PHASETRACE_DETAIL_ENABLED && ::phasetrace::detail::listening(::phasetrace::detail::phase_bits))      \
      ::phasetrace::detail::count_on_bus("" __VA_ARGS__);                                                    \
  } while (false)

// Statements and not a lambda, which in C++17 could not refer to a structured binding.
#define PHASETRACE_DETAIL_PHASE(guard, is_bare, name, is_signature, opening)                                 \
  ::phasetrace::phase guard = ::phasetrace::detail::phase_access::unopened<::phasetrace::phase>();           \
  do {                                                                                                       \
    static_assert(::std::is_array_v<::std::remove_reference_t<decltype(name)>>,                              \
                  "the name must be a string literal; for any other, use phasetrace::phase");                \
    if (PHASETRACE_DETAIL_ENABLED) {                                                                         \
      const auto& phasetrace_state = ::phasetrace::detail::state_so_far();                                   \
      if (::phasetrace::detail::phase_access::is_wanted<(is_bare)>(phasetrace_state)) {                      \
        constexpr ::std::string_view phasetrace_name_must_be_constant = name;                                \
        static ::phasetrace::detail::phase_site phasetrace_site{                                             \
            ::phasetrace::detail::to_raw(phasetrace_name_must_be_constant), nullptr, is_signature};          \
        PHASETRACE_DETAIL_TRY {                                                                              \
          ::phasetrace::detail::phase_access::opener<::phasetrace::phase>{guard, phasetrace_state,           \
                                                                          phasetrace_site}                   \
              .opening;                                                                                      \
        }                                                                                                    \
        PHASETRACE_DETAIL_CATCH_ALL { ::phasetrace::detail::phase_access::recover(guard, phasetrace_site); } \
      }                                                                                                      \
    }                                                                                                        \
  } while (false)

// These macros also work with MSVC's traditional preprocessor. It stringizes an empty argument to nothing
// instead of "", which is why `#__VA_ARGS__` has a "" before it.
#define PHASETRACE_DETAIL_FIRST(...) PHASETRACE_DETAIL_APPLY(PHASETRACE_DETAIL_FIRST_OF, (__VA_ARGS__, ))
#define PHASETRACE_DETAIL_FIRST_OF(name, ...) name
#define PHASETRACE_DETAIL_IS_BARE(...) PHASETRACE_DETAIL_APPLY(PHASETRACE_DETAIL_HAS_NO_REST, (__VA_ARGS__, ))
#define PHASETRACE_DETAIL_HAS_NO_REST(name, ...) (sizeof("" #__VA_ARGS__) == 1)

#include <phasetrace/support/header_end.hpp>
