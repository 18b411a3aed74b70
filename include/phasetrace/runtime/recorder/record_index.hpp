// The index through which a lane finds its records again.
#pragma once

#include <phasetrace/runtime/recorder/hash_table.hpp>
#include <phasetrace/support/hash.hpp>

#include <cstddef>
#include <cstdint>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

struct record_key {
  std::uint64_t wide;
  std::uint32_t narrow;

  std::uint32_t hash() const noexcept { return static_cast<std::uint32_t>(hash_pair(wide, narrow)); }
};

/// A pointer to a record in a table, and the record's number. `record` is null if there is no such record.
template <class Record>
struct record_reference {
  Record* record = nullptr;
  std::uint32_t number = 0;
};

template <class Record>
class record_index {
public:
  std::size_t size() const noexcept { return table_.size(); }

  /// Use this overload when the key is only a hash: `confirm(record)` says whether a candidate really
  /// matches.
  template <class Confirm>
  PHASETRACE_DETAIL_HOT record_reference<Record> find(record_key key, Confirm confirm) const noexcept {
    const entry* found = table_.find(key.hash(), [&](const entry& each) {
      return each.wide == key.wide && each.narrow == key.narrow && confirm(*each.record);
    });
    return found != nullptr ? record_reference<Record>{found->record, found->number}
                            : record_reference<Record>{};
  }

  PHASETRACE_DETAIL_HOT record_reference<Record> find(record_key key) const noexcept {
    return find(key, [](const Record&) { return true; });
  }

  /// Call before `insert`. False when there is no memory.
  bool make_room() noexcept { return table_.make_room(); }

  void insert(record_key key, record_reference<Record> added) noexcept {
    table_.insert({key.wide, key.narrow, added.number, added.record});
  }

private:
  struct entry {
    std::uint64_t wide;
    std::uint32_t narrow;
    std::uint32_t number;
    Record* record;

    std::uint32_t hash() const noexcept { return record_key{wide, narrow}.hash(); }
  };

  hash_table<entry> table_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
