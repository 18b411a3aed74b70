// The pieces that were written for speed, each against the plain way of doing the same.
#include "fixture.hpp"
#include "support/json.hpp"

#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/runtime/recorder/hash_table.hpp>

#include <map>
#include <random>

TEST_CASE("comparing and hashing texts notice a change of any one byte, and nothing beyond the end") {
  std::mt19937 random{1};
  std::string missed;
  for (std::size_t size = 0; size <= 100; ++size) {
    // Exactly as long as the text, so that a sanitizer sees a read past it.
    std::vector<char> bytes(size);
    std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<char>(random()); });
    const std::string_view text{bytes.data(), size};
    for (std::size_t changed = 0; changed <= size; ++changed) {
      std::string other = std::string{text} + 'x';
      other[changed] = static_cast<char>(other[changed] ^ 1 << random() % 8);
      const bool is_same = changed == size;
      if (pt::detail::same_bytes(text, other.data()) != is_same ||
          (pt::detail::hash_bytes(text) == pt::detail::hash_bytes({other.data(), size})) != is_same)
        missed += std::to_string(changed) + " of " + std::to_string(size) + '\n';
    }
  }
  CHECK_EMPTY(missed);
}

TEST_CASE("wide products and sums that overflow agree with 128-bit arithmetic") {
  __extension__ using wide = __int128;
  __extension__ using unsigned_wide = unsigned __int128;
  std::mt19937_64 random{3};
  const auto draw = [&] { return (random() >> random() % 64) ^ (random() % 2 == 0 ? 0 : UINT64_MAX); };
  std::size_t wrong = 0, overflows = 0;
  for (int round = 0; round < 100'000; ++round) {
    const std::uint64_t a = draw(), b = draw();
    const unsigned_wide product = unsigned_wide{a} * b;
    wrong += pt::detail::os::folded_product(a, b) != static_cast<std::uint64_t>(product ^ product >> 64U);
    const auto x = static_cast<std::int64_t>(a), y = static_cast<std::int64_t>(b);
    std::int64_t sum = 0;
    const bool has_overflowed = pt::detail::os::add_overflows(x, y, sum);
    wrong += has_overflowed != (sum != wide{x} + y) || static_cast<std::uint64_t>(sum) != a + b;
    overflows += has_overflowed;
  }
  CHECK(wrong == 0);
  CHECK(overflows > 10);
}

TEST_CASE("the hash table holds what a map does, through growth and collisions") {
  struct entry {
    std::uint32_t key, value, its_hash;
    std::uint32_t hash() const { return its_hash; }
  };
  const std::uint32_t hash_mask = GENERATE(0xFFFFFFFFU, 0xFF0000FFU, 0x00000F0FU);
  std::mt19937 random{hash_mask};
  pt::detail::hash_table<entry> table;
  std::map<std::uint32_t, std::uint32_t> expected;
  std::size_t wrong = 0;
  for (std::uint32_t step = 1; step <= 10'000; ++step) {
    const auto key = static_cast<std::uint32_t>(random() % 5000);
    const std::uint32_t hash = key * 2654435761U & hash_mask;
    const entry* found = table.find(hash, [key](const entry& each) { return each.key == key; });
    wrong += (found != nullptr ? found->value : 0) != expected[key] ? 1U : 0U;
    if (found == nullptr && table.make_room())
      table.insert({key, expected[key] = step, hash});
  }
  CHECK(wrong == 0);
  CHECK(table.size() == expected.size());
}

TEST_CASE("phases on either side of each packed form's limits come back from the timeline as they were") {
  const std::uint64_t lengths[] = {1, 2, 510, 512, 1022, 1023, 1024, 32'766, 32'767, 32'768, 1ULL << 33U};
  std::mt19937 random{2};
  std::string expected, found;
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [&] {
    std::uint64_t now = 0;
    // Past 1,023 nodes, and over several pages.
    for (int i = 0; i < 20'000; ++i) {
      const std::string name = std::to_string(random() % 1100);
      const std::uint64_t pause = lengths[random() % 2 == 0 ? 0 : random() % std::size(lengths)],
                          length = lengths[random() % std::size(lengths)];
      test::fake_clock::pass(pause - 1);
      test::timed(name, length);
      now += pause + length;
      expected += name + ' ' + std::to_string(now - length) + ' ' + std::to_string(now) + '\n';
    }
  });
  for (const test::timeline::entry& each : test::timeline_of(all).phases)
    found += each.name + ' ' + std::to_string(each.start_ns) + ' ' + std::to_string(each.end_ns) + '\n';
  CHECK((found == expected));
}

TEST_CASE("JSON escapes any byte at any place in a text") {
  std::vector<std::string> expected;
  std::string written;
  {
    pt::detail::output out{written};
    pt::detail::json_writer writer{out};
    writer.open('[');
    for (int byte = 0; byte < 256; ++byte) {
      for (std::size_t place = 0; place < 19; ++place) {
        std::string text(19, place % 2 == 0 ? ' ' : '~');
        text[place] = static_cast<char>(byte);
        writer.value(text);
        expected.push_back(byte < 0x80 ? text : text.replace(place, 1, "\xEF\xBF\xBD"));
      }
    }
    writer.close(']');
  }
  std::vector<std::string> read;
  for (const test::json& item : test::json::parse(written).items)
    read.push_back(item.text);
  CHECK((read == expected));
  CHECK(std::all_of(written.begin(), written.end(), [](char byte) { return byte >= ' ' && byte <= '~'; }));
}

TEST_CASE("a node's checksum in registers is that of any record") {
  std::mt19937 random{7};
  const auto any = [&random] { return static_cast<std::uint32_t>(random()); };
  for (int round = 0; round < 1000; ++round) {
    const pt::detail::disk::node_start given{any(), any(), any(), any() % 16, any()};
    pt::detail::disk::node_record node{};
    given.write(reinterpret_cast<char*>(&node));
    REQUIRE(node.header.check == pt::detail::disk::record_check(&node, node.fixed_size));
    REQUIRE(std::tuple{node.parent, node.name, node.subject, node.header.flags, node.link} ==
            std::tuple{given.parent, given.name, given.subject, given.flags, given.link});
  }
}

TEST_CASE(
    "each pair of pass and subject has one row, in any order and with more paths than a lane remembers") {
  std::mt19937 random{11};
  const pt::session session{pt::session_options{}};
  std::map<std::pair<std::string, std::string>, std::uint64_t> expected;
  for (unsigned round = 0; round < 3000; ++round) {
    const std::string function =
        "function " + std::to_string(round % 3 != 0 ? round : random() % (round + 1));
    const pt::phase outer{"group " + std::to_string(round < 1000 ? 0 : random() % 900),
                          round % 2 == 0 ? function : ""};
    for (unsigned pass = 0; pass < 8; pass += 1 + random() % 8 / 7) {
      const pt::phase inner{"pass " + std::to_string(pass), round % 2 == 0 ? "" : function};
      ++expected[{"pass " + std::to_string(pass), function}];
    }
  }
  const pt::profile all = session.snapshot();
  std::map<std::pair<std::string, std::string>, std::uint64_t> found;
  for (const pt::subject_row& row : all.subjects)
    if (row.phase[0] == 'p')
      found[{std::string{row.phase}, std::string{row.subject}}] = row.count;
  CHECK(found == expected);
}
