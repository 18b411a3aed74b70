// What PHASETRACE_TRACE puts in a function's body.
#pragma once

#include <phasetrace/listeners/call_log/open_call.hpp>
#include <phasetrace/listeners/call_log/source_names.hpp>

#include <atomic>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <new>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// One for each PHASETRACE_TRACE in the source, and for each instantiation of the enclosing function.
struct body_site {
  const char* signature;
  const char* categories;
  /// The macro's arguments as they were written. If there are categories, they come first.
  const char* expressions;
  /// The function's name, which is parsed at its first traced call and never freed. The compare-exchange in
  /// `find_name` pairs with the acquire load in `name`. If threads race, the loser frees its copy.
  std::atomic<phase_site*> named{nullptr};

  /// Null when there is no memory.
  PHASETRACE_DETAIL_UNCOUNTED phase_site* name() noexcept {
    phase_site* known = named.load(std::memory_order_acquire);
    if (known != nullptr)
      return known;
    const uncounted_blocks first_use_differs;
    return find_name();
  }

private:
  PHASETRACE_DETAIL_OUT_OF_LINE phase_site* find_name() noexcept {
    const os::undisturbed host;
    const signature_reader::name_text text = signature_reader::read(signature);
    const std::string_view found = text.view();
    void* memory = std::malloc(sizeof(phase_site) + found.size());
    if (memory == nullptr)
      return nullptr;
    char* copy = static_cast<char*>(memory) + sizeof(phase_site);
    auto* created = new (memory) phase_site{{copy, found.copy(copy, found.size())}, nullptr, 0};
    phase_site* earlier = nullptr;
    if (named.compare_exchange_strong(earlier, created))
      return created;
    std::free(memory);
    return earlier;
  }
};

/// The state of one call of a traced function body. It exists only while somebody is listening.
class open_body {
public:
  /// Storage for an `open_body` in the traced function's frame. It is left uninitialized while nobody is
  /// listening.
  struct room;

  /// Null when there is no memory. If the call is shown, one of the `enter` functions must follow.
  static open_body* open(room& into, body_site& site) noexcept;

  bool is_shown() const noexcept { return call_.is_shown(); }

  PHASETRACE_DETAIL_OUT_OF_LINE void enter(bool after_categories,
                                           std::initializer_list<erased_value> arguments) noexcept {
    call_.enter([&](text_buffer& into) {
      std::string_view expressions = site_.expressions;
      if (after_categories)
        take_expression(expressions, false);
      text_buffer names;
      append_argument_names(names, expressions, arguments.size());
      append_arguments(into, names.view(), arguments);
    });
    start_shown();
  }

  /// For when one of the macro's expressions threw.
  PHASETRACE_DETAIL_OUT_OF_LINE void enter_without_arguments() noexcept {
    count_formatter_that_threw();
    call_.enter([](text_buffer& into) { into.append(formatter_threw_text); });
    start_shown();
  }

  /// The result is formatted now, and shown after the function's variables are destroyed.
  PHASETRACE_DETAIL_OUT_OF_LINE void keep_result(erased_value result) noexcept {
    if (!call_.is_shown() || !listening(call_bit))
      return;
    const os::undisturbed host;
    const raised_mark busy{this_tracing_thread().busy_below};
    result_.clear();
    result.append_to(result_, current_value_limit());
  }

  /// Destroys this object.
  PHASETRACE_DETAIL_OUT_OF_LINE void close() noexcept {
    if (call_.is_shown() && std::uncaught_exceptions() > exceptions_at_start_)
      call_.leave(call_step::unwind, [](text_buffer& /*into*/) {});
    else if (call_.is_shown())
      call_.leave(call_step::leave, [this](text_buffer& into) { into.append(result_.view()); });
    this->~open_body();
  }

private:
  open_body(const body_site& site, phase_site& name) noexcept
      : site_{site}, name_{name}, call_{from_raw(name.name), site.categories} {
    if (!call_.is_shown())
      call_.start(name_);
  }

  void start_shown() noexcept {
    exceptions_at_start_ = std::uncaught_exceptions();
    call_.start(name_);
  }

  const body_site& site_;
  phase_site& name_;
  open_call call_;
  text_buffer result_;
  int exceptions_at_start_ = 0;
};

struct open_body::room {
  alignas(open_body) char bytes[sizeof(open_body)];
};

PHASETRACE_DETAIL_OUT_OF_LINE inline open_body* open_body::open(room& into, body_site& site) noexcept {
  phase_site* name = site.name();
  return name != nullptr ? new (into.bytes) open_body{site, *name} : nullptr;
}

/// Scalars are formatted from a copy. Taking the address of the user's variable would keep that variable out
/// of a register, even while tracing is off.
template <class Value>
using copy_if_scalar =
    std::conditional_t<std::is_scalar_v<Value> && !std::is_volatile_v<Value>, Value, const Value&>;

/// The guard that PHASETRACE_TRACE declares. Every member is inlined and the guard's address never escapes.
/// So the compiler can keep it in a register, or give the function a path with no further tests for when
/// nobody is listening.
class traced_body {
public:
  traced_body() noexcept = default;
  traced_body(const traced_body&) = delete;
  traced_body& operator=(const traced_body&) = delete;
  PHASETRACE_DETAIL_HOT ~traced_body() {
    if (PHASETRACE_DETAIL_UNLIKELY(open_ != nullptr))
      open_->close();
  }

  /// True if the call is shown: then one of the `enter` functions must follow.
  PHASETRACE_DETAIL_HOT bool open(open_body::room& room, body_site& site) noexcept {
    open_ = open_body::open(room, site);
    return open_ != nullptr && open_->is_shown();
  }

  template <class... Arguments, class = exception_mode>
  PHASETRACE_DETAIL_HOT void enter(const Arguments&... arguments) const noexcept {
    open_->enter(false, {erase(static_cast<copy_if_scalar<Arguments>>(arguments))...});
  }

  template <class... Arguments, class = exception_mode>
  PHASETRACE_DETAIL_HOT void enter_after_categories(const char* /*categories*/,
                                                    const Arguments&... arguments) const noexcept {
    open_->enter(true, {erase(static_cast<copy_if_scalar<Arguments>>(arguments))...});
  }

  PHASETRACE_DETAIL_HOT void enter_without_arguments() const noexcept { open_->enter_without_arguments(); }

  template <class Result, class = exception_mode>
  PHASETRACE_DETAIL_HOT void set_result(const Result& result) const noexcept {
    if (PHASETRACE_DETAIL_UNLIKELY(open_ != nullptr))
      open_->keep_result(erase(static_cast<copy_if_scalar<Result>>(result)));
  }

private:
  open_body* open_ = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
