// Matching the kernels that a device reports to the phases that launched them, and sending them to the bus.
#pragma once

#include <phasetrace/abi/publish.hpp>
#include <phasetrace/analysis/symbols/demangle.hpp>
#include <phasetrace/events.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/format/kernel_names.hpp>
#include <phasetrace/listeners/callbacks/phase_messages.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/hash.hpp>
#include <phasetrace/support/lock.hpp>
#include <phasetrace/support/utf8.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct finished_kernel {
  /// The correlation id of the API call that launched the kernel.
  std::uint32_t launch = 0;
  /// Whether that call may have launched other kernels too, as the launch of a CUDA graph does.
  bool shares_launch = false;
  std::string_view symbol;
  std::uint32_t device = 0, stream = 0;
  /// Nanoseconds since the Unix epoch.
  std::int64_t start_ns = 0, end_ns = 0;
};

/// Thread-safe. In a forked child, the ledger starts empty.
///
/// A launch without a kernel is not necessarily a loss, because a launch that is captured into a CUDA graph
/// runs nothing.
class kernel_ledger {
public:
  /// The limit on launches whose kernels have not all been reported. Beyond it, the oldest launch is
  /// forgotten.
  static constexpr std::size_t most_launches = 131'072;

  /// `phase` is the calling thread's innermost open phase, or null. `is_shared` has the same meaning as
  /// `finished_kernel::shares_launch`.
  void note_launch(std::uint32_t launch, const open_phase* phase, bool is_shared = false) {
    std::string place = place_of(phase);
    const holding guard{lock_};
    books& own = own_books();
    // A launch may be noted twice, because a CUDA runtime call and the driver call inside it have the same
    // id.
    noted_launch& noted = own.launches[own.unwrapped(launch)];
    if (noted.is_awaited)
      return;
    noted = {std::move(place), is_shared, true};
    ++own.accepted;
    ++own.awaited;
    if (own.launches.size() > most_launches) {
      own.forgotten_up_to = own.launches.begin()->first;
      own.launches.erase(own.launches.begin());
    }
  }

  /// Notes that the launch call returned an error. The launch stays in the ledger, because the error may have
  /// come from its own kernel.
  void note_failure(std::uint32_t launch) noexcept {
    const holding guard{lock_};
    books& own = own_books();
    const auto found = own.launches.find(own.unwrapped(launch));
    if (found != own.launches.end() && std::exchange(found->second.is_awaited, false)) {
      --own.accepted;
      --own.awaited;
    }
  }

  /// Whether this process has noted a launch that did not fail.
  bool has_launched() noexcept {
    const holding guard{lock_};
    return own_books().accepted != 0;
  }

  /// Sends the kernel to the bus. Ignores a kernel whose launch was never noted.
  void add(const finished_kernel& kernel) {
    const std::optional<std::string> place = take_place(kernel);
    if (!place)
      return;
    if (place->empty())
      return publish_loss(1, "too many launches were waiting for their kernels");
    if (kernel.start_ns <= 0 || kernel.end_ns < kernel.start_ns)
      return publish_loss(1, "they had not finished, or the device did not time them");
    const std::string name = std::string{kernel_span_prefix} + std::to_string(kernel.device) +
                             field(demangled(kernel.symbol), longest_kernel) + *place;
    const attribute stream{kernel_stream_key, kernel.stream};
    publish_reading(listener_kind::time_span, name, kernel.end_ns - kernel.start_ns, {&stream, 1},
                    kernel.start_ns);
  }

  /// Counts kernels as lost when it is not known which launches they belong to.
  void count_lost(std::size_t kernels, std::string_view why) noexcept {
    {
      const holding guard{lock_};
      own_books().awaited -= static_cast<std::int64_t>(kernels);
    }
    publish_loss(kernels, why);
  }

  /// Forgets every launch, and counts those that still wait for a kernel as lost.
  void give_up(std::string_view why) noexcept {
    publish_loss(static_cast<std::size_t>(std::max<std::int64_t>(clear(), 0)), why);
  }

  /// Forgets every launch, so that the ids can be reused. Returns the number of launches that were still
  /// waiting for a kernel.
  std::int64_t clear() noexcept {
    const holding guard{lock_};
    return std::exchange(own_books(), {}).awaited;
  }

  static void describe_device(int device, std::string_view fact, int value) noexcept {
    const short_text name{device_fact_prefix, decimal(static_cast<std::uint64_t>(device)), "/", fact};
    publish_reading(listener_kind::scalar, name, value);
  }

private:
  struct noted_launch {
    std::string place;
    bool is_shared = false;
    /// True if the launch has not failed, and none of its kernels has been reported.
    bool is_awaited = false;
  };

  struct books {
    /// Extends a 32-bit launch id, which wraps around, to a 64-bit id that does not.
    std::int64_t unwrapped(std::uint32_t launch) noexcept {
      return latest += static_cast<std::int32_t>(launch - static_cast<std::uint32_t>(latest));
    }

    std::map<std::int64_t, noted_launch> launches;
    std::int64_t latest = 0, forgotten_up_to = INT64_MIN;
    /// `accepted` counts the launches that did not fail. `awaited` counts the accepted launches that have
    /// been neither reported nor counted as lost.
    std::int64_t accepted = 0, awaited = 0;
  };

  // With these limits, a time span's whole name fits in `limits::name_size`, including the prefix, the device
  // number and a final `(other)`.
  static constexpr std::size_t longest_kernel = 400, longest_subject = 160, longest_phase = 100,
                               longest_path = 400;

  /// Returns a separator followed by `text`. A text longer than `longest` is truncated and ends in a hash, so
  /// that different texts stay distinct.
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

  /// Returns this process's state, which is reset on first use in a forked child. The inherited state is not
  /// destroyed, because a thread of the parent may have been halfway through changing it.
  books& own_books() noexcept {
    if (const std::uint32_t process = os::process_id(); std::exchange(process_, process) != process) {
      std::memcpy(inherited_, static_cast<const void*>(&books_), sizeof inherited_);
      new (&books_) books;
    }
    return books_;
  }

  /// Returns the `place_of` string that was stored for the kernel's launch. Returns `nullopt` if the launch
  /// was never noted, and an empty string if it has been forgotten.
  std::optional<std::string> take_place(const finished_kernel& kernel) {
    const holding guard{lock_};
    books& own = own_books();
    const std::int64_t launch = own.unwrapped(kernel.launch);
    const auto found = own.launches.find(launch);
    if (found == own.launches.end()) {
      if (launch > own.forgotten_up_to)
        return std::nullopt;
      --own.awaited;
      return std::string{};
    }
    if (std::exchange(found->second.is_awaited, false))
      --own.awaited;
    if (kernel.shares_launch || found->second.is_shared)
      return found->second.place;
    return std::move(own.launches.extract(found).mapped().place);
  }

  void publish_loss(std::size_t kernels, std::string_view why) noexcept {
    if (kernels == 0)
      return;
    publish_reading(listener_kind::scalar, lost_kernels_name, kernels);
    if (!has_warned_.exchange(true))
      warn({"some CUDA kernels were lost: ", why, "; the scalar ", lost_kernels_name, " counts all losses"});
  }

  process_lock lock_;
  std::uint32_t process_ = os::process_id();
  books books_;
  /// In a forked child, a byte copy of the parent's `books_`. It keeps that memory reachable, so that a leak
  /// checker does not fail the child.
  alignas(books) unsigned char inherited_[sizeof(books)] = {};
  std::atomic<bool> has_warned_{false};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
