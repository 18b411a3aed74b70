// Lets the call log show any value that can be printed to an llvm::raw_ostream, and pointers to such values.
//
// Include this header in every file that traces such values, because the linker keeps only one formatter for
// each type.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/trace.hpp>

#include <llvm/Support/raw_ostream.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Forwards to a `trace_writer`, without the leading and trailing whitespace that LLVM prints around an
/// instruction or a function.
class llvm_writer_adapter final : public llvm::raw_ostream {
public:
  explicit llvm_writer_adapter(trace_writer& out) : raw_ostream{/*unbuffered=*/true}, out_{out} {}

private:
  void write_impl(const char* bytes, std::size_t size) override {
    position_ += size;
    const std::string_view piece{bytes, size}, solid = trimmed(piece);
    if (solid.empty())
      return blanks_.append(piece);
    const auto start = static_cast<std::size_t>(solid.data() - bytes);
    if (std::exchange(has_begun_, true))
      out_.text(blanks_.view()).text(piece.substr(0, start));
    out_.text(solid);
    blanks_.clear();
    blanks_.append(piece.substr(start + solid.size()));
  }

  std::uint64_t current_pos() const override { return position_; }

  trace_writer& out_;
  /// Whitespace that is written only if more text follows it.
  text_buffer blanks_;
  std::uint64_t position_ = 0;
  bool has_begun_ = false;
};

// Calls `operator<<` by name, for the reason given in listeners/call_log/value_traits.hpp.
namespace streaming {
template <class T>
auto insert_raw(llvm::raw_ostream& out, const T& value)
    -> decltype(static_cast<void>(operator<<(out, value))) {
  operator<<(out, value);
}
} // namespace streaming

template <class T>
using use_raw_stream =
    decltype(streaming::insert_raw(std::declval<llvm::raw_ostream&>(), std::declval<const T&>()));
template <class T>
using use_raw_print = decltype(std::declval<const T&>().print(std::declval<llvm::raw_ostream&>()));

template <class Value>
struct foreign_formatter<Value, std::enable_if_t<can<use_raw_stream, Value> || can<use_raw_print, Value>>> {
  static void format(trace_writer& out, const Value& value) {
    llvm_writer_adapter stream{out};
    if constexpr (can<use_raw_stream, Value>)
      streaming::insert_raw(stream, value);
    else
      value.print(stream);
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail

#include <phasetrace/support/header_end.hpp>
