// Turning a request's log into a recording. It uses the same lanes as a session, so the result is an ordinary
// recording.
#pragma once

#include <phasetrace/listeners/requests/request_log.hpp>
#include <phasetrace/runtime/recorder/call_mover.hpp>
#include <phasetrace/runtime/recorder/span_lane.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// When a request ran, by the bus's clock.
struct request_times {
  std::uint64_t start_ticks = 0, end_ticks = 0;
  std::int64_t start_wall_ns = 0;
  double ns_per_tick = 1;
};

class request_replay {
public:
  /// In memory if `directory` is empty. `error()` says whether it worked.
  request_replay(const request_log& log, const request_times& times, std::string_view directory)
      : plan_{settings_for(directory, random_id(16).view())}, rest_{log.bytes()} {
    plan_.is_beside_automatic = true; // A session may have the same phases.
    plan_.data = data_mode::timeline; // Also in memory.
    clock_.ns_per_tick = bits_of(times.ns_per_tick);
    now = times.start_ticks;
    recording_.reset(create_in_pages<recording>(plan_, tick_clock{&clock_}));
    if ((error_ = recording_ != nullptr ? recording_->open() : ENOMEM) != 0)
      return;
    disk::file_header& header = recording_->store.header();
    header.origin_wall_ns = times.start_wall_ns;
    header.check = header.expected_check();
    while (!rest_.empty() && error_ == 0)
      replay_entry();
    header.drops[to_raw(drop_reason::request_limit)] += log.lost();
    if (log.full_at() != 0)
      add_unrecorded_rest(log.full_at(), times.end_ticks);
    now = times.end_ticks;
    recording_->mark_finished();
    if (error() != 0 && !directory.empty())
      os::remove_file(path_text{store().path()});
  }

  /// 0 or an errno value.
  int error() const noexcept { return error_ != 0 ? error_ : recording_->store.error(); }
  const chunk_store& store() const noexcept { return recording_->store; }

private:
  struct page_deleter {
    template <class Object>
    void operator()(Object* object) const noexcept {
      destroy_in_pages(object);
    }
  };
  template <class Object>
  using paged = std::unique_ptr<Object, page_deleter>;

  template <class Lane>
  struct thread_lane {
    paged<Lane> lane;
    std::uint64_t serial = 0;
  };

  /// Each request has its own run id, however the server was started.
  static recording_settings settings_for(std::string_view directory, std::string_view run_id) noexcept {
    recording_settings settings;
    settings.run_id = run_id;
    settings.directory = directory;
    settings.granularity_ns = 0;
    return settings;
  }

  /// The phases that were open when the log filled up may have ended at any later time. End them at `start`,
  /// when the log filled up, and cover the rest with one synthetic phase.
  void add_unrecorded_rest(std::uint64_t start, std::uint64_t end) {
    for (const auto& [index, each] : lanes_) {
      for (raw_phase cut = blank_phase(); each.lane != nullptr && each.lane->top->outer != nullptr;) {
        cut.id = each.lane->top->phase_id;
        cut.end_ticks = start;
        each.lane->end(cut);
      }
    }
    raw_phase rest = made_up_phase(made_up::not_recorded, 0, start);
    rest.end_ticks = end;
    if (moving_lane* own = lane_in(lanes_[thread_.info.index])) {
      own->begin(rest);
      own->end(rest);
    }
  }

  void replay_entry() {
    const auto entry = take<logged_entry>();
    if (entry.changes_thread)
      thread_ = take<logged_thread>();
    attributes_.clear();
    if (entry.kind == span_kind)
      return replay_span();
    moving_lane* own = lane_in(lanes_[thread_.info.index]);
    if (own == nullptr)
      return;
    if (entry.kind == listener_kind::phase_begin) {
      const raw_phase begun = take_phase();
      if (has_room(*own, 1))
        own->begin(phases_[begun.id] = begun);
    } else if (entry.kind == listener_kind::phase_end) {
      own->end(take_phase());
    } else if (entry.kind == metric_kind) {
      const auto metric = take<logged_metric>();
      std::uint64_t* total = nullptr;
      const raw_phase* phase = known(metric.phase_id);
      own->add_metric({{}, phase, phase != nullptr && metric.is_adopted != 0, take_attribute(), &total},
                      true);
    } else if (entry.kind == move_kind) {
      replay_move(*own);
    } else {
      replay_message(entry.kind, *own);
    }
  }

