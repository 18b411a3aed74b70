// The sessions of a process, whichever of its modules made them.
#pragma once

#include <phasetrace/abi/link.hpp>
#include <phasetrace/abi/services.hpp>
#include <phasetrace/listeners/callbacks/subscription.hpp>
#include <phasetrace/platform/posix/file.hpp>
#include <phasetrace/platform/posix/threads.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A session's recorder as any module may use it: through the code of the module that made it, which is
/// pinned. A change to this or to the list needs a new PHASETRACE_DETAIL_STATE_VERSION.
struct session_control {
  std::shared_ptr<void> recorder;
  void (*set_active)(void* recorder, bool active) noexcept = nullptr;
  void (*mark_finished)(void* recorder) noexcept = nullptr;

  /// Does nothing if the id is 0.
  void finalize(std::uint64_t listener_id) const noexcept {
    if (listener_id == 0)
      return;
    subscription{listener_id}.reset();
    mark_finished(recorder.get());
  }
};

struct session_entry {
  session_control control;
  /// 0 once it is finalized. Whoever takes the id does the finalizing.
  std::atomic<std::uint64_t> listener_id{0};
  std::atomic<session_entry*> next{nullptr};
};

/// Any thread may use it. Each change to the chain is one store, so a forked child finds it whole.
class session_list {
public:
  /// The first module to ask lends its own to them all.
  PHASETRACE_DETAIL_PER_MODULE static session_list& of_process() noexcept {
    static session_list own;
    return service_of_process(service::sessions, own);
  }

  void add(session_entry& entry) noexcept {
    const os::holding guard{lock_};
    entry.next = first_.load();
    first_ = &entry;
  }

  /// Does nothing if it is not in the list.
  void remove(const session_entry& entry) noexcept {
    const os::holding guard{lock_};
    std::atomic<session_entry*>* link = &first_;
    while (*link != nullptr && *link != &entry)
      link = &link->load()->next;
    if (*link != nullptr)
      *link = entry.next.load();
  }

  void set_active(bool active) noexcept {
    const os::holding guard{lock_};
    for (const session_entry* each = first_; each != nullptr; each = each->next)
      each->control.set_active(each->control.recorder.get(), active);
  }

  /// Finalizing waits for other threads, which may want the lock, so it is done outside it. Going by falling
  /// ids leaves out the sessions that are made meanwhile.
  void finalize() noexcept {
    for (std::uint64_t below = UINT64_MAX; below != 0;) {
      session_control control;
      std::uint64_t taken = 0;
      {
        const os::holding guard{lock_};
        if (session_entry* newest = lower_to_next(below)) {
          control = newest->control;
          taken = newest->listener_id.exchange(0);
        }
      }
      control.finalize(taken);
    }
  }

  /// Notes where the session that the environment started records. That session is not in the list.
  void set_automatic_folder(const std::string& folder) noexcept {
    const os::file_facts facts = os::facts_about(folder);
    const os::holding guard{lock_};
    automatic_folder_ = facts;
  }

  bool is_automatic_folder(const std::string& folder) noexcept {
    const os::file_facts facts = os::facts_about(folder);
    const os::holding guard{lock_};
    return automatic_folder_.kind == os::file_kind::folder && facts.identity == automatic_folder_.identity;
  }

private:
  /// Lowers `id` to the next one in the list, or to 0, and returns its entry.
  session_entry* lower_to_next(std::uint64_t& id) const noexcept {
    const std::uint64_t below = std::exchange(id, 0);
    session_entry* found = nullptr;
    for (session_entry* each = first_; each != nullptr; each = each->next) {
      if (const std::uint64_t own = each->listener_id; own < below && own > id) {
        id = own;
        found = each;
      }
    }
    return found;
  }

  os::per_process_lock lock_;
  std::atomic<session_entry*> first_{nullptr};
  os::file_facts automatic_folder_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
