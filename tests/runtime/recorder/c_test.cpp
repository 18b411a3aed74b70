// The C interface beside the C++ one. tests/cli/commands/c_test.cpp builds it as C.
#include "fixture.hpp"

#include <phasetrace/phasetrace.h>

#include <cmath>
#include <thread>

static_assert(PHASETRACE_KIND_EVENT == pt::detail::bit_of(pt::listener_kind::event) &&
              PHASETRACE_KIND_PHASE_END == pt::detail::bit_of(pt::listener_kind::phase_end) &&
              phasetrace_detail_phase_end == pt::detail::to_raw(pt::listener_kind::phase_end) &&
              phasetrace_detail_invalid_time == pt::detail::to_raw(pt::drop_reason::invalid_time) &&
              phasetrace_detail_summed_metric == static_cast<int>(pt::attribute_role::summed_metric) &&
              PHASETRACE_TYPE_BOOLEAN == static_cast<int>(pt::value_type::boolean));

TEST_CASE("phases of C and C++ share a stack, subjects, metrics and contexts") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
#ifdef PHASETRACE_DETAIL_MSVC
    PHASETRACE_PHASE("compile", "a.c", 10);
#else
    PHASETRACE_SCOPE("compile", "a.c", 10);
#endif
    PHASETRACE_PHASE("in C++");
    const phasetrace_token open = phasetrace_begin("parse", nullptr, -1);
    PHASETRACE_COUNT("tokens", 2);
    phasetrace_count("tokens", 3);
    phasetrace_add(open, "weight", 0.5);
    phasetrace_set(open, "dialect", phasetrace_string("c99"));
    phasetrace_set_subject(open, "main", 7);
    phasetrace_context from = phasetrace_current_context();
    std::thread{[from] {
      const phasetrace_token adopted = phasetrace_adopt_context(from);
      phasetrace_end(phasetrace_begin_text({"worker and more", 6}, {"", 0}, -1));
      phasetrace_end(adopted);
    }}.join();
    phasetrace_release_context(from);
    phasetrace_end(open);
  });
  CHECK(test::shape(all.tree) == "compile*1(in C++*1(parse*1(worker*1)))");
  CHECK(test::subject(all, "in C++", "a.c").count == 1);
  CHECK(test::subject(all, "compile", "a.c").size_sum == 10);
  CHECK(test::subject(all, "worker", "main").count == 1);
  const pt::subject_row& parse = test::subject(all, "parse", "main");
  CHECK((parse.size_sum == 7 && test::named(parse.metrics, "tokens").value.as_integer() == 5));
  CHECK(test::named(parse.metrics, "weight").value.as_double() == 0.5);
  CHECK(test::named(parse.metrics, "dialect").value.as_text() == "c99");
  CHECK(all.dropped.empty());
}

TEST_CASE("a binding may pass one buffer with different names") {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [] {
    char name[] = "a";
    for (int round = 0; round < 6; ++round) {
      name[0] = round % 2 == 0 ? 'a' : 'b';
      const phasetrace_token open = phasetrace_begin(name, nullptr, -1);
      for (const char letter : {'x', 'y', 'y'}) {
        name[0] = letter;
        phasetrace_count(name, 1);
      }
      phasetrace_end(open);
    }
  });
  CHECK(test::shape(all.tree) == "a*3 b*3");
  CHECK(test::named(all.phases[0].metrics, "x").value.as_integer() == 3);
  CHECK(test::named(all.phases[0].metrics, "y").value.as_integer() == 6);
}

TEST_CASE("messages of C reach listeners of both languages, and bad times are dropped") {
  const test::temporary_folder folder;
  std::string heard;
  const auto describe = [](const phasetrace_message* message, void* data) {
    const auto text = [](phasetrace_text raw) { return std::string{raw.data, raw.size}; };
    std::string& out = *static_cast<std::string*>(data);
    out += fmt::format("{} {} {} {} {} {} {}", static_cast<int>(message->kind), text(message->name),
                       text(message->subject), message->size, message->duration_ns, message->start_ns,
                       message->value.type == PHASETRACE_TYPE_REAL ? fmt::to_string(message->value.real)
                                                                   : fmt::to_string(message->value.integer));
    for (std::size_t at = 0; at < message->attribute_count; ++at) {
      phasetrace_text key;
      const phasetrace_value value = phasetrace_attribute_at(message, at, &key);
      out += fmt::format(" {}={}/{}/{}", text(key), text(value.text), value.integer, value.real);
    }
    out += '\n';
  };
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    phasetrace_listener listener{~0U & ~unsigned{PHASETRACE_KIND_PHASE_BEGIN}, describe, &heard};
    const std::uint64_t id = phasetrace_subscribe(&listener);
    const phasetrace_attribute about[] = {{"text", phasetrace_string("t")},
                                          {"integer", phasetrace_integer(-2)},
                                          {"real", phasetrace_real(1.5)},
                                          {"flag", phasetrace_boolean(7)}};
    phasetrace_event("miss", about, 4);
    phasetrace_duration("wait", 0.25, nullptr, 0);
    phasetrace_time_span("load", 10, 12, nullptr, 0);
    phasetrace_scalar("ratio", 0.75, nullptr, 0);
    phasetrace_integer_scalar("nodes", INT64_MAX, nullptr, 0);
    pt::record_event("from C++", {{"key", "value"}});
    test::timed("pass", 500, {"f", 3});
    phasetrace_duration("wait", NAN, nullptr, 0);
    phasetrace_time_span("load", 12, 10, nullptr, 0);
    phasetrace_unsubscribe(id);
    phasetrace_event("miss", nullptr, 0);
  });
  CHECK(heard == "1 miss  -1 0 0 0 text=t/0/0 integer=/-2/0 real=/0/1.5 flag=/1/0\n"
                 "2 wait  -1 250000000 0 0\n"
                 "4 load  -1 2000000000 10000000000 0\n"
                 "8 ratio  -1 0 0 0.75\n"
                 "8 nodes  -1 0 0 9223372036854775807\n"
                 "1 from C++  -1 0 0 0 key=value/0/0\n"
                 "32 pass f 3 500 0 0\n");
  CHECK((test::named(all.events, "miss").count == 2 && all.dropped.at("invalid_time") == 2));
  CHECK(test::named(all.time_spans, "load").sum.as_integer() == 2'000'000'000);
}

TEST_CASE("with nobody listening, a C scope evaluates nothing") {
  REQUIRE(phasetrace_is_listening(PHASETRACE_KIND_PHASE_BEGIN) == 0);
  int evaluated = 0;
#ifndef PHASETRACE_DETAIL_MSVC
  PHASETRACE_SCOPE("idle", nullptr, ++evaluated);
#endif
  CHECK((evaluated == 0 && phasetrace_begin("idle", "a", 1) == 0));
}
