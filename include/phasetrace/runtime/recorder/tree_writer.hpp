// Finding, or adding, the node of one lane's call tree in which a phase is counted.
#pragma once

#include <phasetrace/abi/receive.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/runtime/recorder/table_writer.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Used by one thread at a time.
class tree_writer {
public:
  using node_reference = record_reference<disk::node_record>;

  tree_writer(const recording& target, table_writer& tables) noexcept : recording_{target}, tables_{tables} {}

  /// Null if there is none yet.
  PHASETRACE_DETAIL_HOT node_reference known_node_for(const raw_phase& phase, std::uint32_t parent,
                                                      std::uint32_t subject) const noexcept {
    return nodes_.find(place_of(phase, parent, subject).key());
  }

  /// For a phase whose subject's number is not at hand. Null if there is none yet, or the subject is empty.
  PHASETRACE_DETAIL_HOT node_reference known_node_by_text(const raw_phase& phase, std::uint32_t parent,
                                                          std::uint64_t subject_hash) const noexcept {
    const std::uint32_t key = text_key_of(phase, parent, subject_hash);
    const node_by_text* found = nodes_by_text_.find(key, [&](const node_by_text& each) {
      return each.key == key && each.name_id == phase.name_id && each.parent == parent &&
             each.subject->holds(from_raw(phase.subject));
    });
    return found != nullptr ? node_reference{found->record, found->number} : node_reference{};
  }

  /// Null past the limits, and for an empty subject.
  PHASETRACE_DETAIL_OUT_OF_LINE node_reference add_node_by_text(const raw_phase& phase, std::uint32_t parent,
                                                                std::uint64_t subject_hash) noexcept {
    if (phase.subject.size == 0)
      return {};
    const table_writer::text_reference subject =
        tables_.find_or_add_text(from_raw(phase.subject), subject_hash, need::detail);
    if (subject.record == nullptr)
      return {};
    const node_reference added =
        add(nodes_by_text_, place_of(phase, parent, subject.number), from_raw(phase.head.name), need::detail);
    if (added.record != nullptr)
      nodes_by_text_.insert({text_key_of(phase, parent, subject_hash), phase.name_id, parent, added.number,
                             added.record, subject.record});
    return added;
  }

  /// Past the limits this is a node called `(other)` or with that subject, and with no room at all it is
  /// null.
  node_reference add_node_for(const raw_phase& phase, std::uint32_t parent, std::uint32_t subject) noexcept {
    return add_or_fall_back(place_of(phase, parent, subject), from_raw(phase.head.name));
  }

  /// Spells out, below `parent`, the path of the context that `phase` was adopted into. Returns its last
  /// node.
  PHASETRACE_DETAIL_OUT_OF_LINE std::uint32_t context_node_for(const raw_phase& phase,
                                                               std::uint32_t parent) noexcept {
    const raw_phase* path[limits::depth + 1];
    std::size_t length = 0;
    // Phases from before the recording are not in it, on their own thread either.
    for (const raw_phase* each = phase.parent; each != nullptr && recording_.includes(*each);
         each = each->parent)
      path[length++] = each;
    std::uint8_t flags = disk::node_record::context | disk::node_record::context_start;
    for (std::uint32_t last = parent;; flags = disk::node_record::context) {
      if (length == 0)
        return last;
      const raw_phase& step = *path[--length];
      const node_reference node =
          find_or_add({last, step.name_id, disk::no_text, flags}, from_raw(step.head.name), need::structure);
      if (node.record == nullptr)
        return parent;
      last = node.number;
    }
  }

private:
  static constexpr std::uint8_t no_flags = 0;
  /// No name on the bus has this id.
  static constexpr std::uint32_t other_name_id = 0;

  struct place {
    std::uint32_t parent, name_id, subject;
    std::uint8_t flags;

    record_key key() const noexcept {
      return {std::uint64_t{name_id} << 32U | parent, subject << 3U | flags};
    }
  };

  /// Finds a node in one step, where looking up its subject's number first would wait for memory twice.
  struct node_by_text {
    /// A hash of the name, the parent and the subject, plus one if it is sized.
    std::uint32_t key;
    std::uint32_t name_id, parent, number;
    disk::node_record* record;
    const disk::text_record* subject;

    std::uint32_t hash() const noexcept { return key; }
  };

  static std::uint32_t text_key_of(const raw_phase& phase, std::uint32_t parent,
                                   std::uint64_t subject_hash) noexcept {
    return static_cast<std::uint32_t>(subject_hash) + record_key{phase.name_id, parent}.hash() +
           (phase.subject_size >= 0 ? 1U : 0U);
  }

  static place place_of(const raw_phase& phase, std::uint32_t parent, std::uint32_t subject) noexcept {
    return {parent, phase.name_id, subject, phase.subject_size >= 0 ? disk::node_record::sized : no_flags};
  }

  /// The caller enters it in `index`.
  template <class Index>
  node_reference add(Index& index, const place& wanted, std::string_view name, need importance) noexcept {
    if (!tables_.has_budget_for(importance))
      return {};
    disk::node_record fresh{};
    fresh.header.flags = wanted.flags;
    fresh.parent = wanted.parent;
    fresh.name =
        wanted.name_id == other_name_id ? disk::other_text : tables_.text_number(name, need::overflow);
    fresh.subject = wanted.subject;
    return tables_.add_for(index, fresh, importance);
  }

  PHASETRACE_DETAIL_OUT_OF_LINE node_reference find_or_add(const place& wanted, std::string_view name,
                                                           need importance) noexcept {
    node_reference node = nodes_.find(wanted.key());
    if (node.record == nullptr && (node = add(nodes_, wanted, name, importance)).record != nullptr)
      nodes_.insert(wanted.key(), node);
    return node;
  }

  PHASETRACE_DETAIL_COLD node_reference add_or_fall_back(place wanted, std::string_view name) noexcept {
    node_reference node;
    if (wanted.subject != disk::other_text) {
      node = find_or_add(wanted, name, wanted.subject == disk::no_text ? need::structure : need::detail);
      if (node.record != nullptr)
        return node;
    }
    drop_reason reason = drop_reason::subject_limit;
    if (wanted.subject != disk::no_text)
      node = find_or_add({wanted.parent, wanted.name_id, disk::other_text, no_flags}, name, need::structure);
    if (node.record == nullptr) {
      reason = drop_reason::path_limit;
      node = find_or_add({wanted.parent, other_name_id, disk::no_text, no_flags}, other_name, need::overflow);
    }
    recording_.count_drop(node.record == nullptr && recording_.store.error() != 0 ? drop_reason::write_failed
                                                                                  : reason);
    return node;
  }

  const recording& recording_;
  table_writer& tables_;
  /// A node is in one of these. A subject that comes both inherited and given has a node in each.
  record_index<disk::node_record> nodes_;
  hash_table<node_by_text> nodes_by_text_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
