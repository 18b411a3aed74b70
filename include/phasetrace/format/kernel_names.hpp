// How a GPU's kernels are sent over the bus. The device reports a kernel long after the phases that launched
// it have ended.
//
// So a kernel is a time span whose name holds its position in the call tree. A recording keeps exact totals
// for each name, and therefore for each position:
//
//   phasetrace/kernel | DEVICE | KERNEL | SUBJECT | PHASE | PHASE ...   outermost first; | is the byte 0x1F
//
// A property of a device is sent as the scalar phasetrace/device/DEVICE/FACT. Two more scalars count the
// kernels that were lost, and the errors after which none were traced.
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

struct kernel_origin {
  std::string_view device, kernel, subject;
  /// The phases' names, joined by `kernel_field_separator`.
  std::string_view phases;

  /// Parses a time span's name. Returns `nullopt` if the span is not a kernel.
  static std::optional<kernel_origin> from(std::string_view name) noexcept {
    if (!starts_with(name, kernel_span_prefix))
      return std::nullopt;
    name.remove_prefix(kernel_span_prefix.size());
    const auto take = [&name] { return take_item(name, kernel_field_separator); };
    return kernel_origin{take(), take(), take(), name};
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
