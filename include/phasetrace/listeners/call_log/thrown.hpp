// Describing the exception that ends a traced call.
#pragma once

#ifdef __cpp_exceptions

#include <phasetrace/listeners/call_log/open_call.hpp>
#include <phasetrace/platform/cxx_abi.hpp>

#include <cstdlib>
#include <exception>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline void append_thrown_type(text_buffer& into, const char* otherwise) noexcept {
  const char* symbol = os::thrown_type();
  char* plain = symbol != nullptr ? os::demangle(symbol) : nullptr;
  trace_writer{into, current_value_limit()}.text(plain != nullptr    ? plain
                                                 : symbol != nullptr ? symbol
                                                                     : otherwise);
  std::free(plain);
}

template <class Text>
void append_thrown_text(text_buffer& into, const Text& text) noexcept {
  into.append("(");
  erase(text).append_to(into, current_value_limit());
  into.append(")");
}

/// `thrown` is null for the cancellation of a thread and for an exception of another language.
inline void append_thrown(text_buffer& into, const std::exception_ptr& thrown) noexcept {
  if (thrown == nullptr)
    return;
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    append_thrown_type(into, "std::exception");
    append_thrown_text(into, error.what());
  } catch (const std::string& text) {
    into.append("std::string");
    append_thrown_text(into, text);
  } catch (const char* text) {
    into.append("const char*");
    append_thrown_text(into, text);
  } catch (...) {
    append_thrown_type(into, "an unknown type");
  }
}

/// Call inside a `catch` block.
PHASETRACE_DETAIL_OUT_OF_LINE inline void leave_by_exception(open_call& call) noexcept {
  call.leave(call_step::unwind,
             [thrown = std::current_exception()](text_buffer& into) { append_thrown(into, thrown); });
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#endif
