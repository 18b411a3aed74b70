// A type-erased reference to a value, and a formatter whose exceptions never reach the traced call.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/listeners/call_log/values.hpp>
#include <phasetrace/support/console.hpp>

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Borrows the value.
struct erased_value {
  const void* object;
  void (*write)(trace_writer& out, const void* object) noexcept;

  void append_to(text_buffer& into, std::size_t limit) const noexcept {
    trace_writer out{into, limit};
    write(out, object);
  }
};

inline constexpr std::string_view formatter_threw_text = "<formatter threw>";

/// Call only while somebody is listening, so that the bus exists.
PHASETRACE_DETAIL_OUT_OF_LINE inline void count_formatter_that_threw() noexcept {
  const dispatch_table& bus = *dispatcher_if_any();
  if (bus.drop_count(to_raw(drop_reason::formatter_threw)) == 0)
    warn({"formatting a traced value threw; such values are shown as ", formatter_threw_text});
  bus.drop(to_raw(drop_reason::formatter_threw));
}

/// A placeholder for a value that cannot be examined. The log shows the name of its type.
template <class Value>
struct name_only {
  static void format(trace_writer& out, name_only /*shown*/) noexcept { write_type_name<Value>(out); }
};

template <class Value>
struct foreign_formatter<name_only<Value>> : name_only<Value> {};

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

template <class Value>
void write_erased(trace_writer& out, const void* object) noexcept {
  PHASETRACE_DETAIL_TRY {
    if constexpr (std::is_function_v<Value>)
      out.value(object);
    else
      out.value(*static_cast<const Value*>(object));
  }
  PHASETRACE_DETAIL_CATCH_ALL {
    out.text(formatter_threw_text);
    count_formatter_that_threw();
  }
}

template <class Value>
erased_value erase(const Value& value) noexcept {
  if constexpr (std::is_function_v<Value>)
    return {reinterpret_cast<const void*>(&value), write_erased<Value>};
  else
    return {const_cast<const void*>(static_cast<const volatile void*>(std::addressof(value))),
            write_erased<Value>};
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
