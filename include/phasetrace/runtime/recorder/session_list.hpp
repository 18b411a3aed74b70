// The sessions of a process, whichever of its modules made them.
#pragma once

#include <phasetrace/abi/services.hpp>
#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/lock.hpp>

#include <cstdint>
#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

using raw_session = phasetrace_abi_session;

/// A handle to the process's list. Any thread may use it.
class session_list {
public:
  PHASETRACE_DETAIL_PER_MODULE static session_list of_process() noexcept {
    static phasetrace_abi_sessions own{sizeof own, 0, nullptr};
    return session_list{service_of_process(service::sessions, own)};
  }

  void add(raw_session& entry) const noexcept {
    const holding guard{list_.lock};
    entry.next = list_.first;
    os::store(list_.first, &entry);
  }

  /// Does nothing if it is not in the list.
  void remove(const raw_session& entry) const noexcept {
    const holding guard{list_.lock};
    raw_session** link = &list_.first;
    while (*link != nullptr && *link != &entry)
      link = &(*link)->next;
    if (*link != nullptr)
      os::store(*link, entry.next);
  }

  /// Whether the program has a session of its own that is not finalized.
  bool has_own() const noexcept {
    bool is_found = false;
    for_each([&is_found](const raw_session& each) {
      is_found |= each.is_automatic == 0 && os::load(each.listener_id) != 0;
    });
    return is_found;
  }

  /// Affects only the program's own sessions, and not the session that the environment started.
  void set_active(bool active) const noexcept {
    for_each([active](const raw_session& each) {
      if (each.is_automatic == 0)
        each.set_active(each.self, active ? 1 : 0);
    });
  }

  /// Finalizes the program's own sessions. Finalizing waits for other threads, which may need the list's
  /// lock, so each session is finalized with the lock released. Sessions are visited by descending listener
  /// id, so the loop skips any session that is created meanwhile.
  void finalize() const noexcept {
    for (std::uint64_t below = UINT64_MAX; below != 0;) {
      raw_session taken{};
      {
        const holding guard{list_.lock};
        raw_session* newest = lower_to_next(below);
        if (newest != nullptr &&
            (taken.listener_id = os::exchange<std::uint64_t>(newest->listener_id, 0)) != 0) {
          newest->retain(taken.self = newest->self);
          taken.finalize = newest->finalize;
        }
      }
      if (taken.finalize != nullptr)
        taken.finalize(taken.self, taken.listener_id);
    }
  }

  /// Whether the session that the environment started records to this folder.
  bool is_automatic_folder(const char* folder) const noexcept {
    const os::file_facts wanted = os::facts_about(folder);
    bool is_found = false;
    for_each([&](const raw_session& each) {
      is_found |= each.is_automatic != 0 && wanted.kind == os::file_kind::folder &&
                  os::facts_about(each.folder).identity == wanted.identity;
    });
    return is_found;
  }

  /// The file of the oldest running session that has one. Empty if there is none.
  void find_path(path_text& path) const noexcept {
    path.clear();
    for_each([&path](const raw_session& each) {
      if (const std::string_view own = from_raw(each.path(each.self));
          !own.empty() && os::load(each.listener_id) != 0)
        path.assign({own});
    });
  }

private:
  explicit session_list(phasetrace_abi_sessions& list) noexcept : list_{list} {}

  /// Newest first.
  template <class Visit>
  void for_each(Visit visit) const noexcept {
    const holding guard{list_.lock};
    for (const raw_session* each = list_.first; each != nullptr; each = each->next)
      visit(*each);
  }

  /// Sets `id` to the highest listener id below it among the program's own sessions, and returns that
  /// session. If there is none, sets `id` to 0 and returns null.
  raw_session* lower_to_next(std::uint64_t& id) const noexcept {
    const std::uint64_t below = id;
    raw_session* found = nullptr;
    id = 0;
    for (raw_session* each = list_.first; each != nullptr; each = each->next) {
      if (const std::uint64_t own = os::load(each->listener_id);
          each->is_automatic == 0 && own < below && own > id) {
        id = own;
        found = each;
      }
    }
    return found;
  }

  phasetrace_abi_sessions& list_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
