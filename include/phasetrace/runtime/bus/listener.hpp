// A listener with its type erased, and the lists of them that dispatch reads.
#pragma once

#include <phasetrace/abi/link.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Room for every `listener_kind`, and for later ones without a new state version.
inline constexpr std::size_t listener_kind_count = 12;

using deliver_function = void (*)(void* object, const event& message) noexcept;

/// What a subscriber hands to the bus, which then owns `object`.
struct listener_spec {
  void* object = nullptr;
  void (*destroy)(void* object) noexcept = nullptr;
  /// By kind; null for what it does not take.
  deliver_function deliver[listener_kind_count] = {};
  /// The kinds that it asked for by name. A duration listener is also given ends of phases, but is not listed
  /// as a listener for them.
  std::uint32_t declared_kinds = 0;
  bool detect_exceptions = false;
  /// Whether `clear_listeners` removes it.
  bool is_callback = false;
  std::string_view prefix;
  std::string_view label;
};

/// The bus's copy of a spec; its text follows it in memory. All but `subscribed` is guarded by the bus's lock
/// or never changes.
struct listener {
  listener_spec spec;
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
  static listener* create(const listener_spec& given) noexcept {
    void* memory = std::malloc(sizeof(listener) + given.prefix.size() + given.label.size());
    if (memory == nullptr)
      return nullptr;
    auto* created = new (memory) listener{given};
    char* text = static_cast<char*>(memory) + sizeof(listener);
    created->spec.prefix = {text, given.prefix.copy(text, given.prefix.size())};
    text += given.prefix.size();
    created->spec.label = {text, given.label.copy(text, given.label.size())};
    for (std::size_t kind = 0; kind < listener_kind_count; ++kind)
      created->kinds |= given.deliver[kind] != nullptr ? 1U << kind : 0U;
    return created;
  }

  void release() noexcept {
    if (--references == 0)
      std::free(this);
  }

  void call(listener_kind kind, const event& message) const noexcept {
    spec.deliver[static_cast<std::size_t>(kind)](spec.object, message);
  }

  bool accepts(std::string_view name) const noexcept {
    return spec.prefix.empty() || (name.size() >= spec.prefix.size() &&
                                   std::string_view{name.data(), spec.prefix.size()} == spec.prefix);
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
    void* memory = std::malloc(sizeof(listener_list) + count * sizeof(void*));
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
    std::free(this);
  }
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
