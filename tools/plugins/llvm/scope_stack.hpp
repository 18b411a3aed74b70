// One thread's open time-trace scopes, as phases.
//
// Clang's lexer reads ahead, so a header often begins or ends inside the scope of a declaration. But phases
// must nest. So headers are kept directly under `Frontend` or under each other, and a scope that crosses the
// start or end of a header is split:
//
//   clang's scopes    |-- Source a.h ---------|              phases    |-- Source a.h ---------|
//                               |-- ParseClass ----|                             |- ParseClass-|resumed|
#pragma once

#include "plugins/common/modules.hpp"
#include "plugins/common/source_files.hpp"

#include <phasetrace/analysis/symbols/short_name.hpp>
#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/integrations/llvm/time_trace.hpp>
#include <phasetrace/phase.hpp>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace phasetrace::hooks {

namespace names = detail::compile_names;

using detail::time_trace::scope_handle;

/// The context of the innermost phase that waits for other threads: ThinLTO's phase, or the phase in which
/// clang builds a module. The other threads adopt it, so their phases are filed under it.
class waiting_phase {
public:
  static bool is_named(std::string_view name) noexcept {
    return name == "LTO" || name == "Run ThinLTO" || name == "Module Compile";
  }

  context exchange(context waiting) {
    const std::lock_guard held{lock_};
    return std::exchange(waiting_, std::move(waiting));
  }

  context get() {
    const std::lock_guard held{lock_};
    return waiting_;
  }

private:
  std::mutex lock_;
  context waiting_;
};

class scope_stack {
public:
  explicit scope_stack(waiting_phase& waiting) noexcept : waiting_{waiting} {}

  /// `frame` is the caller's stack pointer. A scope with no name gets no phase.
  void begin(std::string_view name, std::string_view subject, scope_handle handle, std::uintptr_t frame) {
    if (name == names::header)
      return begin_header(subject, handle);
    // Shorten the subject here, and add a hash. The bus would just cut it, and so merge it with other
    // subjects that start alike.
    if (subject.size() > limits::subject_size)
      return begin(name, detail::shortened_name(subject, limits::subject_size), handle, frame);
    const scope_role role = role_of(name);
    if (role == scope_role::compile)
      end_from(0); // The driver continues after a compile that crashed.
    if (depth_ == 0)
      adopted_.emplace(waiting_.get());
    if (depth_ == scopes_.size())
      scopes_.emplace_back();
    scope& added = scopes_[depth_++];
    added.handle = handle;
    added.frame = frame;
    added.role = role;
    if (!name.empty())
      added.guard = role == scope_role::compile ? begin_on_file(name, subject) : begin_scope(name, subject);
    if (role == scope_role::waiting)
      added.waited_before = waiting_.exchange(current_context());
    if (role == scope_role::front_end)
      front_end_depth_ = depth_;
    added.can_resume = name.substr(0, 5) == "Parse";
    if (added.can_resume) {
      added.name = name;
      added.subject = subject;
    }
  }

  void end(scope_handle handle) {
    if (!headers_.empty() && headers_.back().handle == handle)
      return end_header();
    for (std::size_t at = depth_; at-- != 0;)
      if (scopes_[at].handle == handle)
        return end_from(at);
  }

  /// Handles an end that does not say which scope it ends, by comparing stack pointers. A scope ends in the
  /// function that began it. A header ends in a callback of the lexer, several calls deeper than any open
  /// scope.
  void end_at(std::uintptr_t frame) {
    constexpr std::uintptr_t frame_of_destructor = 64;
    if (depth_ == 0)
      return;
    // Never miss the end of the compile, whatever scopes were left open inside it.
    if (scopes_[0].role == scope_role::compile && frame >= scopes_[0].frame)
      end_from(0);
    else if (!headers_.empty() && frame + frame_of_destructor < scopes_[depth_ - 1].frame)
      end_header();
    else
      end_from(depth_ - 1);
  }

  /// Null if no scope is open. The pointer is valid until the next scope begins.
  movable_phase* innermost_guard() noexcept { return depth_ != 0 ? &scopes_[depth_ - 1].guard : nullptr; }

  bool is_in_compile() const noexcept { return depth_ != 0 && scopes_[0].role == scope_role::compile; }

  /// Begins a phase whose subject is the file's real path, and adds the file's size as a metric.
  movable_phase begin_on_file(std::string_view name, std::string_view path) {
    const kept_errno kept;
    const source_file& file = files_.find(path);
    movable_phase guard = begin_scope(name, file.path);
    guard.add(names::source_bytes, file.bytes);
    return guard;
  }

private:
  enum class scope_role { plain, compile, front_end, waiting };

  struct scope {
    movable_phase guard;
    scope_handle handle = 0;
    std::uintptr_t frame = 0;
    scope_role role = scope_role::plain;
    context waited_before;
    /// Only the parser's scopes can cross a header, so only they keep their name and subject for resuming.
    bool can_resume = false;
    std::string name, subject;
  };

  struct header {
    movable_phase guard;
    scope_handle handle = 0;
    /// The number of scopes that enclose the header.
    std::size_t depth = 0;
  };

  static scope_role role_of(std::string_view name) noexcept {
    return name == names::compile          ? scope_role::compile
           : name == names::front_end      ? scope_role::front_end
           : waiting_phase::is_named(name) ? scope_role::waiting
                                           : scope_role::plain;
  }

  static movable_phase begin_scope(std::string_view name, std::string_view subject) noexcept {
    return subject.empty() ? begin_phase(name) : begin_phase(name, subject, -1);
  }

  /// Ends the phases of all scopes but the outermost `depth`, calls `change`, and then resumes the parser's
  /// scopes.
  template <class Change>
  void beneath_scopes(std::size_t depth, Change change) {
    for (std::size_t at = depth_; at-- > depth;)
      scopes_[at].guard.end();
    change();
    for (std::size_t at = depth; at < depth_; ++at) {
      if (!scopes_[at].can_resume)
        continue;
      scopes_[at].guard = begin_scope(scopes_[at].name, scopes_[at].subject);
      scopes_[at].guard.add_own(names::resumed, 1);
    }
  }

  void begin_header(std::string_view path, scope_handle handle) {
    const std::size_t depth = front_end_depth_ != 0 ? front_end_depth_ : depth_;
    beneath_scopes(depth, [&] { headers_.push_back({begin_on_file(names::header, path), handle, depth}); });
  }

  void end_header() {
    beneath_scopes(headers_.back().depth, [&] { headers_.pop_back(); });
  }

  /// Ends a scope and all that is open inside it, such as the headers in which a fatal error stopped the
  /// parser.
  void end_from(std::size_t outermost) {
    for (; depth_ > outermost; --depth_) {
      while (!headers_.empty() && headers_.back().depth >= depth_)
        headers_.pop_back();
      scope& ended = scopes_[depth_ - 1];
      ended.guard.end();
      if (ended.role == scope_role::waiting)
        waiting_.exchange(std::move(ended.waited_before));
      if (depth_ == front_end_depth_)
        front_end_depth_ = 0;
    }
    if (depth_ == 0)
      adopted_.reset();
  }

  waiting_phase& waiting_;
  std::optional<adopted_context> adopted_;
  /// The first `depth_` are open. The rest keep their strings' memory.
  std::vector<scope> scopes_;
  std::size_t depth_ = 0, front_end_depth_ = 0;
  std::vector<header> headers_;
  source_files files_;
};

} // namespace phasetrace::hooks
