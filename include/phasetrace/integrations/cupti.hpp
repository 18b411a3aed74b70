// A profiler back end that files CUDA kernels under the phases that launched them. It needs the headers of
// CUPTI 12 or later, and -lcupti.
//
// CUPTI calls back on the launching thread, which tells us the open phase. Later it delivers an activity
// record for each kernel. The callback and the record have the same correlation id. The device never has to
// wait.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/late_source.hpp>
#include <phasetrace/integrations/kernel_ledger.hpp>
#include <phasetrace/listeners/callbacks/views.hpp>
#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/platform/launcher.hpp>

#include <cupti.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

// A newer CUPTI library delivers a longer record, which starts with the same fields.
#if CUPTI_API_VERSION >= 130100
using cupti_kernel_record = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
using cupti_kernel_record = CUpti_ActivityKernel10;
#else
using cupti_kernel_record = CUpti_ActivityKernel9;
#endif

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// A singleton that is never destroyed, because CUPTI allows one client per process, and its callbacks can
/// run after `main` returns. Any thread may use it, but only one thread at a time may call `open` or `close`.
///
/// A forked child inherits the subscription but not CUPTI's threads, and can use CUDA only if its parent had
/// not used it. So a child calls CUPTI only after one of its own launches has succeeded.
class cupti_client {
public:
  static cupti_client& shared() {
    static auto* const made = new cupti_client;
    return *made;
  }

  status open() {
    pin_this_module();
    if (has_failed_.load())
      disconnect();
    if (status connected = subscriber_ != nullptr ? status{} : connect(); !connected)
      return connected;
    static phasetrace_abi_late_source source{sizeof source, [](int takes_everything) noexcept {
                                               shared().flush(takes_everything != 0 ? flush_extent::everything
                                                                                    : flush_extent::ready);
                                             }};
    set_late_source(source);
    if (!std::exchange(has_exit_hook_, true))
      std::atexit([] { shared().disconnect(); });
    ++users_;
    is_open_ = true;
    return {};
  }

  /// Call once for each `open` that succeeded. After the last call, kernels that are still running count as
  /// lost.
  void close() noexcept {
    if (--users_ == 0)
      disconnect();
  }

  void start() noexcept { ++open_captures_; }

  /// A later flush reports the kernels that are still running, and any kernels whose records share a buffer
  /// with them.
  void stop() noexcept {
    --open_captures_;
    flush(flush_extent::ready);
  }

  /// Returns the message of CUPTI's fatal error, or null if there was none. After a fatal error, no kernel is
  /// traced until the next `open`.
  const char* fatal_error() const noexcept { return has_failed_.load() ? fatal_error_.c_str() : nullptr; }

private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 20U;

  /// Returns the reason why the driver cannot be used with this CUPTI, or null if it can. This does not
  /// initialise CUDA, so the host may still fork.
  static const char* fault_of_driver() noexcept {
    void* found = os::symbol_in("libcuda.so.1", "cuDriverGetVersion", os::if_not_loaded::load).address;
    int version = 0; // The toolkit's stub of the driver returns an error.
    if (found == nullptr || reinterpret_cast<decltype(&cuDriverGetVersion)>(found)(&version) != CUDA_SUCCESS)
      return "there is no CUDA driver";
    return version / 1000 < CUDA_VERSION / 1000 ? "the CUDA driver is too old for it" : nullptr;
  }

  /// Without a driver, any call into CUPTI 13.2 overflows the stack, even a call that only asks for the
  /// version.
  static bool may_crash_without_driver() noexcept {
    return CUPTI_API_VERSION >= 130200 ||
           os::symbol_in("libcupti.so.13", "cuptiSubscribe", os::if_not_loaded::fail).address != nullptr;
  }

