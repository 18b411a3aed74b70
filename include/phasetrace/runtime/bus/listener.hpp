// A listener with its type erased, and the lists of them that dispatch reads.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/abi/receive.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <string_view>
#include <type_traits>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline constexpr std::size_t listener_kind_count = std::extent_v<decltype(raw_listener::deliver)>;

/// The bus's copy of a subscriber's spec, followed in memory by its prefix and label. `subscribed` is atomic.
/// Every other member is either guarded by the registry's lock or constant once the listener is published.
struct listener {
  raw_listener spec;
  std::uint64_t id = 0;
  /// A bit for each kind of message that the listener receives.
  std::uint32_t kinds = 0;
  /// Cleared by `registry::remove`. Relaxed on both sides, because the asymmetric fence supplies the
  /// ordering: see registry.hpp.
  std::atomic<bool> subscribed{true};
  /// One reference for each list that contains the listener, and one more until `spec.object` is destroyed.
  std::size_t references = 1;
  listener* next = nullptr;
  /// Set after unsubscribing, if the unsubscribing thread is waiting for the listener to return. It
  /// identifies that thread, which is then the only thread that may destroy the listener's object.
  const void* awaited_by = nullptr;

  /// Null when there is no memory.
  static listener* create(const raw_listener& given) noexcept {
    void* memory = os::allocate(sizeof(listener) + given.prefix.size + given.label.size);
    if (memory == nullptr)
      return nullptr;
    auto* created = new (memory) listener{};
    std::memcpy(&created->spec, &given, given.size < sizeof given ? given.size : sizeof given);
    created->spec.size = sizeof given;
    char* text = static_cast<char*>(memory) + sizeof(listener);
    for (raw_text* each : {&created->spec.prefix, &created->spec.label}) {
      *each = {text, from_raw(*each).copy(text, each->size)};
      text += each->size;
    }
    for (std::size_t kind = 0; kind < listener_kind_count; ++kind)
      created->kinds |= given.deliver[kind] != nullptr ? 1U << kind : 0U;
    return created;
  }

  void release() noexcept {
    if (--references == 0)
      os::deallocate(this);
  }

  bool accepts(raw_text name) const noexcept {
    return spec.prefix.size == 0 ||
           (name.size >= spec.prefix.size && std::memcmp(name.data, spec.prefix.data, spec.prefix.size) == 0);
  }
};

/// The listeners of one kind, in order of subscription. Never changed once published; its entries follow it
/// in memory.
struct listener_list {
  std::size_t size = 0;
  listener_list* next_retired = nullptr;

  listener* const* begin() const noexcept { return reinterpret_cast<listener* const*>(this + 1); }
  listener* const* end() const noexcept { return begin() + size; }

  /// Builds the list of the listeners that take `kind`, from the linked list that starts at `first`. Returns
  /// null when there is no memory.
  static listener_list* create(listener* first, std::size_t kind) noexcept {
    std::size_t count = 0;
    for (const listener* each = first; each != nullptr; each = each->next)
      count += each->spec.deliver[kind] != nullptr ? 1U : 0U;
    void* memory = os::allocate(sizeof(listener_list) + count * sizeof(void*));
    if (memory == nullptr)
      return nullptr;
    auto* list = new (memory) listener_list;
    for (listener* each = first; each != nullptr; each = each->next) {
      if (each->spec.deliver[kind] != nullptr) {
        ++each->references;
        reinterpret_cast<listener**>(list + 1)[list->size++] = each;
      }
    }
    return list;
  }

  void destroy() noexcept {
    for (listener* each : *this)
      each->release();
    os::deallocate(this);
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
