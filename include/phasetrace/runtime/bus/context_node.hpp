// A copy of an open phase that other threads can hold: what a `context` points to.
#pragma once

#include <phasetrace/abi/receive.hpp>

#include <atomic>
#include <cstddef>
#include <new>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Only `references` changes after construction. A copy of the phase's subject follows the node in memory.
struct context_node {
  raw_phase phase;
  raw_thread thread;
  context_node* parent;
  std::atomic<std::size_t> references;

  static context_node* from(phasetrace_abi_context* handle) noexcept {
    return reinterpret_cast<context_node*>(handle);
  }
};

/// Relaxed is enough, as in `std::shared_ptr`: the caller already holds a reference, so the node cannot be
/// freed meanwhile, and the increment publishes no data.
inline void retain(context_node* node) noexcept {
  if (node != nullptr)
    node->references.fetch_add(1, std::memory_order_relaxed);
}

inline void release(context_node* node) noexcept {
  // Each decrement releases that holder's reads, and the last decrement acquires them all. So every read of
  // the node happens-before the free.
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
