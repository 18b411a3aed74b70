// The storage for a recording's chunks: a file that grows, or memory.
//
// The store keeps no file descriptor open. Whenever the file must grow, the store opens it by name and checks
// that it is still the same file. So a host may close every descriptor, and the library never writes to a
// descriptor number that the host has reused.
#pragma once

#include <phasetrace/format/kinds.hpp>
#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/platform/system.hpp>
#include <phasetrace/support/console.hpp>
#include <phasetrace/support/pages.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Once it is open, any thread may add chunks, without a lock.
class chunk_store {
public:
  chunk_store() noexcept {} // NOLINT(modernize-use-equals-default): the list of mappings stays untouched
  chunk_store(const chunk_store&) = delete;
  chunk_store& operator=(const chunk_store&) = delete;

  PHASETRACE_DETAIL_COLD ~chunk_store() {
    for (std::size_t i = 0; i < mapping_count(); ++i)
      os::free_pages(mapped_[i].pages, mapped_[i].size);
    os::free_pages(front_.pages, front_.size);
    lock_.release();
  }

  /// Starts the recording at `path`, or in memory if that is empty. Returns 0 or an errno value.
  int open(const path_text& path, disk::file_header first, std::string_view process_fields) noexcept {
    const disk::chunk_header process = sealed_header(disk::chunk_type::process, 0, 0, process_fields);
    end_ = front_size_ = sizeof first + process.size;
    front_ = map_memory(front_size_);
    if (front_.data == nullptr)
      return ENOMEM;
    first.chunk_count = 1;
    first.check = first.expected_check();
    new (front_.data) disk::file_header{first};
    process_fields.copy((new (front_.data + sizeof first) disk::chunk_header{process})->payload(),
                        process_fields.size());
    return path.empty() ? 0 : move_to_file(path);
  }

  /// Empty for a recording in memory.
  std::string_view path() const noexcept { return path_; }
  disk::file_header& header() const noexcept { return *reinterpret_cast<disk::file_header*>(front_.data); }
  /// The errno value of the first failure to grow, or 0.
  int error() const noexcept { return error_.load(std::memory_order_relaxed); }

  void count_drop(drop_reason reason) const noexcept {
    disk::increment(header().drops[static_cast<std::size_t>(reason)]);
  }

  /// Call when a writer cannot allocate memory of its own, such as for an index. The recording then stops
  /// growing.
  void fail_without_memory() noexcept { fail(ENOMEM); }

  /// False after a permanent failure to grow, and for a short while after a temporary failure.
  bool worth_trying() const noexcept {
    const std::int64_t retry_at = retry_at_ns_.load(std::memory_order_relaxed);
    return retry_at == 0 || (retry_at != INT64_MAX && os::steady_ns() >= retry_at);
  }

  /// Adds an empty chunk and maps it, for the caller to fill in place. Returns null if there is no room.
  PHASETRACE_DETAIL_COLD disk::chunk_header* add_mapped(disk::chunk_type type, std::uint32_t lane,
                                                        std::uint32_t sequence, std::size_t size) noexcept {
    if (!worth_trying())
      return nullptr;
    const os::undisturbed host;
    if (mapping_count() == max_mappings) {
      fail(ENOMEM);
      return nullptr;
    }
    const disk::chunk_header empty =
        header_for(type, lane, size, disk::chunk_header::progress_of(sequence, 0));
    const os::mapping added = path_.empty() ? map_memory(size) : map_in_file(empty);
    if (added.data == nullptr && path_.empty())
      fail(ENOMEM);
    if (added.data == nullptr)
      return nullptr;
    auto* chunk = new (added.data) disk::chunk_header{empty};
    const std::size_t index = mapped_count_.fetch_add(1, std::memory_order_acq_rel);
    if (index < max_mappings) {
      mapped_[index].pages = added.pages;
      mapped_[index].size = added.size;
      mapped_[index].chunk.store(chunk, std::memory_order_release);
    }
    disk::increment(header().chunk_count);
    return chunk;
  }

