#include "header_phases.hpp"

namespace phasetrace::hooks {

void header_phases::note_file_change(const line_map_ordinary& change) noexcept {
  // Other changes come from `#line` and the like.
  if (has_finished_ || (change.reason != LC_ENTER && change.reason != LC_LEAVE))
    return;
  next_to_parse_ = 0; // cc1plus has not begun to parse.
  const kept_errno kept;
  try {
    if (change.reason == LC_ENTER)
      enter(change.to_file);
    else if (being_read_ != nullptr)
      being_read_ = being_read_->parent;
    stretches_.push_back({change.start_location, being_read_});
  } catch (const std::bad_alloc&) {
    has_finished_ = true;
    being_read_ = nullptr;
  }
  if (!is_held())
    show(being_read_);
}

void header_phases::enter(const char* name) {
  const std::size_t depth = being_read_ != nullptr ? being_read_->depth + 1 : 0;
  open_.reserve(depth + 1);
  const source_file& file = files_.find(name);
  being_read_ = &inclusions_.emplace_back(inclusion{being_read_, &file, depth});
  if (is_held()) {
    // The header is included inside the body of a C function, whose phase gets the header's time. Record an
    // empty phase, so that the inclusion is still counted.
    phase{compile_names::header, file.path}.add(compile_names::source_bytes, file.bytes);
    return;
  }
  show(being_read_->parent);
  open(*being_read_).add(compile_names::source_bytes, file.bytes);
}

void header_phases::catch_up() noexcept {
  if (has_finished_)
    return;
  if (!is_cc1plus())
    return show(being_read_);
  // The position only moves forward, because GCC also sets `input_location` back to any template that it
  // substitutes into.
  const auto has_reached_next = [this](location_t location) {
    return next_to_parse_ < stretches_.size() && location >= stretches_[next_to_parse_].start;
  };
  // A cheap test first, so that most calls return without a search. Tokens from macros have the highest
  // locations, so they always pass it, and are resolved below.
  if (!has_reached_next(LOCATION_LOCUS(input_location)))
    return;
  const location_t expansion =
      linemap_resolve_location(line_table, input_location, LRK_MACRO_EXPANSION_POINT, nullptr);
  const location_t location = LOCATION_LOCUS(expansion);
  if (!has_reached_next(location))
    return;
  while (has_reached_next(location))
    ++next_to_parse_;
  show(stretches_[next_to_parse_ - 1].inside);
}

void header_phases::show(const inclusion* wanted) noexcept {
  if (wanted == nullptr) {
    close_all_but(0);
  } else if (wanted->depth < open_.size() && open_[wanted->depth].shown == wanted) {
    close_all_but(wanted->depth + 1);
  } else {
    show(wanted->parent);
    open(*wanted).add_own(compile_names::resumed, 1);
  }
}

movable_phase& header_phases::open(const inclusion& header) noexcept {
  return open_.emplace_back(open_header{&header, {compile_names::header, header.file->path}}).phase;
}

void header_phases::close_all_but(std::size_t count) noexcept {
  while (open_.size() > count)
    open_.pop_back();
}

void header_phases::finish() noexcept {
  close_all_but(0);
  has_finished_ = true;
}

} // namespace phasetrace::hooks
