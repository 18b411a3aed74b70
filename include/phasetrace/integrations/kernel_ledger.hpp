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
  /// The number of the call that launched it.
  std::uint32_t launch = 0;
  /// Whether that call may have launched others too, as that of a graph does.
  bool shares_launch = false;
  std::string_view symbol;
  std::uint32_t device = 0, stream = 0;
  /// Nanoseconds since the Unix epoch.
  std::int64_t start_ns = 0, end_ns = 0;
};

/// Any thread may use it. A forked child finds it empty.
///
/// A launch with no kernel is not yet a loss: one that is captured into a graph runs nothing.
class kernel_ledger {
public:
  /// Launches whose kernels have not all been reported. Past it, the oldest is forgotten.
  static constexpr std::size_t most_launches = 131'072;

  /// `phase` is the calling thread's innermost, or null. `is_shared` is as `finished_kernel::shares_launch`.
  void note_launch(std::uint32_t launch, const open_phase* phase, bool is_shared = false) {
    std::string place = place_of(phase);
    const holding guard{lock_};
    books& own = own_books();
    // A call of CUDA's runtime and that of the driver inside it have the same number.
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

  /// The call returned an error. Its place is kept, since the error may be that of its own kernel.
  void note_failure(std::uint32_t launch) noexcept {
    const holding guard{lock_};
    books& own = own_books();
    const auto found = own.launches.find(own.unwrapped(launch));
    if (found != own.launches.end() && std::exchange(found->second.is_awaited, false)) {
      --own.accepted;
      --own.awaited;
    }
  }

  /// Whether this process has noted one that did not fail.
  bool has_launched() noexcept {
    const holding guard{lock_};
    return own_books().accepted != 0;
  }

  /// One whose launch was never noted is left out.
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

  /// For kernels whose launches are unknown.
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

  /// Forgets every launch, so that their numbers may be used again. Returns how many still waited for a
  /// kernel.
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
    /// It has not failed, and none of its kernels has been reported.
    bool is_awaited = false;
  };

  struct books {
    /// The numbers of calls wrap around, and these do not.
    std::int64_t unwrapped(std::uint32_t launch) noexcept {
      return latest += static_cast<std::int32_t>(launch - static_cast<std::uint32_t>(latest));
    }

    std::map<std::int64_t, noted_launch> launches;
    std::int64_t latest = 0, forgotten_up_to = INT64_MIN;
    /// The launches that did not fail, and those of them that are neither reported nor counted as lost.
    std::int64_t accepted = 0, awaited = 0;
  };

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

  /// What a child inherited is not destroyed: the parent's threads may have been halfway through changing it.
  books& own_books() noexcept {
    if (const std::uint32_t process = os::process_id(); std::exchange(process_, process) != process) {
      std::memcpy(inherited_, static_cast<const void*>(&books_), sizeof inherited_);
      new (&books_) books;
    }
    return books_;
  }

  /// Nothing if its launch was not noted, and empty if that has been forgotten.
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
  /// Keeps the parent's reachable, or a leak checker would fail the child.
  alignas(books) unsigned char inherited_[sizeof(books)] = {};
  std::atomic<bool> has_warned_{false};
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
