// Phases as NVTX ranges, and events as NVTX marks. It needs the headers of NVTX 3, and no library.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/listeners.hpp>
#include <phasetrace/support/pages.hpp>

#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

/// The NVTX domain of all ranges and marks.
inline constexpr const char* nvtx_domain_name = "phasetrace";

namespace detail {

/// Thread-safe and lock-free. It must be constructed in zeroed pages, because nothing initialises `slots_`.
class nvtx_domain {
public:
  /// Never destroyed. Null when there is no memory.
  static nvtx_domain* shared() noexcept {
    static auto* const made = create_in_pages<nvtx_domain>();
    return made;
  }

  /// If the phase has a size, the size becomes the range's payload.
  void on_phase_begin(const open_phase& phase) noexcept {
    const os::undisturbed host;
    nvtxEventAttributes_t range = blank();
    range.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    range.message.registered = registered_name(phase);
    if (phase.size >= 0) {
      range.payloadType = NVTX_PAYLOAD_TYPE_INT64;
      range.payload.llValue = phase.size;
    }
    nvtxDomainRangePushEx(handle_, &range);
  }

  void on_phase_end(const open_phase& /*phase*/) noexcept {
    const os::undisturbed host;
    nvtxDomainRangePop(handle_);
  }

  // A pushed range belongs to one thread, so a pause ends the range and a resume begins a new range.
  void on_phase_pause(const open_phase& phase) noexcept { on_phase_end(phase); }
  void on_phase_resume(const open_phase& phase) noexcept { on_phase_begin(phase); }

  void on_event(const event& sent) noexcept {
    const os::undisturbed host;
    const terminated name{sent.name};
    const nvtxEventAttributes_t mark = saying(name.text);
    nvtxDomainMarkEx(handle_, &mark);
  }

  /// Starts a process-wide range, which any thread may end.
  nvtxRangeId_t start_range(const char* name) noexcept {
    const nvtxEventAttributes_t range = saying(name);
    return nvtxDomainRangeStartEx(handle_, &range);
  }

  void end_range(nvtxRangeId_t range) noexcept { nvtxDomainRangeEnd(handle_, range); }

private:
  static constexpr std::size_t slot_count = 2 * limits::names;

  struct terminated {
    explicit terminated(std::string_view name) noexcept {
      text[utf8_prefix(name, limits::name_size).copy(text, limits::name_size)] = '\0';
    }
    char text[limits::name_size + 1];
  };

  struct slot {
    std::atomic<std::uint32_t> name_id;
    std::atomic<nvtxStringHandle_t> handle;
  };

  static nvtxEventAttributes_t blank() noexcept {
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = sizeof attributes;
    return attributes;
  }

  static nvtxEventAttributes_t saying(const char* text) noexcept {
    nvtxEventAttributes_t attributes = blank();
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = text;
    return attributes;
  }

  /// Linear probing. The loop always ends, because there are more slots than the bus has names.
  slot& slot_for(std::uint32_t name_id) noexcept {
    for (std::size_t at = hash_pair(name_id, 0);; ++at) {
      slot& each = slots_[at % slot_count];
      std::uint32_t held = each.name_id.load(std::memory_order_relaxed);
      if ((held == 0 && each.name_id.compare_exchange_strong(held, name_id)) || held == name_id)
        return each;
    }
  }

  /// Two threads that see a new name at the same time may both register it, which is harmless.
  nvtxStringHandle_t registered_name(const open_phase& phase) noexcept {
    std::atomic<nvtxStringHandle_t>& known = slot_for(phase.name_id).handle;
    nvtxStringHandle_t handle = known.load(std::memory_order_acquire);
    if (handle == nullptr) {
      handle = nvtxDomainRegisterStringA(handle_, terminated{phase.name}.text);
      known.store(handle, std::memory_order_release);
    }
    return handle;
  }

  nvtxDomainHandle_t handle_ = nvtxDomainCreateA(nvtx_domain_name);
  slot slots_[slot_count];
};

} // namespace detail

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// Forwards each phase as an NVTX range and each event as an NVTX mark, to whichever tool the program runs
/// under. The subscription must outlive the phases that begin while it is active, or their ranges stay open.
inline subscription forward_to_nvtx(listener_options options = {}) {
  const detail::os::undisturbed host;
  options.label = options.label.empty() ? "nvtx" : options.label;
  detail::nvtx_domain* domain = detail::nvtx_domain::shared();
  return domain != nullptr ? subscribe(domain, options) : subscription{};
}

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