  static failure unavailable(const char* function, CUptiResult code) {
    const char *name = nullptr, *fault = fault_of_driver();
    cuptiGetResultString(code, &name);
    return failure_saying({"CUPTI is unavailable: ", fault != nullptr ? fault : "",
                           fault != nullptr ? "; " : "", function, " gave ", name != nullptr ? name : "error",
                           " (", std::to_string(code), ")"});
  }

  /// Some CUPTI calls succeed even without a driver, so CUPTI is known to be usable only once every setup
  /// call has succeeded.
  status connect() {
    if (const char* fault = may_crash_without_driver() ? fault_of_driver() : nullptr)
      return failure_saying({"CUPTI is unavailable: ", fault});
    CUpti_SubscriberHandle subscriber = nullptr;
    if (const CUptiResult code = cuptiSubscribe(&subscriber, on_callback, nullptr); code != CUPTI_SUCCESS)
      return unavailable("cuptiSubscribe", code);
    if (status enabled = enable(subscriber); !enabled) {
      cuptiUnsubscribe(subscriber);
      return enabled;
    }
    std::uint64_t now = 0;
    if (cuptiGetTimestamp(&now) == CUPTI_SUCCESS)
      to_wall_ns_ = os::wall_ns() - static_cast<std::int64_t>(now);
    connected_in_ = os::process_id();
    subscriber_ = subscriber;
    return {};
  }

  /// CUPTI may restart its correlation ids after this, so no activity record or noted launch may be left
  /// behind.
  void disconnect() noexcept {
    if (!is_open_.exchange(false))
      return;
    const os::undisturbed host;
    if (!has_failed_.load() && (connected_in_ == os::process_id() || ledger_.has_launched())) {
      cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
      take_records(flush_extent::everything);
      cuptiUnsubscribe(std::exchange(subscriber_, nullptr));
    }
    if (has_failed_.exchange(false)) {
      ledger_.give_up("CUPTI failed");
      subscriber_ = nullptr;
    }
    ledger_.clear();
  }

  static status enable(CUpti_SubscriberHandle subscriber) {
    if (const CUptiResult code = hook_launches(subscriber); code != CUPTI_SUCCESS)
      return unavailable("cuptiEnableCallback", code);
#if CUPTI_API_VERSION >= 20 // CUDA 12.2. An older library rejects this call, which is harmless.
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
#endif
    if (const CUptiResult code = cuptiActivityRegisterCallbacks(lend_buffer, read_buffer);
        code != CUPTI_SUCCESS)
      return unavailable("cuptiActivityRegisterCallbacks", code);
    const CUptiResult code = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    return code == CUPTI_SUCCESS ? status{} : unavailable("cuptiActivityEnable", code);
  }

  /// Enables the callback for every API function that launches kernels. The functions are recognised by name,
  /// because each CUDA version adds some, and the library may be newer than these headers. The library may
  /// also reject a function that CUDA has removed, so this succeeds if any callback was enabled.
  static CUptiResult hook_launches(CUpti_SubscriberHandle subscriber) noexcept {
    constexpr std::pair<CUpti_CallbackDomain, CUpti_CallbackId> domains[] = {
        {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_SIZE},
        {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_SIZE}};
    CUptiResult outcome = CUPTI_ERROR_NOT_SUPPORTED;
    for (const auto& [domain, known_ids] : domains) {
      for (CUpti_CallbackId id = 1; id < 2 * known_ids; ++id) {
        const char* name = nullptr;
        if (cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !contains(name, "Launch") ||
            contains(name, "HostFunc"))
          continue;
        if (const CUptiResult code = cuptiEnableCallback(1, subscriber, domain, id); outcome != CUPTI_SUCCESS)
          outcome = code;
      }
    }
    return outcome;
  }

  static bool contains(const char* name, const char* part) noexcept {
    return name != nullptr && std::strstr(name, part) != nullptr;
  }

  static void CUPTIAPI on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                                   const void* data) noexcept {
    const os::undisturbed host;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API)
      shared().on_launch(*static_cast<const CUpti_CallbackData*>(data));
