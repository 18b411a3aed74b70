// Listening to the bus in C. Include <phasetrace/phasetrace.h>.
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr)
#include <phasetrace/abi/listeners.h>
#include <phasetrace/c/values.h>

PHASETRACE_DETAIL_BEGIN_C

/// Valid only during the callback. Members that do not apply to the message's kind are empty or 0.
typedef struct phasetrace_message {
  phasetrace_kind kind;
  phasetrace_text name;
  /// Only for a phase. The size is -1 if the phase has none, and the depth is 1 for an outermost phase.
  phasetrace_text subject;
  int64_t size;
  uint32_t depth;
  /// Only for a duration, a time span, or a phase that has ended.
  int64_t duration_ns;
  /// Only for a time span: its start, since the Unix epoch.
  int64_t start_ns;
  /// Only for a scalar.
  phasetrace_value value;
  /// The attributes of a phase that has ended are its metrics and properties. Read them with
  /// `phasetrace_attribute_at`.
  size_t attribute_count;
  const phasetrace_abi_attributes* detail;
} phasetrace_message;

static inline phasetrace_text phasetrace_detail_text_from(phasetrace_abi_text raw) {
  const phasetrace_text made = {raw.size != 0 ? raw.data : "", raw.size};
  return made;
}

static inline phasetrace_value phasetrace_detail_value_from(phasetrace_abi_value raw) {
  phasetrace_value made = {(phasetrace_type)raw.type, {"", 0}, 0, 0};
  if (made.type == PHASETRACE_TYPE_TEXT)
    made.text = phasetrace_detail_text_from(raw.as.text);
  else if (made.type == PHASETRACE_TYPE_REAL)
    made.real = raw.as.real;
  else
    made.integer = raw.as.integer;
  return made;
}

/// Returns the value of an attribute, and stores its key. `index` is below `attribute_count`.
static inline phasetrace_value phasetrace_attribute_at(const phasetrace_message* message, size_t index,
                                                       phasetrace_text* key) {
  phasetrace_abi_attribute raw;
  message->detail->read(message->detail->items, index, &raw);
  *key = phasetrace_detail_text_from(raw.key);
  return phasetrace_detail_value_from(raw.value);
}

/// The callback runs on the thread that records, so it may run on several threads at once. It must not throw.
typedef struct phasetrace_listener {
  /// Values of `phasetrace_kind`, joined by `|`.
  unsigned kinds;
  void (*callback)(const phasetrace_message* message, void* data);
  void* data;
} phasetrace_listener;

static inline void phasetrace_detail_deliver(void* object, uint32_t kind,
                                             const phasetrace_abi_message* head) {
  const phasetrace_listener* listener = (const phasetrace_listener*)object;
  const phasetrace_abi_reading* reading = (const phasetrace_abi_reading*)(const void*)head;
  const phasetrace_abi_phase* phase = (const phasetrace_abi_phase*)(const void*)head;
  const phasetrace_abi_bus* bus = phasetrace_detail_bus();
  phasetrace_message shown = {(phasetrace_kind)(1U << kind),
                              phasetrace_detail_text_from(head->name),
                              {"", 0},
                              -1,
                              0,
                              0,
                              0,
                              phasetrace_integer(0),
                              head->attributes.count,
                              &head->attributes};
  if (kind == phasetrace_detail_scalar)
    shown.value = phasetrace_detail_value_from(reading->value);
  if (kind == phasetrace_detail_duration || kind == phasetrace_detail_time_span) {
    shown.duration_ns = reading->value.as.integer;
    shown.start_ns = reading->start_ns;
  }
  if (kind >= phasetrace_detail_phase_begin) {
    shown.subject = phasetrace_detail_text_from(phase->subject);
    shown.size = phase->subject_size;
    shown.depth = phase->depth;
  }
  if (kind == phasetrace_detail_phase_end && bus)
    shown.duration_ns = bus->ns_between(phase->start_ticks + phase->paused_ticks, phase->end_ticks);
  listener->callback(&shown, listener->data);
}

#define PHASETRACE_DETAIL_DELIVER(kind)                                                                      \
  static inline void phasetrace_detail_deliver_##kind(void* object, const phasetrace_abi_message* head)      \
      PHASETRACE_DETAIL_NOEXCEPT {                                                                           \
    phasetrace_detail_deliver(object, phasetrace_detail_##kind, head);                                       \
  }
PHASETRACE_DETAIL_DELIVER(event)
PHASETRACE_DETAIL_DELIVER(duration)
PHASETRACE_DETAIL_DELIVER(time_span)
PHASETRACE_DETAIL_DELIVER(scalar)
PHASETRACE_DETAIL_DELIVER(phase_begin)
PHASETRACE_DETAIL_DELIVER(phase_end)
#undef PHASETRACE_DETAIL_DELIVER

static inline void phasetrace_detail_keep(void* object) PHASETRACE_DETAIL_NOEXCEPT { (void)object; }

/// Returns the subscription's id. `*listener` is not copied, so it must stay valid until it is unsubscribed.
///
/// The bus is C++ code, which C cannot create. So this function returns 0, and the listener receives nothing,
/// unless the program is linked with an autostart header, runs under the `runtime` hook, or already has a
/// session or listener in C++.
static inline uint64_t phasetrace_subscribe(phasetrace_listener* listener) {
  const phasetrace_abi_bus* bus = phasetrace_detail_started_bus();
  phasetrace_abi_listener spec = {sizeof spec,
                                  listener->kinds & 63U,
                                  listener,
                                  phasetrace_detail_keep,
                                  {phasetrace_detail_deliver_event, phasetrace_detail_deliver_duration,
                                   phasetrace_detail_deliver_time_span, phasetrace_detail_deliver_scalar,
                                   phasetrace_detail_deliver_phase_begin,
                                   phasetrace_detail_deliver_phase_end},
                                  {"", 0},
                                  {"", 0},
                                  0,
                                  0,
                                  0,
                                  0};
  for (unsigned kind = 0; kind <= phasetrace_detail_phase_end; ++kind)
    if (!(listener->kinds >> kind & 1U))
      spec.deliver[kind] = 0;
  return bus ? bus->subscribe(&spec) : 0;
}

/// When called outside a callback, it waits until the listener is not running on any thread. Inside a
/// callback, it does not wait.
static inline void phasetrace_unsubscribe(uint64_t id) {
  const phasetrace_abi_bus* bus = id ? phasetrace_detail_bus() : 0;
  if (bus)
    bus->unsubscribe(id, INT64_MAX);
}

PHASETRACE_DETAIL_END_C
// NOLINTEND(modernize-use-using, modernize-use-nullptr)
