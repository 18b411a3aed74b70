// How a device's kernels cross the bus. They are reported long after the phases that launched them have
// ended.
//
// A kernel is a time span whose name says where it belongs, so a recording has exact totals for each place:
//
//   phasetrace/kernel | DEVICE | KERNEL | SUBJECT | PHASE | PHASE ...   outermost first; | is the byte 0x1F
//
// A fact about a device is the scalar phasetrace/device/DEVICE/FACT. Two more scalars count the kernels that
// were lost, and the errors after which none were traced.
#pragma once

#include <phasetrace/support/parse.hpp>

#include <optional>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr char kernel_field_separator = '\x1F';
inline constexpr std::string_view kernel_span_prefix = "phasetrace/kernel\x1F",
                                  device_fact_prefix = "phasetrace/device/", kernel_stream_key = "stream",
                                  lost_kernels_name = "phasetrace/lost_kernels",
                                  kernel_errors_name = "phasetrace/kernel_tracing_errors";

struct kernel_place {
  std::string_view device, kernel, subject;
  /// With separators between.
  std::string_view phases;

  /// Nothing for the name of any other time span.
  static std::optional<kernel_place> from(std::string_view name) noexcept {
    if (!starts_with(name, kernel_span_prefix))
      return std::nullopt;
    name.remove_prefix(kernel_span_prefix.size());
    const auto take = [&name] { return take_item(name, kernel_field_separator); };
    return kernel_place{take(), take(), take(), name};
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