#if CUPTI_API_VERSION >= 20
    else if (domain == CUPTI_CB_DOMAIN_STATE)
      shared().on_fatal_error(static_cast<const CUpti_StateData*>(data)->notification.message);
#endif
  }

  void on_launch(const CUpti_CallbackData& call) noexcept {
    if (call.callbackSite != CUPTI_API_ENTER) {
      // Both APIs return an enumeration in which 0 is success.
      int code = 0;
      if (call.functionReturnValue != nullptr)
        std::memcpy(&code, call.functionReturnValue, sizeof code);
      if (code != 0)
        ledger_.note_failure(call.correlationId);
    } else if (open_captures_.load() != 0 && is_open_.load()) {
      PHASETRACE_DETAIL_TRY {
        ledger_.note_launch(call.correlationId, view_of_current_phase(),
                            contains(call.functionName, "MultiDevice"));
      }
      PHASETRACE_DETAIL_CATCH_ALL { ledger_.count_lost(1, "memory ran out"); }
    }
  }

  /// After a fatal error CUPTI detaches itself, and may still deliver some records while it does. So the
  /// remaining launches are counted as lost by the next flush, and not here.
  void on_fatal_error(const char* message) noexcept {
    {
      const holding guard{fatal_error_lock_};
      if (has_failed_.load())
        return;
      fatal_error_.assign(
          {"CUPTI stopped with a fatal error: ", message != nullptr ? message : "no reason given"});
      has_failed_ = true;
    }
    publish_reading(listener_kind::scalar, kernel_errors_name, 1);
  }

  void flush(flush_extent extent) noexcept {
    const os::undisturbed host;
    if (has_failed_.load())
      ledger_.give_up("CUPTI failed");
    else if (is_open_.load() && ledger_.has_launched())
      take_records(extent);
  }

  void take_records(flush_extent extent) noexcept {
    const bool is_forced = extent == flush_extent::everything;
    if (ledger_.has_launched() && (!has_described_.exchange(true) || is_forced))
      describe_devices();
    // A listener that is called from `read_buffer` may re-enter this function. A flush would then deadlock,
    // because CUPTI would wait for `read_buffer` to return.
    if (!is_reading_buffer &&
        cuptiActivityFlushAll(is_forced ? std::uint32_t{CUPTI_ACTIVITY_FLAG_FLUSH_FORCED} : 0) ==
            CUPTI_SUCCESS)
      count_dropped();
    else if (is_forced)
      ledger_.give_up("CUPTI could not hand them over");
  }

  static void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size,
                                   std::size_t* most_records) noexcept {
    *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_size, 1));
    *size = *buffer != nullptr ? buffer_size : 0;
    *most_records = 0; // As many as fit.
  }

  static void CUPTIAPI read_buffer(CUcontext /*unused*/, std::uint32_t /*unused*/, std::uint8_t* buffer,
                                   std::size_t /*size*/, std::size_t used) noexcept {
    const os::undisturbed host;
    is_reading_buffer = true;
    shared().add_records(buffer, used);
    std::free(buffer);
    shared().count_dropped();
    is_reading_buffer = false;
  }

  /// CUPTI cannot iterate past an incomplete record, so the records after it are lost too. They can still be
  /// counted: only kernels are traced, so all records have the same size.
  void add_records(std::uint8_t* buffer, std::size_t used) noexcept {
    std::size_t read = 0, record_size = sizeof(cupti_kernel_record);
    CUpti_Activity* record = nullptr;
    CUptiResult code = CUPTI_ERROR_MAX_LIMIT_REACHED;
    for (; used != 0 && (code = cuptiActivityGetNextRecord(buffer, used, &record)) == CUPTI_SUCCESS; ++read) {
      if (read == 1)
        record_size = static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - buffer);
      PHASETRACE_DETAIL_TRY { add_record(*record); }
      PHASETRACE_DETAIL_CATCH_ALL { ledger_.count_lost(1, "memory ran out"); }
    }
    if (code != CUPTI_ERROR_MAX_LIMIT_REACHED)
      ledger_.count_lost(std::max(used / record_size, read + 1) - read, "CUPTI left a record incomplete");
  }

  void count_dropped() noexcept {
    std::size_t dropped = 0;
    if (cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped != 0)
      ledger_.count_lost(dropped, "CUPTI had no room for their records");
  }

  void add_record(const CUpti_Activity& record) {
    if (record.kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      return;
    const auto& ran = reinterpret_cast<const cupti_kernel_record&>(record);
    // A timestamp of 0 means that the time is unknown.
    const auto on_wall = [this](std::uint64_t at) {
      return at == 0 ? 0 : static_cast<std::int64_t>(at) + to_wall_ns_;
    };
    ledger_.add({ran.correlationId, ran.graphId != 0, text_view{ran.name}, ran.deviceId, ran.streamId,
                 on_wall(ran.start), on_wall(ran.end)});
  }

  /// Asks the driver, because CUPTI's device record lacks the memory clock rate and the bus width.
  static void describe_devices() noexcept {
    void* found = os::symbol_in("libcuda.so.1", "cuDeviceGetAttribute", os::if_not_loaded::fail).address;
    if (found == nullptr)
      return;
    const auto attribute_of = [get = reinterpret_cast<decltype(&cuDeviceGetAttribute)>(found)](
                                  int device, CUdevice_attribute which) {
      int value = 0;
      return get(&value, which, device) == CUDA_SUCCESS ? value : 0;
    };
    constexpr std::pair<const char*, CUdevice_attribute> facts[] = {
        {"bus_width", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
        {"clock_rate", CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
        {"memory_clock_rate", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
        {"num_sms", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT}};
    for (int device = 0;; ++device) {
      const int major = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
      if (major == 0)
        return;
      kernel_ledger::describe_device(
          device, "arch", 10 * major + attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
      for (const auto& [name, which] : facts)
        kernel_ledger::describe_device(device, name, attribute_of(device, which));
    }
  }

  static inline thread_local bool is_reading_buffer = false;

  kernel_ledger ledger_;
  std::atomic<std::uint32_t> open_captures_{0}, users_{0};
  std::atomic<bool> is_open_{false}, has_described_{false}, has_failed_{false};
  /// Written before `has_failed_` is set.
  fixed_text<511> fatal_error_;
  process_lock fatal_error_lock_;
  /// Null unless this process, or its parent, is subscribed.
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::int64_t to_wall_ns_ = 0;
  std::uint32_t connected_in_ = 0;
  bool has_exit_hook_ = false;
};

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

} // namespace detail

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// For `profiler_options::backend`. While any capture is open, each kernel that the process launches goes to
/// the sessions that are running, under the phases that are open on the launching thread.
class cupti_backend final : public profiler_backend {
public:
  cupti_backend() = default;
  cupti_backend(const cupti_backend&) = delete;
  cupti_backend& operator=(const cupti_backend&) = delete;

  /// Reports the remaining kernels, and releases CUPTI.
  ~cupti_backend() override {
    if (is_open_)
      client_.close();
  }

  status available(const profiler_setup& /*setup*/) override {
    status opened = client_.open();
    if (opened && std::exchange(is_open_, true))
      client_.close();
    return opened;
  }

  status start(const capture& /*begun*/) override {
    client_.start();
    return {};
  }

  status stop(const capture& /*ended*/) override {
    client_.stop();
    const char* error = client_.fatal_error();
    return error == nullptr ? status{} : failure{error};
  }

  /// Returns an empty string, because the kernels go into the sessions' recordings.
  std::string result() override { return {}; }

private:
  detail::cupti_client& client_ = detail::cupti_client::shared();
  bool is_open_ = false;
};

} // namespace PHASETRACE_DETAIL_EXCEPTION_MODE

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
