// A copy of an open phase that other threads can hold: what a `context` points to.
#pragma once

#include <phasetrace/listeners/callbacks/phase_messages.hpp>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Immutable but for its count. The copy of its subject follows it in memory.
struct context_node {
  open_phase phase;
  thread_info thread;
  context_node* parent;
  std::atomic<std::size_t> references;
};

inline void retain(context_node* node) noexcept {
  if (node != nullptr)
    node->references.fetch_add(1, std::memory_order_relaxed);
}

inline void release(context_node* node) noexcept {
  // Acquire and release order every holder's reads before the free.
  while (node != nullptr && node->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    context_node* parent = node->parent;
    std::free(node);
    node = parent;
  }
}

/// Returns a node with one reference, or null when there is no memory.
inline context_node* copy_for_context(const open_phase& original, context_node* parent) noexcept {
  void* memory = std::malloc(sizeof(context_node) + original.subject.size());
  if (memory == nullptr)
    return nullptr;
  retain(parent);
  auto* node = new (memory) context_node{original, *original.thread, parent, {1}};
  char* text = static_cast<char*>(memory) + sizeof(context_node);
  node->phase.subject = {text, original.subject.copy(text, original.subject.size())};
  node->phase.attributes = {};
  node->phase.thread = &node->thread;
  node->phase.parent = parent != nullptr ? &parent->phase : nullptr;
  return node;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
