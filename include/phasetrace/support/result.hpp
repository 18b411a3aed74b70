// How operations that can fail say so, since the library throws nothing.
#pragma once

#include <phasetrace/support/fixed_text.hpp>

#include <optional>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// Why something could not be done, as a sentence for the user that names the file or value at fault.
struct failure {
  std::string message;
};

namespace detail {

inline failure failure_saying(text_parts parts) {
  failure made;
  for (const std::string_view part : parts)
    made.message += part;
  return made;
}

} // namespace detail

/// Success, or a failure.
class status {
public:
  status() = default;
  status(failure failed) : error_{std::move(failed.message)}, failed_{true} {}

  explicit operator bool() const noexcept { return !failed_; }
  /// Empty on success.
  const std::string& error() const noexcept { return error_; }

private:
  std::string error_;
  bool failed_ = false;
};

/// A value, or a failure. Test it before taking the value.
template <class Value>
class result : public status {
public:
  result(const Value& value) : value_{value} {}
  result(Value&& value) : value_{std::move(value)} {}
  result(failure failed) : status{std::move(failed)} {}

  Value& operator*() noexcept { return *value_; }
  const Value& operator*() const noexcept { return *value_; }
  Value* operator->() noexcept { return &*value_; }
  const Value* operator->() const noexcept { return &*value_; }

private:
  std::optional<Value> value_;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
