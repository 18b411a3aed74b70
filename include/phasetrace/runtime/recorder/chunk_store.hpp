// Where a recording's chunks go: a file that grows, or memory.
//
// It holds no descriptor. It opens the file by name whenever it must grow, and checks that it is still the
// same file. So a host may close every descriptor, and nothing is ever written to one that is not ours.
#pragma once

#include <phasetrace/format/layout.hpp>
#include <phasetrace/platform/posix/clock.hpp>
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/file.hpp>
#include <phasetrace/platform/posix/memory.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Once it is open, any thread may add chunks, without a lock.
class chunk_store {
public:
  chunk_store() noexcept {} // NOLINT(modernize-use-equals-default): the list of mappings stays untouched
  chunk_store(const chunk_store&) = delete;
  chunk_store& operator=(const chunk_store&) = delete;

  ~chunk_store() {
    for (std::size_t i = 0; i < mapping_count(); ++i)
      os::free_pages(mapped_[i].pages, mapped_[i].size);
    os::free_pages(front_.pages, front_.size);
    os::free_pages(lock_.pages, lock_.size);
  }

  /// Starts the recording at `path`, or in memory if that is empty. Returns 0 or an errno value.
  int open(const std::string& path, disk::file_header first, std::string_view process_fields) {
    std::string front(sizeof first, '\0');
    const disk::chunk_header process = sealed_header(disk::chunk_type::process, 0, 0, process_fields);
    front.append(reinterpret_cast<const char*>(&process), sizeof process).append(process_fields);
    front.resize(sizeof first + process.size);
    end_ = front.size();
    front_size_ = front.size();
    first.chunk_count = 1;
    if (!path.empty())
      return create_file(path, first, front);
    front_ = map_memory(front.size());
    if (front_.data == nullptr)
      return ENOMEM;
    seal(first, front).copy(front_.data, front.size());
    return 0;
  }

  const std::string& path() const noexcept { return path_; }
  disk::file_header& header() const noexcept { return *reinterpret_cast<disk::file_header*>(front_.data); }
  /// Why the recording once could not grow, or 0.
  int error() const noexcept { return error_.load(std::memory_order_relaxed); }

  /// For a writer that could not get memory of its own, such as for an index.
  void fail_for_want_of_memory() noexcept { fail(ENOMEM); }

  /// An empty chunk to be filled in place. Null if there is no room.
  disk::chunk_header* add_mapped(disk::chunk_type type, std::uint32_t lane, std::uint32_t sequence,
                                 std::size_t size) noexcept {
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

  /// Appends a chunk that will not change. Only for a file. False if there is no room.
  bool add_sealed(disk::chunk_type type, std::uint32_t lane, std::uint32_t sequence,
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

  /// The recording as it is now, less its timeline. Other threads may be writing it.
  std::string copy_totals() const {
    std::string image;
    append_words(image, front_.data, front_size_);
    std::memset(image.data() + offsetof(disk::file_header, chunk_count), 0, sizeof(std::uint64_t));
    for (std::size_t i = 0, count = mapping_count(); i < count; ++i) {
      disk::chunk_header* chunk = mapped_[i].chunk.load(std::memory_order_acquire);
      if (chunk == nullptr || chunk->type != disk::chunk_type::table)
        continue;
      const disk::chunk_header now =
          header_for(chunk->type, chunk->lane, chunk->size, disk::load(chunk->progress));
      const std::size_t start = image.size();
      image.append(reinterpret_cast<const char*>(&now), sizeof now);
      append_words(image, chunk->payload(), now.used());
      image.resize(start + now.size);
    }
    return image;
  }

private:
  /// A quarter of what Linux allows a process by default: the host needs the rest.
  static constexpr std::size_t max_mappings = 16384;
  static constexpr std::int64_t retry_interval_ns = 100'000'000;

  struct mapped_chunk {
    void* pages;
    std::size_t size;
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

  static const std::string& seal(disk::file_header& first, std::string& front) noexcept {
    first.check = first.expected_check();
    std::memcpy(front.data(), &first, sizeof first);
    return front;
  }

  static void append_words(std::string& image, const char* words, std::size_t size) {
    const std::size_t start = image.size();
    image.resize(start + size);
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
      const std::uint64_t word = disk::load(*reinterpret_cast<const std::uint64_t*>(words + at));
      std::memcpy(image.data() + start + at, &word, sizeof word);
    }
  }

  std::size_t mapping_count() const noexcept {
    const std::size_t count = mapped_count_.load(std::memory_order_acquire);
    return count < max_mappings ? count : max_mappings;
  }

  /// Writes it under another name first, so that no reader ever finds a recording without its header.
  int create_file(const std::string& path, disk::file_header first, std::string& front) {
    const std::string draft = path + ".new";
    // Only the owner may read it: it holds a command line and the names of the user's symbols.
    os::file created = os::file::create(draft, 0600);
    if (created.error() != 0)
      return created.error();
    identity_ = created.facts().identity;
    lock_ = created.lock_for_life();
    first.flags |= lock_.data != nullptr ? disk::file_header::has_lock : 0;
    int failed = created.write_at(0, seal(first, front).data(), front.size());
    created.close_now();
    // Opened again because a forked child inherits this mapping, and must not inherit the lock with it.
    if (failed == 0 && (failed = reopen(draft, created)) == 0) {
      front_ = created.map(0, front.size());
      failed = front_.data != nullptr ? os::rename_to_new(draft, path) : errno;
    }
    if (failed != 0)
      os::remove_file(draft);
    else
      path_ = path;
    return failed;
  }

  int reopen(const std::string& path, os::file& target) const noexcept {
    target = os::file::open_to_update(path);
    return target.error() != 0 ? target.error() : target.facts().identity == identity_ ? 0 : ESTALE;
  }

  bool start_chunk(const disk::chunk_header& chunk, os::file& target, std::uint64_t& offset) noexcept {
    if (!succeeded(reopen(path_, target)))
      return false;
    // A kill after this may leave a gap of zeros before other threads' chunks. Readers step over it.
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

  bool worth_trying() const noexcept {
    const std::int64_t retry_at = retry_at_ns_.load(std::memory_order_relaxed);
    return retry_at == 0 || (retry_at != INT64_MAX && os::steady_ns() >= retry_at);
  }

  bool succeeded(int outcome) noexcept {
    if (outcome != 0)
      fail(outcome);
    return outcome == 0;
  }

  /// A shortage of descriptors may pass. Anything else is final, which also leaves a full disk to the
  /// compile.
  void fail(int cause) noexcept {
    const bool may_pass = cause == EMFILE || cause == ENFILE;
    retry_at_ns_.store(may_pass ? os::steady_ns() + retry_interval_ns : INT64_MAX, std::memory_order_relaxed);
    int none = 0;
    if (error_.compare_exchange_strong(none, cause, std::memory_order_relaxed))
      os::warn({"cannot extend the recording", path_.empty() ? "" : " ", path_, ": ",
                os::describe_error(cause), "; it keeps what it has, and counts what is lost"});
  }

  std::string path_;
  std::pair<std::uint64_t, std::uint64_t> identity_;
  /// The header and the process chunk.
  os::mapping front_;
  std::size_t front_size_ = 0;
  os::mapping lock_;
  std::atomic<std::uint64_t> end_{0};
  std::atomic<std::int64_t> retry_at_ns_{0};
  std::atomic<int> error_{0};
  std::atomic<std::size_t> mapped_count_{0};
  /// Zero because the store lives in fresh pages.
  mapped_chunk mapped_[max_mappings];
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
