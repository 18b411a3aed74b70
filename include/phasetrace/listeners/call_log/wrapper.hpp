// The function object that `traced` returns.
#pragma once

#include <phasetrace/listeners/call_log/open_call.hpp>
#include <phasetrace/listeners/call_log/thrown.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

// A label is a copy of a wrapper's name, categories and parameter names, each followed by a zero byte.

/// The label for string literals. It is built at compile time and has no destructor, so a wrapper at
/// namespace scope also works during static construction and destruction.
template <std::size_t Capacity>
class fixed_label {
public:
  template <std::size_t... Sizes>
  constexpr explicit fixed_label(const char (&... texts)[Sizes]) noexcept {
    (add(texts, Sizes), ...);
  }

  std::string_view view() const noexcept { return {text_, size_}; }

private:
  constexpr void add(const char* text, std::size_t capacity) noexcept {
    for (std::size_t at = 0; at + 1 < capacity && text[at] != '\0'; ++at)
      text_[size_++] = text[at];
    ++size_;
  }

  char text_[Capacity] = {};
  std::size_t size_ = 0;
};

class heap_label {
public:
  explicit heap_label(std::initializer_list<text_view> texts) {
    for (const text_view text : texts)
      text_.append(text.substr(0, text.find('\0'))).push_back('\0');
  }

  std::string_view view() const noexcept { return text_; }

private:
  std::string text_;
};

/// With PHASETRACE_DISABLE.
struct no_label {};

template <class... Texts>
constexpr auto make_label(const Texts&... texts) {
  static_assert((is_text<Texts> && ...), "the names that phasetrace::traced takes are text");
  if constexpr ((std::is_array_v<Texts> && ...))
    return fixed_label<(sizeof(Texts) + ...)>{texts...};
  else
    return heap_label{text_view{texts}...};
}

/// For a pointer to a member, the first argument is called `this`, unless the user gave a name for every
/// argument.
PHASETRACE_DETAIL_OUT_OF_LINE inline void
enter_wrapped(open_call& call, std::string_view names, bool is_member,
              std::initializer_list<erased_value> arguments) noexcept {
  call.enter([&](text_buffer& into) {
    text_buffer all_names;
    if (is_member &&
        static_cast<std::size_t>(std::count(names.begin(), names.end(), '\0')) < arguments.size())
      all_names.append({"this", sizeof "this"});
    all_names.append(names);
    append_arguments(into, all_names.view(), arguments);
  });
}

/// Ends a call's phase during stack unwinding, before the `catch`, so that listeners can tell that an
/// exception ended the phase.
struct stopping {
  open_call& call;
  ~stopping() { call.stop(); }
};

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

template <class Result>
void leave_with_result(open_call& call, const Result& result) noexcept {
  const erased_value erased = erase(result);
  call.leave_with(&erased);
}

/// A separate function, with one variable and one `return`, so that compilers apply the named return value
/// optimisation.
template <class Result, class Work>
Result run_and_show_object(open_call& call, Work& work) {
  std::remove_cv_t<Result> result = work();
  leave_with_result(call, result);
  return result;
}

template <class Result, class Work>
Result run_and_show(open_call& call, Work& work) {
  if constexpr (std::is_void_v<Result>) {
    work();
    call.leave_with(nullptr);
  } else if constexpr (std::is_reference_v<Result>) {
    Result result = work();
    leave_with_result(call, result);
    return static_cast<Result>(result);
  } else if constexpr (std::is_convertible_v<std::remove_cv_t<Result>, Result>) {
    return run_and_show_object<Result>(call, work);
  } else {
    // An immovable result is constructed directly in the caller's variable, so only its type can be logged.
    struct at_return {
      open_call& call;
      int exceptions;
      ~at_return() {
        if (std::uncaught_exceptions() == exceptions)
          leave_with_result(call, name_only<Result>{});
      }
    } const leaving{call, std::uncaught_exceptions()};
    return work();
  }
}

template <class Callable, class... Arguments>
PHASETRACE_DETAIL_OUT_OF_LINE std::invoke_result_t<Callable, Arguments...>
call_traced(std::string_view label, Callable&& callable, Arguments&&... arguments) {
  using result = std::invoke_result_t<Callable, Arguments...>;
  const auto work = [&]() -> result {
    return std::invoke(std::forward<Callable>(callable), std::forward<Arguments>(arguments)...);
  };
  const std::string_view name = take_item(label, '\0');
  open_call call{name, take_item(label, '\0')};
  if (call.is_shown())
    enter_wrapped(call, label, std::is_member_pointer_v<std::decay_t<Callable>>, {erase(arguments)...});
  call.start(name);
  if (!call.is_shown())
    return work();
#ifdef __cpp_exceptions
  try {
    const stopping at_end{call};
    return run_and_show<result>(call, work);
  } catch (...) {
    leave_by_exception(call);
    throw;
  }
#else
  return run_and_show<result>(call, work);
#endif
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

/// Can be called, copied and moved exactly when its callable can. The label is a base class, so that an empty
/// label takes no room.
template <class Callable, class Label>
class traced_function : private Label {
public:
  template <class Given>
  constexpr traced_function(Label label, Given&& callable)
      : Label{std::move(label)}, callable_(std::forward<Given>(callable)) {}

  template <class... Arguments, class Self = Callable&, class = exception_mode>
  PHASETRACE_DETAIL_HOT std::invoke_result_t<Self, Arguments...>
  operator()(Arguments&&... arguments) & noexcept(std::is_nothrow_invocable_v<Self, Arguments...>) {
    return call(callable_, std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments, class Self = const Callable&, class = exception_mode>
  PHASETRACE_DETAIL_HOT std::invoke_result_t<Self, Arguments...>
  operator()(Arguments&&... arguments) const& noexcept(std::is_nothrow_invocable_v<Self, Arguments...>) {
    return call(callable_, std::forward<Arguments>(arguments)...);
  }

  template <class... Arguments, class Self = Callable, class = exception_mode>
  PHASETRACE_DETAIL_HOT std::invoke_result_t<Self, Arguments...>
  operator()(Arguments&&... arguments) && noexcept(std::is_nothrow_invocable_v<Self, Arguments...>) {
    return call(std::move(callable_), std::forward<Arguments>(arguments)...);
  }

private:
  template <class Self, class... Arguments, class = exception_mode>
  PHASETRACE_DETAIL_HOT std::invoke_result_t<Self, Arguments...> call(Self&& callable,
                                                                      Arguments&&... arguments) const {
    if constexpr (!std::is_same_v<Label, no_label>)
      if (listening(trace_bits))
        return call_traced(Label::view(), std::forward<Self>(callable),
                           std::forward<Arguments>(arguments)...);
    return std::invoke(std::forward<Self>(callable), std::forward<Arguments>(arguments)...);
  }

  Callable callable_;
};

template <class Label, class Callable>
traced_function(Label, Callable) -> traced_function<Callable, Label>;

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