  /// Appends a finished chunk with a plain write, and does not map it. Only for a recording in a file.
  /// Returns false if there is no room.
  PHASETRACE_DETAIL_COLD bool add_sealed(disk::chunk_type type, std::uint32_t lane, std::uint32_t sequence,
                                         std::string_view payload) noexcept {
    if (!worth_trying())
      return false;
    const os::undisturbed host;
    const disk::chunk_header sealed = sealed_header(type, lane, sequence, payload);
    os::file target;
    std::uint64_t offset = 0;
    if (!start_chunk(sealed, target, offset) ||
        !succeeded(target.write_at(offset + sizeof sealed, payload.data(), payload.size())))
      return false;
    disk::increment(header().chunk_count);
    return true;
  }

  /// Calls `visit(header, payload)` for each table chunk. Other threads may still be writing, so `header` is
  /// a copy, made with an acquire load of `progress`. The first `header.used()` bytes of the payload are
  /// therefore complete records, although their counters may still change.
  template <bool WithTimeline = false, class Visit>
  void for_each_table(Visit visit) const {
    for (std::size_t i = 0, count = mapping_count(); i < count; ++i)
      if (disk::chunk_header* chunk = mapped_[i].chunk.load(std::memory_order_acquire);
          chunk != nullptr && (WithTimeline || chunk->type == disk::chunk_type::table))
        visit(header_for(chunk->type, chunk->lane, chunk->size, disk::load(chunk->progress)),
              chunk->payload());
  }

  /// Copies the recording's current contents through calls of `put(offset, words, size)`. Bytes that no call
  /// covers are zeros. The timeline is complete only for a recording in memory, because a file's full pages
  /// are not mapped.
  template <bool WithTimeline = false, class Put>
  void copy_chunks(Put put) const {
    constexpr std::uint64_t zero = 0;
    put(0, front_.data, front_size_);
    put(offsetof(disk::file_header, chunk_count), &zero, sizeof zero);
    std::size_t offset = front_size_;
    for_each_table<WithTimeline>([&](const disk::chunk_header& chunk, const char* payload) {
      put(offset, &chunk, sizeof chunk);
      put(offset + chunk.size - sizeof zero, &zero, sizeof zero);
      put(offset + sizeof chunk, payload, chunk.used());
      offset += chunk.size;
    });
  }

  /// Writes the recording, without its timeline, to a new file. Returns 0 or an errno value.
  PHASETRACE_DETAIL_COLD int save_totals(const path_text& path) const noexcept {
    const os::file target = os::file::create(path, owner_only);
    int error = target.error();
    copy_chunks([&](std::size_t offset, const void* words, std::size_t size) {
      error = error != 0 ? error : target.write_at(offset, words, size);
    });
    if (error != 0 && target.error() == 0)
      os::remove_file(path);
    return error;
  }

private:
  /// A quarter of what Linux allows a process by default: the host needs the rest.
  static constexpr std::size_t max_mappings = 16384;
  /// Only the owner may read a recording, because it holds a command line and the names of the user's
  /// symbols.
  static constexpr unsigned owner_only = 0600;
  static constexpr std::int64_t retry_interval_ns = 100'000'000;

  struct mapped_chunk {
    void* pages;
    std::size_t size;
    /// Null until the element is filled in. The release store in `add_mapped` pairs with the acquire load in
    /// `for_each_table`, and publishes the chunk's header.
    std::atomic<disk::chunk_header*> chunk;
  };

  static disk::chunk_header header_for(disk::chunk_type type, std::uint32_t lane, std::size_t size,
                                       std::uint64_t progress) noexcept {
    disk::chunk_header made{
        disk::chunk_header::expected_mark, type, lane, static_cast<std::uint32_t>(size), 0, 0, progress};
    made.check = made.expected_check();
    return made;
  }

  static disk::chunk_header sealed_header(disk::chunk_type type, std::uint32_t lane, std::uint32_t sequence,
                                          std::string_view payload) noexcept {
    const std::size_t size = disk::round_up(sizeof(disk::chunk_header) + payload.size(), disk::alignment);
    disk::chunk_header made =
        header_for(type, lane, size, disk::chunk_header::progress_of(sequence, payload.size()));
    made.payload_check = disk::checksum(payload.data(), payload.size());
    return made;
  }

