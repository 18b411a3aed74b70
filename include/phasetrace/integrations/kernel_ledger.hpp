// Matching the kernels that a device reports to the phases that launched them, and sending them to the bus.
#pragma once

#include <phasetrace/abi/publish.hpp>
#include <phasetrace/analysis/symbols/demangle.hpp>
#include <phasetrace/events.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/format/kernel_names.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/support/hash.hpp>
#include <phasetrace/support/lock.hpp>
#include <phasetrace/support/utf8.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct finished_kernel {
  /// The number of the call that launched it.
  std::uint32_t launch = 0;
  /// Whether that call may have launched others too, as that of a graph does.
  bool shares_launch = false;
  std::string_view symbol;
  std::uint32_t device = 0, stream = 0;
  /// Nanoseconds since the Unix epoch.
  std::int64_t start_ns = 0, end_ns = 0;
};

/// Any thread may use it.
class kernel_ledger {
public:
  /// Launches whose kernels have not all been reported. Past it, the oldest is forgotten.
  static constexpr std::size_t most_launches = 131'072;

  /// `phase` is the calling thread's innermost, or null.
  void note_launch(std::uint32_t launch, const open_phase* phase) {
    std::string place = place_of(phase);
    const holding guard{lock_};
    places_[launch] = std::move(place);
    if (places_.size() > most_launches)
      places_.erase(places_.begin());
  }

  /// One whose launch was not noted is left out.
  void add(const finished_kernel& kernel) {
    const std::string place = take_place(kernel);
    if (place.empty())
      return;
    if (kernel.start_ns <= 0 || kernel.end_ns < kernel.start_ns)
      return count_lost(1);
    const std::string name = std::string{kernel_span_prefix} + std::to_string(kernel.device) +
                             field(demangled(kernel.symbol), longest_kernel) + place;
    const attribute stream{kernel_stream_key, kernel.stream};
    publish_reading(listener_kind::time_span, name, kernel.end_ns - kernel.start_ns, {&stream, 1},
                    kernel.start_ns);
  }

  /// For kernels that the device did not report, or had not finished.
  static void count_lost(std::size_t kernels) noexcept {
    publish_reading(listener_kind::scalar, "phasetrace/lost_kernels", kernels);
  }

  static void describe_device(int device, std::string_view fact, int value) {
    publish_reading(listener_kind::scalar,
                    std::string{device_fact_prefix} + std::to_string(device) + '/' + std::string{fact},
                    value);
  }

private:
  // With the prefix, the device and a last `(other)`, these fit in the longest name.
  static constexpr std::size_t longest_kernel = 400, longest_subject = 160, longest_phase = 100,
                               longest_path = 400;

  /// With a separator before it. Texts that are cut end in a hash, so that they stay apart.
  static std::string field(std::string_view text, std::size_t longest) {
    std::string kept{text};
    if (text.size() > longest)
      kept = std::string{utf8_prefix(text, longest - 14)} + "...#" + std::to_string(hash_bytes(text) >> 32U);
    std::replace(kept.begin(), kept.end(), kernel_field_separator, '?');
    return kernel_field_separator + kept;
  }

  static std::string place_of(const open_phase* phase) {
    std::string path;
    for (const open_phase* each = phase; each != nullptr; each = each->parent)
      path.insert(0, field(each->name, longest_phase));
    if (path.size() > longest_path)
      path =
          path.substr(0, path.rfind(kernel_field_separator, longest_path)) + field(other_name, longest_phase);
    return field(phase != nullptr ? demangled(phase->subject) : "", longest_subject) + path;
  }

  /// Empty if it is unknown.
  std::string take_place(const finished_kernel& kernel) {
    const holding guard{lock_};
    const auto found = places_.find(kernel.launch);
    if (found == places_.end())
      return {};
    return kernel.shares_launch ? found->second : std::move(places_.extract(found).mapped());
  }

  process_lock lock_;
  std::map<std::uint32_t, std::string> places_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
