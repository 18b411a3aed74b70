// Phases and counters in C. Include <phasetrace/phasetrace.h>.
#pragma once

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr, modernize-redundant-void-arg)
#include <phasetrace/c/values.h>

PHASETRACE_DETAIL_BEGIN_C

#define PHASETRACE_DETAIL_PHASE_KINDS (PHASETRACE_KIND_PHASE_BEGIN | PHASETRACE_KIND_PHASE_END)

/// Identifies an open phase or adopted context. It is 0 if nobody was listening, and the functions that take
/// a token then do nothing.
typedef uint64_t phasetrace_token;

/// `phasetrace_begin`, for text with a length.
PHASETRACE_DETAIL_HOT static inline phasetrace_token
phasetrace_begin_text(phasetrace_text name, phasetrace_text subject, int64_t size) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_DETAIL_PHASE_KINDS);
  if (bus) {
    const phasetrace_abi_subject about = {phasetrace_detail_raw_text(subject), size < 0 ? -1 : size};
    return bus->begin_named(phasetrace_detail_raw_text(name), subject.size != 0 || size >= 0 ? &about : 0);
  }
  return 0;
}

/// Begins a phase. If `subject` is null, the phase inherits the subject of the enclosing phase. Pass a size
/// of -1 if the size is unknown.
PHASETRACE_DETAIL_HOT static inline phasetrace_token phasetrace_begin(const char* name, const char* subject,
                                                                      int64_t size) {
  return PHASETRACE_DETAIL_MAY_BE_HEARD(PHASETRACE_DETAIL_PHASE_KINDS)
             ? phasetrace_begin_text(phasetrace_text_of(name), phasetrace_text_of(subject), size)
             : 0;
}

/// Ends a phase. Call it on the thread that began the phase. Any phases that are still open inside it, as
/// after a `longjmp`, end with it.
PHASETRACE_DETAIL_HOT static inline void phasetrace_end(phasetrace_token open) {
  const phasetrace_abi_bus* bus = PHASETRACE_DETAIL_UNLIKELY(open) ? phasetrace_detail_bus() : 0;
  if (bus)
    bus->end(open);
}

/// Sets the subject and size after the phase has begun. A null subject keeps the current subject, and a size
/// of -1 keeps the current size.
static inline void phasetrace_set_subject(phasetrace_token open, const char* subject, int64_t size) {
  const phasetrace_abi_bus* bus = open ? phasetrace_detail_bus() : 0;
  if (bus) {
    const phasetrace_abi_subject about = {phasetrace_detail_raw_text(phasetrace_text_of(subject)), size};
    bus->refile(open, &about);
  }
}

static inline void phasetrace_detail_annotate(phasetrace_token open, const char* key, phasetrace_value value,
                                              uint8_t role) {
  const phasetrace_abi_bus* bus = open ? phasetrace_detail_bus() : 0;
  if (bus) {
    const phasetrace_abi_attribute added = phasetrace_detail_raw_attribute(key, value, role);
    bus->annotate(open, &added);
  }
}

/// Sets a property of the phase, replacing any earlier value.
static inline void phasetrace_set(phasetrace_token open, const char* key, phasetrace_value value) {
  phasetrace_detail_annotate(open, key, value, phasetrace_detail_property);
}

/// Adds to a metric of the phase.
static inline void phasetrace_add(phasetrace_token open, const char* key, double amount) {
  phasetrace_detail_annotate(open, key, phasetrace_real(amount), phasetrace_detail_summed_metric);
}

PHASETRACE_DETAIL_HOT static inline void phasetrace_detail_count(const char* name, int64_t amount,
                                                                 int is_literal) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_DETAIL_PHASE_KINDS);
  if (bus)
    (is_literal ? bus->count : bus->count_named)(phasetrace_detail_raw_text(phasetrace_text_of(name)),
                                                 amount);
}

/// Adds to a metric of the innermost open phase. The macro of the same name detects a string literal, for
/// which counting is fastest.
static inline void phasetrace_count(const char* name, int64_t amount) {
  phasetrace_detail_count(name, amount, 0);
}
#define phasetrace_count(name, amount)                                                                       \
  phasetrace_detail_count(name, amount, PHASETRACE_DETAIL_IS_LITERAL(name))

/// The phases that were open at some moment, for filing another thread's work under them. It may be null.
typedef struct phasetrace_abi_context* phasetrace_context;

/// Captures the calling thread's open phases. Pass the result to `phasetrace_release_context` once no thread
/// will adopt it any more.
static inline phasetrace_context phasetrace_current_context(void) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_DETAIL_PHASE_KINDS);
  return bus ? bus->capture_context() : 0;
}

/// Until `phasetrace_end`, this thread's new phases are filed under the context's.
static inline phasetrace_token phasetrace_adopt_context(phasetrace_context from) {
  const phasetrace_abi_bus* bus = from ? phasetrace_detail_bus() : 0;
  return bus ? bus->adopt_context(from) : 0;
}

static inline void phasetrace_release_context(phasetrace_context held) {
  const phasetrace_abi_bus* bus = held ? phasetrace_detail_bus() : 0;
  if (bus)
    bus->release_context(held);
}

#ifdef PHASETRACE_DETAIL_CLEANUP

/// Begins a phase that lasts to the end of the scope. It is defined only if the compiler has the attribute
/// `cleanup`. The macro is a declaration, and may be used only once on a line. The name is a string literal.
/// The subject and size are evaluated only if somebody may be listening.
///
///     PHASETRACE_SCOPE("parse", path, -1);
#define PHASETRACE_SCOPE(name, subject, size)                                                                \
  PHASETRACE_DETAIL_SCOPE(PHASETRACE_DETAIL_JOIN(phasetrace_site_, __LINE__),                                \
                          PHASETRACE_DETAIL_JOIN(phasetrace_scope_, __LINE__), "" name, subject, size)
#define PHASETRACE_DETAIL_SCOPE(site, token, name, subject, size)                                            \
  static phasetrace_abi_site site = {{name, sizeof(name) - 1}, 0, 0};                                        \
  const phasetrace_token token PHASETRACE_DETAIL_CLEANUP(phasetrace_detail_end_scope) =                      \
      PHASETRACE_DETAIL_MAY_BE_HEARD(PHASETRACE_DETAIL_PHASE_KINDS)                                          \
          ? phasetrace_detail_begin_scope(&site, subject, size)                                              \
          : 0

PHASETRACE_DETAIL_HOT static inline phasetrace_token
phasetrace_detail_begin_scope(phasetrace_abi_site* site, const char* subject, int64_t size) {
  const phasetrace_abi_bus* bus = phasetrace_detail_bus_if_heard(PHASETRACE_DETAIL_PHASE_KINDS);
  if (bus && (subject || size >= 0)) {
    const phasetrace_abi_subject about = {phasetrace_detail_raw_text(phasetrace_text_of(subject)),
                                          size < 0 ? -1 : size};
    return bus->begin_at_site(site, &about);
  }
  return bus ? bus->begin_bare(site) : 0;
}

PHASETRACE_DETAIL_HOT static inline void phasetrace_detail_end_scope(const phasetrace_token* open) {
  phasetrace_end(*open);
}

#endif

PHASETRACE_DETAIL_END_C
// NOLINTEND(modernize-use-using, modernize-use-nullptr, modernize-redundant-void-arg)
