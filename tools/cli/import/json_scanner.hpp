// Cutting a file of JSON into its values, so that a trace is parsed one event at a time. The file may be
// compressed with gzip.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s; // NOLINT(readability-identifier-naming)

namespace phasetrace::cli {

/// Why a file cannot be read as a trace.
class bad_trace : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Like Perfetto, it takes a comma for a blank. Every function may throw `bad_trace`.
class json_scanner {
public:
  /// The bytes after a value that may be read, for a parser's wide loads.
  static constexpr std::size_t padding = 64;

  explicit json_scanner(const std::string& path);

  /// The text that is in memory and has not been passed. At first, that is the start of the file.
  std::string_view ahead() const noexcept { return {buffer_.data() + at_, end_ - at_}; }
  /// Passes blanks, and returns the character after them; or nothing at the end of the file.
  std::optional<char> peek();
  /// Passes `wanted` if it comes next.
  bool take(char wanted);
  /// The value that comes next, until the next call; or nothing if the file ends first. It is not validated.
  std::optional<std::string_view> take_value();

  /// Whether the file is compressed, and has ended early.
  bool is_cut() const noexcept { return is_cut_; }
  /// "line 2, column 16", of a character in the last value or in `ahead()`.
  std::string position_of(const char* character) const;
  /// The first word in the last value that JSON does not have, with its position. Empty if there is none.
  std::string describe_mistake(std::string_view value) const;

private:
  /// Drops the text that was passed, and reads more. False at the end of the file.
  bool refill();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  std::size_t at_ = 0, end_ = 0;
  /// Of the text that was dropped: its bytes, its whole lines, and the bytes of its last line.
  std::uint64_t dropped_bytes_ = 0, dropped_lines_ = 0, dropped_columns_ = 0;
  bool is_cut_ = false;
};

} // namespace phasetrace::cli
