// Appending records to one lane's tables, within the limit on their size.
#pragma once

#include <phasetrace/format/layout.hpp>
#include <phasetrace/runtime/recorder/record_index.hpp>
#include <phasetrace/runtime/recorder/recording.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// How important a record is. Near the tables' size limit, the least important records are refused first.
/// Each value is a threshold in quarters of the limit: `detail` is refused past 100%, `structure` past 125%,
/// and `overflow` past 150%.
enum class need : std::uint8_t { detail = 4, structure = 5, overflow = 6 };

/// What a lane keeps in memory for each of its texts.
struct text_entry {
  std::uint32_t key;
  /// The newest node that has this text as its subject, and that node's number.
  std::uint32_t latest_node_number;
  disk::node_record* latest_node;
  const disk::text_record* record;

  std::uint32_t hash() const noexcept { return key; }
};

/// Used by one thread at a time.
class table_writer {
public:
  table_writer(recording& target, std::uint32_t lane, table_budget& budget,
               std::uint8_t thread_flags = 0) noexcept
      : recording_{target}, budget_{budget}, lane_{lane} {
    unwritten_thread_.header.flags = thread_flags;
  }

  /// The thread's record. It stays in memory until the lane's first chunk is added.
  disk::thread_record& thread() noexcept { return *thread_; }

  bool has_budget_for(need importance) const noexcept {
    return budget_.taken.load(std::memory_order_relaxed) / static_cast<unsigned>(importance) <=
           budget_.limit / 4;
  }

  /// Call before `append`. False if the record would be past the limit, or the file cannot grow.
  PHASETRACE_DETAIL_HOT bool make_room(std::size_t size, need importance) noexcept {
    return !PHASETRACE_DETAIL_UNLIKELY(!has_budget_for(importance)) &&
           (!PHASETRACE_DETAIL_UNLIKELY(size > static_cast<std::size_t>(end_ - next_)) || add_chunk(size));
  }

  const char* next_place() const noexcept { return next_; }

  template <class Record>
  std::uint32_t next_number() noexcept {
    return counts_.of(Record::type) + (Record::type == disk::record_type::text ? disk::first_text : 1);
  }

  /// Call `make_room` first. `tail` is copied after the record, and the checksum covers it. `room` more bytes
  /// are left as zeros after the tail.
  template <class Record>
  record_reference<Record> append(Record record, std::string_view tail = {}, std::size_t room = 0) noexcept {
    const std::size_t size = disk::round_up(sizeof record + tail.size() + room, 8);
    record.header.type = Record::type;
    record.header.words = static_cast<std::uint16_t>(size / 8);
    std::memcpy(next_, &record, sizeof record);
    tail.copy(next_ + sizeof record, tail.size());
    reinterpret_cast<Record*>(next_)->header.check =
        disk::record_check(next_, Record::fixed_size + tail.size());
    return publish<Record>(size);
  }

  /// Writes only the node's fixed part. Its counters start at 0, because a new chunk is filled with zeros.
  PHASETRACE_DETAIL_HOT record_reference<disk::node_record> append(disk::node_start node) noexcept {
    node.write(next_);
    return publish<disk::node_record>(disk::node_size(node.flags));
  }

  /// Adds `record` and enters it in `index`. Null if there is no room.
  template <class Record, class Content = Record>
  record_reference<Record> add(record_index<Record>& index, record_key key, const Content& record,
                               need importance) noexcept {
    if (!make_room_in(index, sizeof(Record), importance))
      return {};
    const record_reference<Record> added = append(record);
    index.insert(key, added);
    return added;
  }

  /// Restores the writer's invariants after a signal handler left `add` by `longjmp`. A record may have been
  /// published without being indexed. That is harmless, because a duplicate is added later and readers add
  /// the two up. But the record has used a number, so the records are counted again.
  void repair() noexcept {
    counts_ = counts_before_chunk_;
    const std::size_t used = chunk_ != nullptr ? chunk_->used() : 0;
    for (next_ = chunk_ != nullptr ? chunk_->payload() : nullptr; used != 0 && this->used() < used;) {
      const auto header = load_bytes<disk::record_header>(next_);
      if (++counts_.of(header.type) > texts_.size() && header.type == disk::record_type::text)
        texts_.insert({0, 0, nullptr, reinterpret_cast<const disk::text_record*>(next_)});
      next_ += std::size_t{header.words} * 8;
    }
    if (next_ != nullptr)
      std::memset(next_, 0, smaller(static_cast<std::size_t>(end_ - next_), 2 * limits::subject_size));
  }

  /// The number of a text, which is added if it is new. `other_text` if there is no room for it.
  PHASETRACE_DETAIL_OUT_OF_LINE std::uint32_t text_number(std::string_view text, need importance) noexcept {
    if (text.empty())
      return disk::no_text;
    const auto key = static_cast<std::uint32_t>(quick_hash(text));
    const std::uint32_t known = find_text(text, key);
    return PHASETRACE_DETAIL_UNLIKELY(known == disk::other_text) ? add_text(text, key, importance) : known;
  }