  std::size_t mapping_count() const noexcept {
    const std::size_t count = mapped_count_.load(std::memory_order_acquire);
    return count < max_mappings ? count : max_mappings;
  }

  /// Writes a temporary file and renames it, so that no reader ever finds a recording without its header.
  PHASETRACE_DETAIL_COLD int move_to_file(const path_text& path) noexcept {
    path_.assign({path, ".new"});
    if (path_.is_cut())
      return ENAMETOOLONG;
    os::file created = os::file::create(path_, owner_only);
    if (created.error() != 0)
      return created.error();
    identity_ = created.facts().identity;
    lock_ = created.lock_for_life();
    header().flags |= lock_.holder != nullptr ? disk::file_header::has_lock : 0;
    header().check = header().expected_check();
    int failed = created.write_at(0, front_.data, front_size_);
    created.close_now();

    // Map the file through a second descriptor. A mapping keeps its descriptor's lock alive, and a forked
    // child inherits this mapping, but must not keep the lock.
    if (failed == 0 && (failed = (created = os::file::reopen(path_, identity_)).error()) == 0) {
      os::free_pages(front_.pages, front_.size);
      front_ = created.map(0, front_size_);
      failed = front_.data != nullptr ? os::rename_to_new(path_, path) : errno;
    }
    if (failed != 0)
      os::remove_file(path_);
    path_ = path;
    return failed;
  }

  bool start_chunk(const disk::chunk_header& chunk, os::file& target, std::uint64_t& offset) noexcept {
    if (!succeeded((target = os::file::reopen(path_, identity_)).error()))
      return false;
    // Relaxed: `fetch_add` alone gives each thread its own range of the file. A kill before the write below
    // leaves zeros in this range, perhaps ahead of other threads' chunks. Readers skip such a gap.
    offset = end_.fetch_add(chunk.size, std::memory_order_relaxed);
    return succeeded(target.write_at(offset, &chunk, sizeof chunk));
  }

  os::mapping map_in_file(const disk::chunk_header& chunk) noexcept {
    os::file target;
    std::uint64_t offset = 0;
    if (!start_chunk(chunk, target, offset) ||
        !succeeded(target.reserve(offset + sizeof chunk, chunk.size - sizeof chunk)))
      return {};
    const os::mapping added = target.map(offset, chunk.size);
    if (added.data == nullptr)
      fail(errno);
    return added;
  }

  static os::mapping map_memory(std::size_t size) noexcept {
    void* pages = os::allocate_pages(size);
    return {pages, size, static_cast<char*>(pages)};
  }

  bool succeeded(int outcome) noexcept {
    if (outcome != 0)
      fail(outcome);
    return outcome == 0;
  }

  /// A shortage of file descriptors may be temporary, so the store tries again later. Any other failure is
  /// permanent. On a full disk, that leaves whatever space is freed to the compiler.
  PHASETRACE_DETAIL_COLD void fail(int cause) noexcept {
    const bool may_pass = cause == EMFILE || cause == ENFILE;
    retry_at_ns_.store(may_pass ? os::steady_ns() + retry_interval_ns : INT64_MAX, std::memory_order_relaxed);
    int none = 0;
    if (error_.compare_exchange_strong(none, cause, std::memory_order_relaxed))
      warn({"cannot extend the recording", path_.empty() ? "" : " ", path_, ": ", os::describe_error(cause),
            "; it keeps what it has, and counts what is lost"});
  }

  path_text path_;
  os::file_identity identity_;
  /// The header and the process chunk.
  os::mapping front_;
  std::size_t front_size_ = 0;
  os::life_lock lock_;
  std::atomic<std::uint64_t> end_{0};
  /// When to try again after a failure: 0 if nothing has failed, and INT64_MAX for never. This and `error_`
  /// are relaxed because they guard no data. A race costs one more attempt to grow.
  std::atomic<std::int64_t> retry_at_ns_{0};
  std::atomic<int> error_{0};
  /// Hands out the indexes of `mapped_`. An element may be counted before it is filled in, so readers rely on
  /// the element's `chunk` and not on this count.
  std::atomic<std::size_t> mapped_count_{0};
  /// Starts as zeros without being written, because the store is created in zeroed pages.
  mapped_chunk mapped_[max_mappings];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
