// A copy of an open phase that other threads can hold: what a `context` points to.
#pragma once

#include <phasetrace/abi/receive.hpp>

#include <atomic>
#include <cstddef>
#include <new>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Immutable but for its count. The copy of its subject follows it in memory.
struct context_node {
  raw_phase phase;
  raw_thread thread;
  context_node* parent;
  std::atomic<std::size_t> references;

  static context_node* from(phasetrace_abi_context* handle) noexcept {
    return reinterpret_cast<context_node*>(handle);
  }
};

inline void retain(context_node* node) noexcept {
  if (node != nullptr)
    node->references.fetch_add(1, std::memory_order_relaxed);
}

inline void release(context_node* node) noexcept {
  // Acquire and release order every holder's reads before the free.
  while (node != nullptr && node->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    context_node* parent = node->parent;
    os::deallocate(node);
    node = parent;
  }
}

/// Returns a node with one reference, or null when there is no memory.
inline context_node* copy_for_context(const raw_phase& original, context_node* parent) noexcept {
  void* memory = os::allocate(sizeof(context_node) + original.subject.size);
  if (memory == nullptr)
    return nullptr;
  retain(parent);
  auto* node = new (memory) context_node{original, *original.head.thread, parent, {1}};
  char* text = static_cast<char*>(memory) + sizeof(context_node);
  node->phase.subject = {text, from_raw(original.subject).copy(text, original.subject.size)};
  node->phase.head.attributes = {};
  node->phase.head.thread = &node->thread;
  node->phase.parent = parent != nullptr ? &parent->phase : nullptr;
  return node;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
