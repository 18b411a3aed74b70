// Finding or adding the node of one lane's call tree in which a phase is counted.
//
// A compiler visits most pairs of pass and function only once, so inserting every node in a hash index would
// be wasted work. Instead, the nodes of each subject form a linked list. They are indexed only when a lookup
// for that subject is needed.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The key that identifies a node. `name` and `subject` are text numbers.
struct node_location {
  std::uint32_t parent, name, subject, flags;

  static node_location of(const disk::node_record& node) noexcept {
    return {node.parent, node.name, node.subject, node.header.flags};
  }
  record_key key() const noexcept { return {std::uint64_t{name} << 32U | parent, subject << 4U | flags}; }
  PHASETRACE_DETAIL_HOT bool is_that_of(const disk::node_record* node) const noexcept {
    return node != nullptr && node->subject == subject && node->parent == parent && node->name == name &&
           node->header.flags == flags;
  }
};

/// Used by one thread at a time.
class tree_writer {
public:
  using node_reference = record_reference<disk::node_record>;

  tree_writer(const recording& target, table_writer& tables) noexcept : recording_{target}, tables_{tables} {}

  /// Appends a node without indexing it. `wanted` must have a real subject, and the caller must know that it
  /// has no node yet. Returns null if there is no room.
  ///
  /// The node's `link` points back to the subject's previous node:
  ///
  ///     link = (distance in 8-byte words) << 16 | (difference between the node numbers)
  ///
  /// If either part needs more than 16 bits, the earlier nodes are indexed instead, and `link` is 0.
  PHASETRACE_DETAIL_HOT node_reference add_new(const node_location& wanted) noexcept {
    if (!tables_.make_room(sizeof(disk::node_record), need::detail))
      return {};
    text_entry& subject = tables_.text(wanted.subject);
    std::uint32_t link = 0;
    if (subject.latest_node != nullptr) {
      const std::uintptr_t words = (reinterpret_cast<std::uintptr_t>(tables_.next_place()) -
                                    reinterpret_cast<std::uintptr_t>(subject.latest_node)) /
                                   8;
      const std::uint32_t numbers = tables_.next_number<disk::node_record>() - subject.latest_node_number;
      if (PHASETRACE_DETAIL_UNLIKELY((words | numbers) > longest_link))
        index_nodes_of(subject);
      else
        link = static_cast<std::uint32_t>(words) << 16U | numbers;
    }
    const node_reference added = tables_.append(start_of(wanted, link));
    set_latest(subject, added);
    return added;
  }

  /// Tries two likely nodes without a hash lookup: `guess`, and the subject's newest node. Returns null if
  /// neither matches, or if `wanted` has no real subject.
  PHASETRACE_DETAIL_HOT node_reference recent(const node_location& wanted,
                                              node_reference guess) const noexcept {
    if (wanted.subject < disk::first_text)
      return {};
    if (wanted.is_that_of(guess.record))
      return guess;
    const text_entry& subject = tables_.text(wanted.subject);
    return {wanted.is_that_of(subject.latest_node) ? subject.latest_node : nullptr,
            subject.latest_node_number};
  }

  /// Finds or adds the node for `wanted`. Past the size limits, it returns a node whose subject or name is
  /// `(other)`, and with no room at all it returns null. Pass `is_new` if the node is known not to exist.
  PHASETRACE_DETAIL_OUT_OF_LINE node_reference node_for(const node_location& wanted, bool is_new) noexcept {
    if (wanted.subject < disk::first_text || wanted.name == disk::other_text)
      return find_or_fall_back(wanted);
    const text_entry& subject = tables_.text(wanted.subject);
    node_reference found = is_new ? node_reference{} : look_for(wanted, subject);
    if (found.record == nullptr)
      found = add_new(wanted);
    return found.record != nullptr ? found : find_or_fall_back(wanted);
  }

