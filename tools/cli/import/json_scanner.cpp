#include "json_scanner.hpp"

#include "trace.hpp"

#include <phasetrace/platform/system.hpp>

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace phasetrace::cli {
namespace {

constexpr bool is_blank(char each) noexcept {
  return each == ' ' || each == '\n' || each == '\r' || each == '\t';
}

/// The closing quote of the string whose text begins at `at`, or `end`.

const char* end_of_string(const char* at, const char* end) {
  for (;; ++at) {
    at = static_cast<const char*>(std::memchr(at, '"', static_cast<std::size_t>(end - at)));
    if (at == nullptr)
      return end;
    const char* before = at - 1;
    while (*before == '\\')
      --before;
    if ((at - before) % 2 == 1)
      return at;
  }
}

/// What follows the value at `at`, or null if it may go on past `end`. Trailing commas become blanks.
char* end_of_value(char* at, char* end) {
  if (*at != '{' && *at != '[' && *at != '"') {
    constexpr std::string_view delimiters = ",:]} \t\r\n";
    at = std::find_first_of(at + 1, end, delimiters.begin(), delimiters.end());
    return at != end ? at : nullptr;
  }
  for (std::size_t depth = 0; at != end; ++at) {
    if (*at == '"') {
      if (at += end_of_string(at + 1, end) - at; at == end)
        break;
    } else if (*at == '{' || *at == '[') {
      ++depth;
    } else if (*at == '}' || *at == ']') {
      --depth;
      char* before = at - 1;
      while (is_blank(*before))
        --before;
      *before = *before == ',' ? ' ' : *before;
    }
    if (depth == 0)
      return at + 1;
  }
  return nullptr;
}

/// Moves a position, which counts from 0, over some text.
void advance(std::uint64_t& lines, std::uint64_t& columns, std::string_view text) {
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    ++lines;
    columns = 0;
  }
  columns += text.size();
}

} // namespace

json_scanner::json_scanner(const std::string& path) : file_{gzopen(path.c_str(), "rbe"), gzclose} {
  if (file_ == nullptr)
    throw bad_trace{std::string{detail::os::describe_error(errno)}};
  // A block stays in the processor's cache from being read to being parsed.
  buffer_.resize(std::size_t{128} * 1024 + padding);
  refill();
  at_ = detail::starts_with(ahead(), "\xEF\xBB\xBF") ? 3 : 0;
}

bool json_scanner::refill() {
  advance(dropped_lines_, dropped_columns_, {buffer_.data(), at_});
  dropped_bytes_ += at_;
  end_ -= at_;
  std::memmove(buffer_.data(), buffer_.data() + std::exchange(at_, 0), end_);
  if (2 * end_ + padding > buffer_.size())
    buffer_.resize(std::min<std::size_t>(2 * end_, trace_limits::file_size + 1) + padding);
  const int got =
      gzread(file_.get(), buffer_.data() + end_, static_cast<unsigned>(buffer_.size() - padding - end_));
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_MEM_ERROR)
    throw std::bad_alloc{};
  if (got < 0)
    throw bad_trace{error == Z_ERRNO ? std::string{detail::os::describe_error(errno)}
                                     : "its gzip data is damaged"};
  is_cut_ |= error == Z_BUF_ERROR;
  end_ += static_cast<std::size_t>(got);
  if (dropped_bytes_ + end_ > trace_limits::file_size)
    throw bad_trace{
        fmt::format("unpacked, it is over the limit of {} MiB for a trace", trace_limits::file_size >> 20U)};
  return got != 0;
}

std::optional<char> json_scanner::peek() {
  for (; at_ != end_ || refill(); ++at_)
    if (!is_blank(buffer_[at_]) && buffer_[at_] != ',')
      return buffer_[at_];
  return std::nullopt;
}

bool json_scanner::take(char wanted) {
  const bool is_next = peek() == wanted;
  at_ += is_next ? 1 : 0;
  return is_next;
}

std::optional<std::string_view> json_scanner::take_value() {
  for (bool has_more = peek().has_value(); has_more; has_more = refill()) {
    char* const start = buffer_.data() + at_;
    if (const char* const end = end_of_value(start, buffer_.data() + end_)) {
      at_ = static_cast<std::size_t>(end - buffer_.data());
      return std::string_view{start, static_cast<std::size_t>(end - start)};
    }
  }
  return std::nullopt;
}

std::string json_scanner::position_of(const char* character) const {
  std::uint64_t lines = dropped_lines_, columns = dropped_columns_;
  advance(lines, columns, {buffer_.data(), static_cast<std::size_t>(character - buffer_.data())});
  return fmt::format("line {}, column {}", lines + 1, columns + 1);
}

std::string json_scanner::describe_mistake(std::string_view value) const {
  constexpr std::string_view outside_strings = "{}[],:+-.0123456789Etruefalsenull \t\r\n";
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '"') {
      at =
          static_cast<std::size_t>(end_of_string(&value[at] + 1, value.data() + value.size()) - value.data());
    } else if (outside_strings.find(value[at]) == std::string_view::npos) {
      const std::size_t size = std::min<std::size_t>(value.find_first_of(",]} \r\n", at + 1) - at, 16);
      return fmt::format("{}: unexpected \"{}\"", position_of(&value[at]), value.substr(at, size));
    }
  }
  return {};
}

} // namespace phasetrace::cli
