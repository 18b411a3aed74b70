// A phase for each header that the front end is in, nested inside the phases of the headers that include it.
//
// cc1 parses as it reads. cc1plus first reads all the tokens and then parses them, so it goes through each
// header twice. Only the first phase of an inclusion is counted and has the header's size. Later phases are
// marked as resumed.
#pragma once

#include "gcc_headers.hpp"

namespace phasetrace::hooks {

class header_phases {
public:
  /// The preprocessor has entered or left a file.
  void note_file_change(const line_map_ordinary& change) noexcept;
  /// A precompiled header is about to replace GCC's table of locations.
  void forget_locations() noexcept { stretches_.clear(); }

  /// Opens the phases of the headers that the parser is in. Does nothing during a `hold`.
  void follow_parser() noexcept {
    if (holds_ == 0)
      catch_up();
  }

  /// Call before beginning another phase inside the header's phase. The headers' phases then stay unchanged
  /// until each `hold` has been matched by a `release`.
  void hold() noexcept {
    follow_parser();
    ++holds_;
  }
  void release() noexcept { --holds_; }
  bool is_held() const noexcept { return holds_ != 0; }

  /// Ends the phases, and begins no more.
  void finish() noexcept;

private:
  /// One `#include` that the preprocessor followed. A null pointer to an inclusion stands for the main file.
  struct inclusion {
    const inclusion* parent;
    const source_file* file;
    std::size_t depth;
  };
  /// The tokens from this location up to the next stretch.
  struct stretch {
    location_t start;
    const inclusion* inside;
  };
  struct open_header {
    const inclusion* shown;
    movable_phase phase;
  };

  void enter(const char* name);
  void catch_up() noexcept;
  void show(const inclusion* wanted) noexcept;
  movable_phase& open(const inclusion& header) noexcept;
  void close_all_but(std::size_t count) noexcept;

  source_files files_;
  std::deque<inclusion> inclusions_;
  std::vector<stretch> stretches_;
  /// Outermost first. `enter` reserves its capacity, so that no other function allocates.
  std::vector<open_header> open_;
  const inclusion* being_read_ = nullptr;
  std::size_t next_to_parse_ = 0;
  int holds_ = 0;
  bool has_finished_ = false;
};

} // namespace phasetrace::hooks
