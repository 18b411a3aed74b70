// Turning a recording's GPU kernels into phases. In the call tree, a kernel goes under the phases that
// launched it. On the timeline, kernels get their own tracks.
#pragma once

#include <phasetrace/analysis/model/model.hpp>
#include <phasetrace/analysis/model/thread_calls.hpp>
#include <phasetrace/format/kernel_names.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Adds one kernel's totals to `calls`, which represents the device as a thread that adopted the context of
/// each launch.
inline void add_kernel_calls(const kernel_origin& place, const series_row& spans, text_pool& texts,
                             thread_calls& calls) {
  std::uint32_t last = 0;
  const auto add_node = [&](std::string_view name, call_kind kind) {
    calls.nodes.push_back({last, texts.intern(name), 0, kind});
    last = static_cast<std::uint32_t>(calls.nodes.size() - 1);
  };
  for (std::string_view phases = place.phases; !phases.empty();)
    add_node(take_item(phases, kernel_field_separator),
             last == 0 ? call_kind::context_start : call_kind::context_step);
  add_node(place.kernel, call_kind::phase);
  call_node& kernel = calls.nodes.back();
  kernel.subject = texts.intern_subject(place.subject);
  kernel.count = spans.count;
  kernel.total_ns = std::max<std::int64_t>(spans.sum.as_integer(), 0);
  const auto add_metric = [&](std::string_view name, attribute_role role, attribute_value value) {
    calls.metrics.push_back({last, texts.intern(name), role, value, 0});
  };
  add_metric("device_ns", attribute_role::summed_metric, kernel.total_ns);
  add_metric("device_type", attribute_role::property, "CUDA");
  add_metric("device_id", attribute_role::property, texts[texts.intern(place.device)]);
}

/// Buffers kernels until `replay`, because any thread may have recorded them, in any order.
class kernel_tracks {
public:
  /// Stores `message` if it is a kernel. Otherwise returns false.
  bool take(const timeline_message& message) {
    const auto place =
        message.kind == listener_kind::time_span ? kernel_origin::from(message.name) : std::nullopt;
    if (!place)
      return false;
    const attribute_value* stream = message.attributes.find(kernel_stream_key);
    const text_id track = texts_.intern("GPU " + std::string{place->device} + " stream " +
                                        std::to_string(stream != nullptr ? stream->as_integer() : 0));
    kernels_.push_back({std::max<std::int64_t>(message.start_ns, 0),
                        std::max<std::int64_t>(message.end_ns, 0), track, texts_.intern(message.name)});
    return true;
  }

  /// Call once. Kernels in one stream can overlap, as the kernels of a CUDA graph do. Overlapping kernels go
  /// on extra tracks.
  void replay(timeline_visitor& visitor) {
    std::sort(kernels_.begin(), kernels_.end(), [](const kernel& a, const kernel& b) {
      return a.track != b.track ? a.track < b.track : a.start_ns < b.start_ns;
    });
    for (std::uint32_t thread = past_all_threads; !kernels_.empty();) {
      std::size_t left = 0;
      kernel last{};
      for (const kernel each : kernels_) {
        if (each.track == last.track && each.start_ns < last.end_ns) {
          kernels_[left++] = each;
          continue;
        }
        if (each.track != last.track)
          visitor.on_thread(++thread, texts_[each.track]);
        replay_kernel(last = each, thread, visitor);
      }
      kernels_.resize(left);
    }
  }

private:
  static constexpr std::uint32_t past_all_threads = 100'000'000;

  struct kernel {
    std::int64_t start_ns, end_ns;
    text_id track, place;
  };

  void replay_kernel(const kernel& ran, std::uint32_t thread, timeline_visitor& visitor) {
    const kernel_origin place = *kernel_origin::from(texts_[ran.place]);
    const attribute launcher{"launched_in",
                             place.phases.substr(place.phases.rfind(kernel_field_separator) + 1)};
    visitor.on_phase({thread, place.kernel, texts_[texts_.intern_subject(place.subject)], ran.start_ns,
                      ran.end_ns, -1, false, attribute_list{&launcher, 1}});
  }

  text_pool texts_;
  std::vector<kernel> kernels_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