  /// Leaves out phases that began before the request. It also leaves out the markers for the starts of tasks,
  /// because the log may not have their ends.
  void replay_move(moving_lane& own) {
    const auto logged = take<logged_move>();
    std::vector<raw_phase*> phases;
    std::int64_t earlier_size = logged.earlier_size;
    for (std::uint32_t at = 0; at < logged.count; ++at) {
      raw_phase moved = take_phase();
      raw_phase* kept = known(moved.id);
      if (kept == nullptr)
        continue;
      earlier_size = at != 0 && phases.empty() ? moved.subject_size : earlier_size;
      moved.inner_ticks = kept->inner_ticks;
      moved.recorded_by = kept->recorded_by;
      phases.push_back(&(*kept = moved));
    }
    const raw_move sent{{},           logged.reason, static_cast<std::uint32_t>(phases.size()), phases.data(),
                        logged.ticks, earlier_size};
    if (phases.empty())
      return;
    if (static_cast<move_reason>(logged.reason) == move_reason::pause)
      own.mover.pause(sent, nullptr, 1);
    else if (static_cast<move_reason>(logged.reason) == move_reason::resume)
      has_room(own, phases.size()) ? own.mover.resume(sent, nullptr, 1) : void();
    else
      own.mover.refile(sent, nullptr);
  }

  /// A lane assumes that no more phases are open than a thread's stack can hold, so check that here.
  bool has_room(const lane& own, std::size_t phases) const noexcept {
    const bool fits = step::from(own.top).depth + phases <= stack_capacity;
    if (!fits)
      recording_->count_drop(drop_reason::depth_limit);
    return fits;
  }

  void replay_span() {
    const raw_phase span = take_phase();
    if (span_lane* own = span.name_id != 0 ? lane_in(span_lanes_[thread_.info.index]) : nullptr)
      return own->begin_span(span);
    for (const auto& [thread, each] : span_lanes_)
      if (each.lane != nullptr)
        each.lane->end_span(span);
  }

  void replay_message(listener_kind kind, lane& own) {
    const auto logged = take<logged_message>();
    const raw_reading sent{
        {sizeof sent, take_text(), take_attributes(), nullptr}, logged.value, logged.start_ns};
    now = logged.ticks;
    if (kind == listener_kind::drop)
      recording_->count_drop(static_cast<drop_reason>(sent.value.as.integer));
    else if (kind == listener_kind::event)
      own.add_event(sent.head);
    else
      own.add_reading(kind, sent);
  }

  /// As in a session, a new thread continues in the lane of a thread that has ended.
  template <class Lane>
  Lane* lane_in(thread_lane<Lane>& place) noexcept {
    if (place.lane == nullptr)
      place.lane.reset(create_in_pages<Lane>(*recording_));
    if (place.lane == nullptr)
      error_ = ENOMEM;
    else if (std::exchange(place.serial, thread_.info.serial) != thread_.info.serial)
      place.lane->hand_to(thread_.info, thread_.name);
    return place.lane.get();
  }

  /// Null for a phase that is not the request's.
  raw_phase* known(std::uint64_t id) {
    const auto found = phases_.find(id);
    return found != phases_.end() ? &found->second : nullptr;
  }

  /// The phase's attributes are valid until the next entry is replayed.
  raw_phase take_phase() {
    const auto logged = take<logged_phase>();
    raw_phase phase = blank_phase();
    phase.head.name = logged.name;
    phase.subject = take_text();
    phase.head.attributes = take_attributes();
    phase.subject_size = logged.size;
    phase.parent = known(logged.parent_id);
    phase.id = logged.id;
    phase.name_id = logged.name_id;
    phase.start_ticks = logged.start_ticks;
    phase.end_ticks = logged.end_ticks;
    phase.paused_ticks = logged.paused_ticks;
    phase.adopted = phase.parent != nullptr && logged.adopted != 0;
    return phase;
  }

  raw_attributes take_attributes() {
    const auto count = take<std::size_t>();
    if (count == 0)
      return {};
    std::vector<raw_attribute>& list = attributes_.emplace_back(count);
    for (raw_attribute& each : list)
      each = take_attribute();
    return {count, list.data(), read_raw_attribute};
  }

  raw_attribute take_attribute() noexcept {
    auto taken = take<raw_attribute>();
    taken.key = take_text();
    if (static_cast<value_type>(taken.value.type) == value_type::text)
      taken.value.as.text = take_text();
    return taken;
  }

  raw_text take_text() noexcept {
    const auto size = take<std::size_t>();
    return {take_bytes(size), size};
  }

  template <class Plain>
  Plain take() noexcept {
    return load_bytes<Plain>(take_bytes(sizeof(Plain)));
  }

  const char* take_bytes(std::size_t size) noexcept {
    const char* const start = rest_.data();
    rest_.remove_prefix(size);
    return start;
  }

  /// The time that the recording's clock returns. The replay sets it to each message's logged time.
  static inline thread_local std::uint64_t now = 0;

  recording_plan plan_;
  phasetrace_abi_clock clock_{sizeof clock_, []() noexcept { return now; }, 0, 0, 0, 0, UINT64_MAX};
  paged<recording> recording_;
  /// Keyed by thread index.
  std::map<std::uint32_t, thread_lane<moving_lane>> lanes_;
  std::map<std::uint32_t, thread_lane<span_lane>> span_lanes_;
  int error_ = 0;

  std::string_view rest_;
  logged_thread thread_{};
  /// Phases stay here after they end, because work on another thread may still be filed under them.
  std::unordered_map<std::uint64_t, raw_phase> phases_;
  std::vector<std::vector<raw_attribute>> attributes_;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
