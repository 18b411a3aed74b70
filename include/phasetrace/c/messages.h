// Events, durations, time spans and scalars in C. Include <phasetrace/phasetrace.h>.
//
// Each takes an array of attributes and its length, which may be null and 0.
#pragma once

// NOLINTBEGIN(modernize-use-nullptr)
#include <phasetrace/c/values.h>

PHASETRACE_DETAIL_BEGIN_C

static inline void
phasetrace_detail_read_attribute(const void* items, size_t index,
                                 phasetrace_abi_attribute* into) PHASETRACE_DETAIL_NOEXCEPT {
  const phasetrace_attribute* given = (const phasetrace_attribute*)items + index;
  *into = phasetrace_detail_raw_attribute(given->key, given->value, phasetrace_detail_property);
}

/// An event is sent in a `phasetrace_abi_reading` too; its listeners read only `head`.
static inline void phasetrace_detail_publish(const phasetrace_abi_bus* bus, uint32_t kind, const char* name,
                                             phasetrace_value value, int64_t start_ns,
                                             const phasetrace_attribute* attributes, size_t count) {
  const phasetrace_abi_attribute named = phasetrace_detail_raw_attribute(name, value, 0);
  phasetrace_abi_reading message = {
      {sizeof message, named.key, {count, attributes, phasetrace_detail_read_attribute}, 0},
      named.value,
      start_ns};
  bus->publish(kind, &message.head);
}

/// -1 if it is negative, not finite or over 292 years.
static inline int64_t phasetrace_detail_nanoseconds(double seconds) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and rounding needs the maths library.
  return seconds >= 0 && seconds < 9.2e9 ? (int64_t)((long double)seconds * 1e9L + 0.5L) : -1;
}

/// Records that something happened.
static inline void phasetrace_event(const char* name, const phasetrace_attribute* attributes, size_t count) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_KIND_EVENT);
  if (bus)
    phasetrace_detail_publish(bus, phasetrace_detail_event, name, phasetrace_integer(0), 0, attributes,
                              count);
}

/// Records that something took this many seconds. A negative or non-finite time is dropped.
static inline void phasetrace_duration(const char* name, double seconds,
                                       const phasetrace_attribute* attributes, size_t count) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_KIND_DURATION);
  const int64_t ns = bus ? phasetrace_detail_nanoseconds(seconds) : 0;
  if (bus && ns < 0)
    bus->drop(phasetrace_detail_invalid_time);
  else if (bus)
    phasetrace_detail_publish(bus, phasetrace_detail_duration, name, phasetrace_integer(ns), 0, attributes,
                              count);
}

/// Records that something lasted from `start` to `end`, in seconds since the Unix epoch. A reversed, negative
/// or non-finite time span is dropped.
static inline void phasetrace_time_span(const char* name, double start, double end,
                                        const phasetrace_attribute* attributes, size_t count) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_KIND_TIME_SPAN);
  const int64_t start_ns = bus ? phasetrace_detail_nanoseconds(start) : 0,
                end_ns = bus ? phasetrace_detail_nanoseconds(end) : 0;
  if (bus && (start_ns < 0 || end_ns < start_ns))
    bus->drop(phasetrace_detail_invalid_time);
  else if (bus)
    phasetrace_detail_publish(bus, phasetrace_detail_time_span, name, phasetrace_integer(end_ns - start_ns),
                              start_ns, attributes, count);
}

static inline void phasetrace_detail_publish_scalar(const char* name, phasetrace_value value,
                                                    const phasetrace_attribute* attributes, size_t count) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_KIND_SCALAR);
  if (bus)
    phasetrace_detail_publish(bus, phasetrace_detail_scalar, name, value, 0, attributes, count);
}

/// Records a measured value.
static inline void phasetrace_scalar(const char* name, double value, const phasetrace_attribute* attributes,
                                     size_t count) {
  phasetrace_detail_publish_scalar(name, phasetrace_real(value), attributes, count);
}

/// Like `phasetrace_scalar`, but keeps all 64 bits of an integer exactly.
static inline void phasetrace_integer_scalar(const char* name, int64_t value,
                                             const phasetrace_attribute* attributes, size_t count) {
  phasetrace_detail_publish_scalar(name, phasetrace_integer(value), attributes, count);
}

PHASETRACE_DETAIL_END_C
// NOLINTEND(modernize-use-nullptr)
