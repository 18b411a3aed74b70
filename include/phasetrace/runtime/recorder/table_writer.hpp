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

/// What is given up first when the tables reach their limit. The values are quarters of that limit.
enum class need : std::uint8_t { detail = 4, structure = 5, overflow = 6 };

/// Used by one thread at a time.
class table_writer {
public:
  using text_reference = record_reference<disk::text_record>;

  table_writer(recording& target, std::uint32_t lane, table_budget& budget) noexcept
      : recording_{target}, budget_{budget}, lane_{lane} {}

  /// Counters about the thread. They are kept in memory until the first record is added.
  disk::thread_record& thread() noexcept { return *thread_; }

  bool has_budget_for(need importance) const noexcept {
    return budget_.taken.load(std::memory_order_relaxed) / static_cast<unsigned>(importance) <=
           budget_.limit / 4;
  }

  /// Adds `record` and enters it in `index`. Null if there is no room.
  template <class Record>
  record_reference<Record> add(record_index<Record>& index, record_key key, const Record& record,
                               need importance, std::string_view tail = {}) noexcept {
    const record_reference<Record> added = add_for(index, record, importance, tail);
    if (added.record != nullptr)
      index.insert(key, added);
    return added;
  }

  /// Adds `record`, having made room in `index` for the caller to enter it. Null if there is no room.
  template <class Index, class Record>
  record_reference<Record> add_for(Index& index, const Record& record, need importance,
                                   std::string_view tail = {}) noexcept {
    if (!has_budget_for(importance))
      return {};
    if (!index.make_room()) {
      recording_.store.fail_without_memory();
      return {};
    }
    Record* added = thread_ != &unwritten_thread_ || start() ? append(record, tail) : nullptr;
    constexpr std::uint32_t before_first = Record::type == disk::record_type::text ? disk::first_text - 1 : 0;
    return {added, added != nullptr ? before_first + counts_.of(Record::type) : 0};
  }

  /// After a signal handler has jumped out of `add`. A record that no index knows is harmless: another is
  /// added in its place, and readers add them up. But it has taken a number.
  void repair() noexcept {
    counts_ = counts_before_chunk_;
    used_ = chunk_ != nullptr ? chunk_->used() : 0;
    for (std::size_t at = 0; at < used_;) {
      const auto header = load_bytes<disk::record_header>(chunk_->payload() + at);
      ++counts_.of(header.type);
      at += std::size_t{header.words} * 8;
    }
  }

  /// The number of a text, which is added if it is new. `other_text` if there is no room for it.
  PHASETRACE_DETAIL_OUT_OF_LINE std::uint32_t text_number(std::string_view text, need importance) noexcept {
    return text.empty() ? disk::no_text : number_of(find_or_add_text(text, hash_bytes(text), importance));
  }

  /// `other_text` if the text has not been added.
  std::uint32_t known_text_number(std::string_view text) const noexcept {
    return text.empty() ? disk::no_text : number_of(find_text(text, hash_bytes(text)));
  }

  /// For a text that is not empty, and its `hash_bytes`. Null if there is no room for it.
  text_reference find_or_add_text(std::string_view text, std::uint64_t hash, need importance) noexcept {
    const text_reference found = find_text(text, hash);
    return found.record != nullptr ? found : add_text(text, key_of(text, hash), importance);
  }

private:
  // Small at first, so that a short process leaves a small file.
  static constexpr std::size_t first_chunk_size = 4096;
  static constexpr std::size_t largest_chunk_size = std::size_t{256} * 1024;

  struct record_counts {
    std::uint32_t by_type[static_cast<std::size_t>(disk::record_type::source) + 1];

    std::uint32_t& of(disk::record_type type) noexcept { return by_type[static_cast<std::size_t>(type)]; }
  };

  static record_key key_of(std::string_view text, std::uint64_t hash) noexcept {
    return {hash, static_cast<std::uint32_t>(text.size())};
  }

  static std::uint32_t number_of(text_reference text) noexcept {
    return text.record != nullptr ? text.number : disk::other_text;
  }

  text_reference find_text(std::string_view text, std::uint64_t hash) const noexcept {
    return texts_.find(key_of(text, hash),
                       [text](const disk::text_record& held) { return held.holds(text); });
  }

  PHASETRACE_DETAIL_COLD text_reference add_text(std::string_view text, record_key key,
                                                 need importance) noexcept {
    return add(texts_, key, disk::text_record{{}, key.narrow}, importance, text);
  }

  PHASETRACE_DETAIL_COLD bool start() noexcept {
    const os::signals_held whole_step;
    if (disk::thread_record* written = append(unwritten_thread_, {}))
      thread_ = written;
    return thread_ != &unwritten_thread_;
  }

  template <class Record>
  Record* append(const Record& record, std::string_view tail) noexcept {
    const std::size_t size = disk::round_up(sizeof record + tail.size(), 8);
    if ((chunk_ == nullptr || sizeof *chunk_ + used_ + size > chunk_size_) && !add_chunk(size))
      return nullptr;
    char* place = chunk_->payload() + used_;
    auto* written = new (place) Record{record};
    tail.copy(place + sizeof record, tail.size());
    written->header.type = Record::type;
    written->header.words = static_cast<std::uint16_t>(size / 8);
    written->header.check = disk::record_check(place, Record::fixed_size + tail.size());
    used_ += size;
    disk::store(chunk_->progress, disk::chunk_header::progress_of(chunk_count_ - 1, used_));
    ++counts_.of(Record::type);
    os::compiler_fence();
    return written;
  }

  PHASETRACE_DETAIL_COLD bool add_chunk(std::size_t first_record_size) noexcept {
    const std::size_t usual =
        chunk_ == nullptr ? first_chunk_size : smaller(2 * chunk_size_, largest_chunk_size);
    const std::size_t size =
        larger(usual, disk::round_up(sizeof *chunk_ + first_record_size, disk::alignment));
    if (!recording_.store.worth_trying())
      return false;
    const os::signals_held whole_step;
    disk::chunk_header* added =
        recording_.store.add_mapped(disk::chunk_type::table, lane_, chunk_count_, size);
    if (added == nullptr)
      return false;
    budget_.taken.fetch_add(used_, std::memory_order_relaxed);
    chunk_ = added;
    chunk_size_ = size;
    used_ = 0;
    ++chunk_count_;
    counts_before_chunk_ = counts_;
    return true;
  }

  recording& recording_;
  table_budget& budget_;
  const std::uint32_t lane_;
  disk::thread_record unwritten_thread_{};
  disk::thread_record* thread_ = &unwritten_thread_;
  disk::chunk_header* chunk_ = nullptr;
  std::size_t chunk_size_ = 0;
  std::size_t used_ = 0;
  std::uint32_t chunk_count_ = 0;
  record_counts counts_{}, counts_before_chunk_{};
  record_index<disk::text_record> texts_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
