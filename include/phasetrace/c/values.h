// The C interface's text, attributes and kinds of message. Include <phasetrace/phasetrace.h>.
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, readability-identifier-naming)
#include <phasetrace/abi/link.h>

PHASETRACE_DETAIL_BEGIN_C

/// Text with a length. It need not be null-terminated.
typedef struct phasetrace_text {
  const char* data;
  size_t size;
} phasetrace_text;

/// Null gives the empty text.
PHASETRACE_DETAIL_HOT static inline phasetrace_text phasetrace_text_of(const char* text) {
  const phasetrace_text made = {text ? text : "", text ? PHASETRACE_DETAIL_LENGTH(text) : 0};
  return made;
}

typedef enum phasetrace_type {
  PHASETRACE_TYPE_TEXT,
  PHASETRACE_TYPE_INTEGER,
  PHASETRACE_TYPE_REAL,
  PHASETRACE_TYPE_BOOLEAN
} phasetrace_type;

/// `type` says which member holds it. A boolean is in `integer`.
typedef struct phasetrace_value {
  phasetrace_type type;
  phasetrace_text text;
  int64_t integer;
  double real;
} phasetrace_value;

static inline phasetrace_value phasetrace_string(const char* text) {
  const phasetrace_value made = {PHASETRACE_TYPE_TEXT, phasetrace_text_of(text), 0, 0};
  return made;
}
static inline phasetrace_value phasetrace_integer(int64_t integer) {
  const phasetrace_value made = {PHASETRACE_TYPE_INTEGER, {"", 0}, integer, 0};
  return made;
}
static inline phasetrace_value phasetrace_real(double real) {
  const phasetrace_value made = {PHASETRACE_TYPE_REAL, {"", 0}, 0, real};
  return made;
}
static inline phasetrace_value phasetrace_boolean(int is_true) {
  const phasetrace_value made = {PHASETRACE_TYPE_BOOLEAN, {"", 0}, is_true != 0, 0};
  return made;
}

typedef struct phasetrace_attribute {
  const char* key;
  phasetrace_value value;
} phasetrace_attribute;

/// These are bits, so that several can be given together.
typedef enum phasetrace_kind {
  PHASETRACE_KIND_EVENT = 1,
  PHASETRACE_KIND_DURATION = 2,
  PHASETRACE_KIND_TIME_SPAN = 4,
  PHASETRACE_KIND_SCALAR = 8,
  PHASETRACE_KIND_PHASE_BEGIN = 16,
  PHASETRACE_KIND_PHASE_END = 32
} phasetrace_kind;

/// Whether a message of one of these kinds would reach a listener. Check it before you compute expensive
/// arguments.
PHASETRACE_DETAIL_HOT static inline int phasetrace_is_listening(unsigned kinds) {
  return phasetrace_detail_bus_if_heard(kinds) != 0;
}

// The numbers of `listener_kind`, `attribute_role` and `drop_reason` that C needs.
enum {
  phasetrace_detail_event,
  phasetrace_detail_duration,
  phasetrace_detail_time_span,
  phasetrace_detail_scalar,
  phasetrace_detail_phase_begin,
  phasetrace_detail_phase_end
};
enum { phasetrace_detail_property, phasetrace_detail_summed_metric };
enum { phasetrace_detail_invalid_time };

PHASETRACE_DETAIL_HOT static inline phasetrace_abi_text phasetrace_detail_raw_text(phasetrace_text text) {
  const phasetrace_abi_text made = {text.data, text.size};
  return made;
}

static inline phasetrace_abi_attribute phasetrace_detail_raw_attribute(const char* key,
                                                                       phasetrace_value value, uint8_t role) {
  phasetrace_abi_attribute made = {
      phasetrace_detail_raw_text(phasetrace_text_of(key)), {{{"", 0}}, (uint8_t)value.type}, role, 0, 0};
  if (value.type == PHASETRACE_TYPE_TEXT)
    made.value.as.text = phasetrace_detail_raw_text(value.text);
  else if (value.type == PHASETRACE_TYPE_REAL)
    made.value.as.real = value.real;
  else
    made.value.as.integer = value.integer;
  return made;
}

PHASETRACE_DETAIL_END_C
// NOLINTEND(modernize-use-using, modernize-use-nullptr, readability-identifier-naming)
