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

/// The bus's copy of a spec; its text follows it in memory. All but `subscribed` is guarded by the bus's lock
/// or never changes.
struct listener {
  raw_listener spec;
  std::uint64_t id = 0;
  /// A bit for each kind that it is given.
  std::uint32_t kinds = 0;
  std::atomic<bool> subscribed{true};
  /// One for each list that names it, and one until its object is destroyed.
  std::size_t references = 1;
  listener* next = nullptr;
  /// Once it has left: the thread that unsubscribed it is waiting for it, and will destroy it.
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

  /// From those in the chain that starts at `first` which take `kind`. Null when there is no memory.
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
