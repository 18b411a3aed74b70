// The module behind the back ends nvtx, nsys and ncu.
#include <phasetrace/integrations/nvtx.hpp>
#include <phasetrace/runtime/sampler/launcher_backend.hpp>

namespace {

namespace pt = phasetrace;
namespace os = pt::detail::os;

/// Ranges of the whole process, from the start of its first open capture to the end of its last. Nsight
/// Compute collects inside the one with the fixed name, and its report is cut by the one with the label.
/// When the user chooses ranges too, it leaves out a third one, which covers the gaps between collections.
class collection_ranges {
public:
  /// Call once, before the first capture.
  void mark_gaps() noexcept {
    marks_gaps_ = true;
    start_gap();
  }

  void enter(const char* label) noexcept {
    const pt::detail::holding guard{lock_};
    if (std::exchange(process_, os::process_id()) != os::process_id())
      captures_ = 0;
    if (captures_++ != 0 || *label == '\0')
      return;
    any_ = domain().start_range("profiled");
    labelled_ = domain().start_range(label);
    are_open_ = true;
    if (std::exchange(is_in_gap_, false))
      domain().end_range(gap_);
  }

  void leave() noexcept {
    const pt::detail::holding guard{lock_};
    if (--captures_ != 0 || !std::exchange(are_open_, false))
      return;
    start_gap();
    domain().end_range(labelled_);
    domain().end_range(any_);
  }

  /// Not null once the module is open.
  static pt::detail::nvtx_domain& domain() noexcept { return *pt::detail::nvtx_domain::shared(); }

private:
  void start_gap() noexcept {
    is_in_gap_ = marks_gaps_;
    if (is_in_gap_)
      gap_ = domain().start_range("unprofiled");
  }

  pt::detail::process_lock lock_;
  std::uint32_t process_ = 0, captures_ = 0;
  bool are_open_ = false, marks_gaps_ = false, is_in_gap_ = false;
  nvtxRangeId_t any_ = 0, labelled_ = 0, gap_ = 0;
};

collection_ranges ranges;

/// It subscribes ahead of the profiler, so a range ends before its collection does. It stays subscribed,
/// since a range that is open must still be closed.
const char* open_nvtx() noexcept {
  static const bool is_subscribed = [] {
    pt::subscription forwarding = pt::forward_to_nvtx();
    const bool succeeded = static_cast<bool>(forwarding);
    forwarding.detach();
    if (succeeded && !pt::detail::text_setting(pt::detail::backend_gaps_variable).empty())
      ranges.mark_gaps();
    return succeeded;
  }();
  return is_subscribed ? nullptr : "out of memory";
}

void start_nvtx(const char* label, std::uint32_t depth) noexcept {
  ranges.enter(label);
  // With `all_phases` the range was opened before the tool was listening, and would be left out.
  const pt::open_phase* phase = pt::detail::view_of_current_phase();
  if (phase != nullptr && phase->depth == depth) {
    collection_ranges::domain().on_phase_end(*phase);
    collection_ranges::domain().on_phase_begin(*phase);
  }
}

} // namespace

extern "C" __attribute__((visibility("default")))
const pt::detail::backend_module phasetrace_backend_module_v1{open_nvtx, []() noexcept {}, start_nvtx,
                                                              []() noexcept { ranges.leave(); }};