  /// Finds or adds a chain of context nodes below `parent`, one for each phase of the adopted context whose
  /// innermost phase is `last`. Returns the number of the last node, whose subject is `subject`.
  PHASETRACE_DETAIL_OUT_OF_LINE std::uint32_t
  context_node_for(const raw_phase* last, std::uint32_t parent,
                   std::uint32_t subject = disk::no_text) noexcept {
    const raw_phase* path[limits::depth + 1];
    std::size_t length = 0;
    // Leave out the phases that began before the recording did, as their own thread's lane does.
    for (const raw_phase* each = last; each != nullptr && recording_.includes(*each); each = each->parent)
      path[length++] = each;
    std::uint8_t flags = disk::node_record::context | disk::node_record::context_start;
    for (std::uint32_t outer = parent;; flags = disk::node_record::context) {
      if (length == 0)
        return outer;
      const std::uint32_t name = tables_.text_number(from_raw(path[--length]->head.name), need::structure);
      if ((outer = find_or_add({outer, name, length == 0 ? subject : disk::no_text, flags}, need::structure)
                       .number) == 0)
        return parent;
    }
  }

  /// Null if there is no room.
  node_reference task_node_for(std::uint32_t parent) noexcept {
    return find_or_add(
        {parent, disk::no_text, disk::no_text,
         disk::node_record::context | disk::node_record::context_start | disk::node_record::task},
        need::overflow);
  }

private:
  static constexpr std::uint32_t no_flags = 0;
  static constexpr std::uint32_t longest_link = 0xFFFF;

  PHASETRACE_DETAIL_HOT static disk::node_start start_of(const node_location& wanted,
                                                         std::uint32_t link) noexcept {
    return {wanted.parent, wanted.name, wanted.subject, wanted.flags, link};
  }

  PHASETRACE_DETAIL_HOT static void set_latest(text_entry& subject, node_reference node) noexcept {
    // The pointer is null while the number changes, so the two never disagree. If a signal handler jumps out
    // here, the worst result is a duplicate node, which readers add up.
    subject.latest_node = nullptr;
    os::compiler_fence();
    subject.latest_node_number = node.number;
    os::compiler_fence();
    subject.latest_node = node.record;
  }

  /// Indexes the subject's nodes, newest first. It stops at the first node that is already indexed, because
  /// all older nodes are then indexed too.
  PHASETRACE_DETAIL_OUT_OF_LINE void index_nodes_of(const text_entry& subject) noexcept {
    for (node_reference each{subject.latest_node, subject.latest_node_number}; each.record != nullptr;) {
      const node_location place = node_location::of(*each.record);
      if (find(place).record != nullptr || !nodes_.make_room())
        return;
      nodes_.insert(place.key(), each);
      const std::uint32_t link = each.record->link;
      if (link == 0)
        return;
      each = {
          reinterpret_cast<disk::node_record*>(reinterpret_cast<std::uint64_t*>(each.record) - (link >> 16U)),
          each.number - (link & longest_link)};
    }
  }

  PHASETRACE_DETAIL_OUT_OF_LINE node_reference find(const node_location& wanted) const noexcept {
    return nodes_.find(wanted.key());
  }

  node_reference look_for(const node_location& wanted, const text_entry& subject) noexcept {
    node_reference found = recent(wanted, {});
    if (found.record == nullptr)
      found = find(wanted);
    if (found.record == nullptr) {
      index_nodes_of(subject);
      found = find(wanted);
    }
    return found;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE node_reference find_or_add(node_location wanted, need importance) noexcept {
    const node_reference found = find(wanted);
    return found.record != nullptr ? found
                                   : tables_.add(nodes_, wanted.key(), start_of(wanted, 0), importance);
  }

  /// For a key that has no subject, or that cannot have its own node because of the size limits.
  PHASETRACE_DETAIL_OUT_OF_LINE node_reference find_or_fall_back(node_location wanted) noexcept {
    const bool has_subject = wanted.subject != disk::no_text;
    node_reference node;
    if (wanted.name != disk::other_text)
      node = find_or_add(has_subject ? node_location{wanted.parent, wanted.name, disk::other_text, no_flags}
                                     : wanted,
                         need::structure);
    if (node.record != nullptr && !has_subject)
      return node;
    const drop_reason reason = node.record != nullptr ? drop_reason::subject_limit : drop_reason::path_limit;
    if (node.record == nullptr)
      node = find_or_add({wanted.parent, disk::other_text, disk::no_text, no_flags}, need::overflow);
    recording_.count_drop(node.record == nullptr && recording_.store.error() != 0 ? drop_reason::write_failed
                                                                                  : reason);
    return node;
  }

  const recording& recording_;
  table_writer& tables_;
  record_index<disk::node_record> nodes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
