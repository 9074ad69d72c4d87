// A model file may call any operator with any arguments. Each round here starts from a valid call
// and strays from it, and every call must give a result or an error.
//
//   KEYRAIL_MISUSE_ROUNDS   rounds for each operator
//   KEYRAIL_MISUSE_FIRST    the number of the first, which is its seed
//   KEYRAIL_MISUSE_ONLY     only the operators that match this pattern, as in "aten::index*"

#include "cases/case.hpp"
#include "cases/draft.hpp"
#include "cases/from_schema.hpp"
#include "cases/traits.hpp"
#include "child_process.hpp"
#include "mutation.hpp"
#include "small_memory.hpp"

#include <doctest/doctest.h>
#include <fnmatch.h>
#include <sys/time.h>
#include <unistd.h>
#include <keyrail/aten.hpp>
#include <keyrail/discovery.hpp>
#include <keyrail/each_tensor.hpp>
#include <keyrail/scope.hpp>

#include <algorithm>
#include <set>

using namespace keyrail;
using conform::Random;

namespace {

constexpr int calls_in_a_round = 24;
// Kernels touch memory, where the rest only call them, so they get this many times the rounds.
constexpr int64_t kernel_weight = 6;

struct Round {
  Operator op;
  int64_t number;
};

struct Tally {
  int64_t results = 0;
  int64_t errors = 0;
  int64_t long_calls = 0;
  std::set<std::string_view> served;
};

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::vector<Round> planned_rounds() {
  const int64_t first = std::stoll(setting("KEYRAIL_MISUSE_FIRST", "0"));
  const int64_t count = std::stoll(setting("KEYRAIL_MISUSE_ROUNDS", "1"));
  const std::string only = setting("KEYRAIL_MISUSE_ONLY", "*");
  std::vector<Round> rounds;
  for (const std::string& name_space : provided(Provision::operators)) {
    for (const Operator op : operators(name_space)) {
      if (fnmatch(only.c_str(), op.raw()->name, 0) != 0) {
        continue;
      }
      const int64_t weight = route(op, Device()).kind == RouteKind::native ? kernel_weight : 1;
      for (int64_t n = first * weight; n < (first + count) * weight; ++n) {
        rounds.push_back({op, n});
      }
    }
  }
  return rounds;
}

std::vector<Value> first_arguments(Operator op, Random& random);

// Those of a recurrent network on a packed sequence, from those on a padded one.
std::vector<Value> packed_arguments(Operator op, Random& random) {
  const std::string_view family = op.name().substr(0, op.name().find('.'));
  std::vector<Value> args = first_arguments(Operator(text(family, ".input")), random);
  const Tensor padded =
      args.back().as<bool>() ? transpose(args[0].tensor(), 0, 1) : args[0].tensor();
  args.pop_back();
  args[0] = flatten(padded, 0, 1);
  args.insert(args.begin() + 1, full({padded.size(0)}, padded.size(1)));
  return args;
}

// Valid ones, if any can be found.
std::vector<Value> first_arguments(Operator op, Random& random) {
  if (op.name().starts_with("aten::") && op.name().ends_with(".data")) {
    return packed_arguments(op, random);
  }
  conform::Variation variation = conform::variation_of(random.below(conform::variation_count));
  if (variation.size > conform::Size::vectors) {
    variation.size = conform::Size::small;
  }
  const DType any = each_real_dtype[random.below(std::ssize(each_real_dtype))];
  for (const DType dtype :
       {random.flip() ? DType::float32 : any, DType::float32, DType::int64, DType::complex64}) {
    try {
      return conform::make_case(op, dtype, variation, random).args;
    } catch (const Error&) {
      variation = conform::variation_of(0);
    }
  }
  conform::Draft draft(op, DType::float32, variation, random, 0);
  conform::complete_from_schema(draft);
  return draft.drawn();
}

// A call may take as long as its sizes say. The process is ended if this one does.
void allow_milliseconds(int count) {
#ifdef __SANITIZE_ADDRESS__
  count *= 5;
#endif
  const itimerval timer{.it_interval = {},
                        .it_value = {count / 1000, suseconds_t{count % 1000} * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// What a call gives, and what it leaves of its arguments, must be safe to read.
void call_and_read(Operator op, const std::vector<Value>& args) {
  const std::vector<kr_value> values = conform::borrow(args);
  const Results results = op.call_boxed(values);
  const auto read = [](const Tensor& tensor) {
    if (tensor.numel() < 10'000) {
      guarded([&] { clone(tensor); });
    }
  };
  for_each_tensor(std::span(results.begin(), results.end()), read);
  if (std::ranges::any_of(op.arguments(),
                          [&](auto* one) { return conform::is_written(op, *one); })) {
    for_each_tensor(values, read);
  }
}

void play(const Round& round, const cli::Send& send) {
  Random random(round.number, round.op.name());
  send({"round"});
  allow_milliseconds(2000);
  std::vector<Value> start = first_arguments(round.op, random);
  for (int i = 0; i < calls_in_a_round; ++i) {
    allow_milliseconds(30);
    const bool dresses = random.one_in(6);
    const std::vector<Value> args =
        dresses && random.flip() ? start : mutated(round.op, start, random);
    send(
        {"call", text(conform::call_of({round.op, {}, {}, args, {}}), dresses ? ", dressed" : "")});
    try {
      call_and_read(round.op, dresses ? dressed(duplicated(args), random) : duplicated(args));
      send({"result"});
      start = random.one_in(3) ? args : start;
    } catch (const Error&) {
      send({"error"});
    }
  }
}

// A sanitizer's report takes time, and must not be cut short.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __asan_on_error() { allow_milliseconds(0); }
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __ubsan_on_report() { allow_milliseconds(0); }

// Until one of them ends its process. Gives the rounds that are left.
std::span<const Round> play_in_child(std::span<const Round> rounds, Tally& tally) {
  size_t begun = 0;
  std::string call;
  const auto body = [&](const cli::Send& send) {
    keep_memory_small();
    api().set_warning_handler([](void*, const char*) {}, nullptr);
    for (const Round& round : rounds) {
      play(round, send);
    }
  };
  const auto receive = [&](const cli::Record& record) {
    if (record[0] == "round") {
      call = text("a first call of ", rounds[begun++].op.name());
    } else if (record[0] == "call") {
      call = record[1];
    } else if (record[0] == "result") {
      ++tally.results;
      tally.served.insert(rounds[begun - 1].op.name());
    } else {
      ++tally.errors;
    }
  };
  const cli::ChildOutcome outcome = cli::run_in_child(body, receive, 500);
  REQUIRE_MESSAGE(begun > 0, outcome.cause, outcome.output);
  if (outcome.cause.starts_with("crashed with SIGPROF")) {
    ++tally.long_calls;
  } else if (outcome.ending != cli::ChildOutcome::Ending::returned) {
    FAIL_CHECK("round ", rounds[begun - 1].number, ": ", call, "\n", outcome.cause, "\n",
               outcome.output);
  }
  return rounds.subspan(begun);
}

}  // namespace

TEST_CASE("every operator meets ill-fitting and extreme arguments with a result or an error") {
  const Scope one_thread({.threads = 1});
  // Every plugin is loaded here, so that no child has to.
  const std::vector<Round> rounds = planned_rounds();
  REQUIRE_FALSE(Device("meta").is_host());

  Tally tally;
  for (std::span<const Round> rest = rounds; !rest.empty();) {
    rest = play_in_child(rest, tally);
  }

  std::set<std::string_view> never_served;
  for (const Round& round : rounds) {
    if (!tally.served.contains(round.op.name())) {
      never_served.insert(round.op.name());
    }
  }
  MESSAGE(tally.results, " results, ", tally.errors, " errors and ", tally.long_calls,
          " calls cut short. No result from ",
          text(std::vector<std::string>(never_served.begin(), never_served.end())));
  // Calls that all stopped at the first check would prove little.
  CHECK(tally.served.size() >= 9 * never_served.size());
}