  /// `other_text` if the text has not been added.
  std::uint32_t known_text_number(std::string_view text) const noexcept {
    return text.empty() ? disk::no_text : find_text(text, static_cast<std::uint32_t>(hash_bytes(text)));
  }

  /// `number` must be at least `first_text`. The result is valid until the next text is added.
  text_entry& text(std::uint32_t number) const noexcept { return texts_.begin()[number - disk::first_text]; }

  std::string_view text_of(std::uint32_t number) const noexcept {
    if (number < disk::first_text)
      return number == disk::other_text ? other_name : std::string_view{};
    return {reinterpret_cast<const char*>(text(number).record + 1), text(number).record->size};
  }

private:
  // Chunks are small at first, so that a short process leaves a small file. Later chunks are large, because
  // the kernel then allocates their pages in batches, at half the cost.
  static constexpr std::size_t first_chunk_size = 4096;
  static constexpr std::size_t doubled_chunk_size = std::size_t{256} * 1024;
  static constexpr std::size_t largest_chunk_size = 8 * doubled_chunk_size;

  struct record_counts {
    std::uint32_t by_type[static_cast<std::size_t>(disk::record_type::task) + 1];

    std::uint32_t& of(disk::record_type type) noexcept { return by_type[static_cast<std::size_t>(type)]; }
  };

  std::size_t used() const noexcept { return static_cast<std::size_t>(next_ - chunk_->payload()); }

  template <class Record>
  PHASETRACE_DETAIL_HOT record_reference<Record> publish(std::size_t size) noexcept {
    const record_reference<Record> added{reinterpret_cast<Record*>(next_), next_number<Record>()};
    next_ += size;
    // A release store: a reader that sees the new length also sees the record. A kill before this store
    // leaves the record past the length, where no reader looks.
    disk::store(chunk_->progress, chunk_->progress + size);
    ++counts_.of(Record::type);
    os::compiler_fence();
    return added;
  }

  template <class Index>
  bool make_room_in(Index& index, std::size_t size, need importance) noexcept {
    if (!make_room(size, importance))
      return false;
    const bool has_memory = index.make_room();
    if (!has_memory)
      recording_.store.fail_without_memory();
    return has_memory;
  }

  PHASETRACE_DETAIL_HOT std::uint32_t find_text(std::string_view text, std::uint32_t key) const noexcept {
    const text_entry* found = texts_.find(key, [=](const text_entry& each) PHASETRACE_DETAIL_HOT {
      os::prefetch(each.latest_node);
      return each.record->holds(text);
    });
    return found != nullptr ? static_cast<std::uint32_t>(found - texts_.begin()) + disk::first_text
                            : disk::other_text;
  }

  PHASETRACE_DETAIL_OUT_OF_LINE std::uint32_t add_text(std::string_view text, std::uint32_t key,
                                                       need importance) noexcept {
    const disk::text_record fresh{{}, static_cast<std::uint32_t>(text.size())};
    if (!make_room_in(texts_, disk::round_up(sizeof fresh + text.size(), 8), importance))
      return disk::other_text;
    const record_reference<disk::text_record> added = append(fresh, text);
    texts_.insert({key, 0, nullptr, added.record});
    return added.number;
  }

  /// The budget is charged a chunk at a time, so a chunk must be a small part of it.
  std::size_t next_chunk_size() const noexcept {
    const std::uint64_t last = chunk_->size, wanted = last < doubled_chunk_size ? 2 * last : last + last / 4;
    const std::uint64_t most = smaller<std::uint64_t>(budget_.limit / 8, largest_chunk_size);
    return disk::round_up(smaller(wanted, most + 1), first_chunk_size);
  }

  /// The first chunk starts with the thread's record.
  PHASETRACE_DETAIL_COLD bool add_chunk(std::size_t record_size) noexcept {
    const bool is_first = chunk_ == nullptr;
    const std::size_t size =
        larger(is_first ? first_chunk_size : next_chunk_size(),
               disk::round_up(sizeof *chunk_ + sizeof *thread_ + record_size, disk::alignment));
    if (!recording_.store.worth_trying())
      return false;
    const os::signals_held whole_step;
    disk::chunk_header* added =
        recording_.store.add_mapped(disk::chunk_type::table, lane_, chunk_count_, size);
    if (added == nullptr)
      return false;
    budget_.taken.fetch_add(is_first ? 0 : used(), std::memory_order_relaxed);
    chunk_ = added;
    next_ = added->payload();
    end_ = next_ + size - sizeof *added;
    ++chunk_count_;
    counts_before_chunk_ = counts_;
    if (is_first)
      thread_ = append(unwritten_thread_).record;
    return true;
  }

  recording& recording_;
  table_budget& budget_;
  const std::uint32_t lane_;
  disk::thread_record unwritten_thread_{};
  disk::thread_record* thread_ = &unwritten_thread_;
  disk::chunk_header* chunk_ = nullptr;
  char *next_ = nullptr, *end_ = nullptr;
  std::uint32_t chunk_count_ = 0;
  record_counts counts_{}, counts_before_chunk_{};
  /// In order of text number.
  hash_table<text_entry> texts_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
