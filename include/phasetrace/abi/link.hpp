// The link from any file to the one bus of its process: all that a file which only emits has to compile.
//
//   module_link ──► shared_state ──► dispatch_table ──► the dispatcher, in the module that subscribed first
//   one per module  one per process
//
// Modules built by different compilers share these structures. A change to their layout, or to that of a
// message, needs a new PHASETRACE_DETAIL_STATE_VERSION.
#pragma once

#include <phasetrace/platform/linux/module_slot.hpp>
#include <phasetrace/runtime/bus/messages.hpp>
#include <phasetrace/support/atomic_cell.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

struct open_phase;

namespace detail {

class tick_clock;
struct context_node;
struct interned_name;
struct listener_spec;

/// Identifies an open phase or adopted context. 0 means that there is nothing to end.
using phase_token = std::uint64_t;

/// One per PHASETRACE_PHASE in the source, so that its name is looked up once.
struct phase_site {
  std::string_view name;
  atomic_cell<const interned_name*> interned{};
};

struct subject_view {
  std::string_view text;
  std::int64_t size; ///< Negative if unknown.
};

struct dispatch_table {
  void (*publish)(listener_kind, event& message) noexcept;
  /// Signal-safe, for one signal that is blocked while its handler runs.
  void (*publish_from_signal)(listener_kind, event& message) noexcept;
  void (*drop)(drop_reason) noexcept;
  phase_token (*begin_bare)(phase_site&) noexcept;
  phase_token (*begin_at_site)(phase_site&, const subject_view*) noexcept;
  phase_token (*begin_named)(std::string_view, const subject_view*) noexcept;
  void (*end)(phase_token) noexcept;
  void (*annotate)(phase_token, const attribute&) noexcept;
  const open_phase* (*current_phase)() noexcept;

  context_node* (*capture_context)() noexcept;
  void (*retain_context)(context_node*) noexcept;
  void (*release_context)(context_node*) noexcept;
  phase_token (*adopt_context)(context_node*) noexcept;

  std::uint64_t (*subscribe)(const listener_spec&) noexcept;
  void (*unsubscribe)(std::uint64_t id) noexcept;
  void (*clear_callbacks)() noexcept;
  void (*list_listeners)(void (*visit)(void*, std::uint64_t id, const listener_spec&), void*) noexcept;
  bool (*is_callee_subscribed)() noexcept;
  std::uint64_t (*drop_count)(drop_reason) noexcept;
  std::int64_t (*wall_ns)() noexcept;
  tick_clock& (*clock)() noexcept;
};

/// Things above the bus of which a process has one, whichever modules include their headers.
enum class service : std::uint8_t { autostart, sessions, tracer, profiler, sampler };

/// Allocated by the first module that needs it, and never freed: it must outlive every module and thread.
struct shared_state {
  /// A bit for each `listener_kind` that has a listener. Stored after the three members below.
  atomic_cell<std::uint32_t> listening;
  /// Copies from the dispatch table, which spare each PHASETRACE_PHASE a load and a test.
  atomic_cell<decltype(dispatch_table::begin_bare)> begin_bare;
  atomic_cell<decltype(dispatch_table::end)> end;
  atomic_cell<const dispatch_table*> dispatch;
  atomic_cell<void*> services[8];
};

constexpr std::uint32_t bit_of(listener_kind kind) noexcept { return 1U << static_cast<unsigned>(kind); }
constexpr std::uint32_t phase_bits = bit_of(listener_kind::phase_begin) | bit_of(listener_kind::phase_end);

PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline phase_token
link_and_begin(phase_site& site) noexcept;
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline void link_and_end(phase_token token) noexcept;

/// Stands in until a module's first use. It claims every listener, so one test covers "off" and "not linked".
PHASETRACE_DETAIL_PER_MODULE inline shared_state unlinked_state{
    {~0U}, {link_and_begin}, {link_and_end}, {}, {}};
PHASETRACE_DETAIL_PER_MODULE inline atomic_cell<shared_state*> module_link{&unlinked_state};

/// Null only when there is no memory.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline shared_state* link_module() noexcept {
  void* candidate = __builtin_calloc(1, sizeof(shared_state));
  if (candidate == nullptr)
    return nullptr;
  auto* elected = static_cast<shared_state*>(os::elect_shared_pointer(candidate));
  shared_state* linked = module_link.claim(elected, &unlinked_state);
  if (linked != candidate && elected != candidate)
    __builtin_free(candidate);
  return linked;
}

inline phase_token link_and_begin(phase_site& site) noexcept {
  const shared_state* state = link_module();
  return state != nullptr && (state->listening.load() & phase_bits) != 0 ? state->begin_bare.load()(site) : 0;
}

/// For a phase that began in another module, before this one had used the bus.
inline void link_and_end(phase_token token) noexcept {
  if (const shared_state* state = link_module())
    state->end.load()(token);
}

PHASETRACE_DETAIL_PER_MODULE inline shared_state* linked_state() noexcept {
  shared_state* state = module_link.load();
  return PHASETRACE_DETAIL_UNLIKELY(state == &unlinked_state) ? link_module() : state;
}

PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_RUNS_ONCE inline bool
link_and_check(std::uint32_t bits) noexcept {
  const shared_state* state = link_module();
  return state != nullptr && (state->listening.load() & bits) != 0;
}

/// The whole cost of instrumentation that is off: two loads and a branch. Once it has been true,
/// `dispatcher_if_linked()` is not null in this module.
PHASETRACE_DETAIL_PER_MODULE PHASETRACE_DETAIL_HOT inline bool listening(std::uint32_t bits) noexcept {
  const std::uint32_t kinds = module_link.load()->listening.load();
  return PHASETRACE_DETAIL_UNLIKELY((kinds & bits) != 0) &&
         (!PHASETRACE_DETAIL_UNLIKELY(kinds == ~0U) || link_and_check(bits));
}

/// Null until something has subscribed.
PHASETRACE_DETAIL_PER_MODULE inline const dispatch_table* dispatcher_if_any() noexcept {
  const shared_state* state = linked_state();
  return state != nullptr ? state->dispatch.load() : nullptr;
}

/// Also null until this module's first use of the bus. Signal-safe.
PHASETRACE_DETAIL_PER_MODULE inline const dispatch_table* dispatcher_if_linked() noexcept {
  return module_link.load()->dispatch.load();
}

} // namespace detail

/// In the portable mode, where modules cannot find each other, the host passes its `bus_handle()` to each
/// plugin, which calls `attach` before anything else from this library. Otherwise neither is needed.
PHASETRACE_DETAIL_PER_MODULE inline void* bus_handle() noexcept { return detail::linked_state(); }

/// False if the calling module already uses another bus.
PHASETRACE_DETAIL_PER_MODULE inline bool attach(void* handle) noexcept {
  return handle != nullptr && detail::module_link.claim(static_cast<detail::shared_state*>(handle),
                                                        &detail::unlinked_state) == handle;
}

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE
