// Runs each fuzz target on its seeds, and on the inputs that once showed a fault.
#include "inputs.hpp"

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <map>

using namespace keyrail::fuzz;

namespace {

// A part of the outcome of each file in regressions/.
const std::map<std::string, std::string> expected_outcomes = {
    {"saved/named_tuple_with_too_many_items", "its tuple node do not fit"},
    {"saved/unsupported_node_that_is_no_call", "its cast node is marked as an unsupported"},
    {"script/exception_named_like_a_librarys", "map::at: mine"},
    {"script/static_forward_with_a_hook", "needs a forward that takes its object"},
    {"script/tuple_cast_to_a_longer_one", "tuple has no slot 2"},
    {"script/zip_of_itself_again_and_again", "at most 200 calls of range, zip"},
    {"torchscript/constant_numbered_past_64_bits", "c18446744073709551616"},
    {"torchscript/static_forward", "the method forward does not take its object"},
};

}  // namespace

TEST_CASE("each input that showed a fault has its outcome") {
  size_t count = 0;
  for (const std::string& path : paths_in("tests/fuzz/regressions", "")) {
    const std::filesystem::path file(path);
    const std::string folder = file.parent_path().filename();
    const std::string name = folder + "/" + file.filename().string();
    CAPTURE(name);
    const auto target = std::ranges::find(all_targets(), folder, &Target::name);
    REQUIRE(target != all_targets().end());
    REQUIRE(expected_outcomes.contains(name));
    CHECK(doctest::String(outcome_of(**target, content_of(path)).c_str()) ==
          Contains(expected_outcomes.at(name).c_str()));
    ++count;
  }
  CHECK(count == expected_outcomes.size());
}

// Mutations of a seed that is refused seldom get past that refusal. Some are there for it.
TEST_CASE("each target accepts most of its seeds") {
  for (const Target* target : all_targets()) {
    CAPTURE(target->name);
    const Strings seeds = target->seeds();
    const auto is_accepted = [&](const std::string& seed) {
      return outcome_of(*target, seed) == accepted;
    };
    CHECK(2 * std::ranges::count_if(seeds, is_accepted) > std::ssize(seeds));
  }
}
