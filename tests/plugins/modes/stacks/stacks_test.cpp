// Runs random programs twice over: for real, and on paper by rules.hpp.
#include <keyrail/discovery.hpp>
#include <keyrail/mode_stack.hpp>
#include <keyrail/subclass.hpp>

#include "rules.hpp"
#include "support/checks.hpp"

#include <random>
#include <thread>

using kr::Level;
using kr::Tensor;

namespace {

thread_local rules::Trace seen;

void note(const std::string& handler, const kr::Call& call) {
  seen.push_back(kr::text(handler, " ", call.op().name()));
}

// The number decides among the ways to let a call through.
class Passing : public kr::Mode {
 public:
  Passing(Level level, unsigned number) : level_(level), number_(number) {}

  rules::Mode on_paper() const {
    return {kr::text(level_ == Level::function ? "f" : "d", number_),
            level_ == Level::function && number_ % 3 == 0};
  }

  kr::Results handle(kr::Call& call) override {
    note(on_paper().name, call);
    if (on_paper().unfolds) {
      std::optional<kr::Results> results = call.decompose();
      return results ? std::move(*results) : call.proceed();
    }
    if (number_ % 3 == 0) {
      return call.decline();
    }
    return number_ % 3 == 1 ? call.proceed() : call.op().call_boxed(call.args());
  }
  Level level() const override { return level_; }
  bool thread_safe() const override { return number_ % 2 == 0; }

 private:
  Level level_;
  unsigned number_;
};

struct Entry {
  Entry(Level level, unsigned number)
      : on_paper(Passing(level, number).on_paper()),
        mode(on_paper.name, std::make_unique<Passing>(level, number)) {}

  rules::Mode on_paper;
  kr::ModeRef mode;
};

// What all threads use at once.
struct Shared {
  Shared() {
    for (unsigned number = 0; number < 6; ++number) {
      modes[Level::function].emplace_back(Level::function, number);
      modes[Level::dispatch].emplace_back(Level::dispatch, number);
    }
    for (const std::string& name : rules::types) {
      const kr_closure handler = kr::closure([name](kr::Call& call) {
        note(name, call);
        if (name == "Wrapper") {
          const auto inner = [](const Tensor& x) { return kr::metadata_of<Tensor>(x, "inner"); };
          return kr::call_unwrapped(call, wrapper, inner);
        }
        return rules::declines(name, kr::text(call.op().name())) ? call.decline() : call.proceed();
      });
      kr::TypeOptions options{name, name == "Derived" ? types["Base"] : kr::TensorType()};
      (name == "Wrapper" ? options.dispatch : options.override) = handler;
      types[name] = kr::TensorType::define(options);
    }
    wrapper = types["Wrapper"];
  }

  static inline kr::TensorType wrapper;
  std::map<Level, std::vector<Entry>> modes;
  std::map<std::string, kr::TensorType> types;
};

Tensor run(const std::string& op, const std::vector<Tensor>& args) {
  const kr::Operator found(op);
  if (args.empty()) {
    return found.call(0.25, 3, 1, kr::DType::float32);
  }
  return args.size() == 1 ? found.call(args[0]) : found.call(args[0], args[1]);
}

// Dimensions are N and C from the right, as far as the tensor has those names.
std::vector<std::string> names_for(const rules::Tensor& on_paper, int64_t rank) {
  std::vector<std::string> names;
  for (const char* name : {"N", "C"}) {
    names.emplace_back(on_paper.names.contains(name) ? name : "");
  }
  return {names.end() - rank, names.end()};
}

class Program {
 public:
  Program(const Shared& shared, unsigned seed) : shared_(shared), seed_(seed), random_(seed) {
    for (float i = 1; values_.size() < 3; ++i) {
      keep(Tensor::of<float>({i, -0.5F, 0.1F * i, 1.5F, -i, 0.7F}, {2, 3}), {});
    }
    run_block({}, 0);
    check_against_plain_run();
  }

  /// Every handler that was met, and "failure" if a call failed.
  std::set<std::string> covered;

 private:
  struct Value {
    Tensor plain;
    Tensor dressed;
    rules::Tensor on_paper;
    /// What made it, from which earlier values.
    std::string op = {};
    std::vector<size_t> inputs = {};
  };

  size_t below(size_t bound) { return random_() % bound; }

  // Gives a result a random type, and perhaps other names, for the calls that take it later.
  Value& keep(const Tensor& result, rules::Tensor on_paper) {
    const Tensor plain = result.restrided(result.sizes(), result.strides(), 0);
    on_paper.type = below(2) == 0 ? "" : rules::types[below(rules::types.size())];
    if (below(3) == 0) {
      on_paper.names = {result.dim() == 2 && below(2) == 0 ? "N" : "C"};
    }
    const kr::TensorType type =
        on_paper.type.empty() ? kr::TensorType() : shared_.types.at(on_paper.type);
    const Tensor dressed =
        type.is_wrapper()
            ? kr::make_wrapper(type, plain.sizes(), {}, plain.dtype(), {}, {{"inner", plain}})
            : kr::as_subclass(plain, type);
    dressed.set_names(names_for(on_paper, result.dim()));
    return values_.emplace_back(Value{plain, dressed, on_paper});
  }

  void make_call(const rules::Thread& thread) {
    const std::array ops = {rules::arange, rules::sine, rules::add,
                            rules::mul,    rules::mix,  rules::remix};
    const size_t choice = below(ops.size());
    std::vector<size_t> inputs;
    std::vector<Tensor> args;
    rules::Tensors args_on_paper;
    while (inputs.size() < std::min<size_t>(choice, 2)) {
      const Value& value = values_[inputs.emplace_back(below(values_.size()))];
      args.push_back(value.dressed);
      args_on_paper.push_back(value.on_paper);
    }

    rules::Trace expected;
    const rules::Outcome outcome = thread.call(ops[choice], args_on_paper, expected);
    Tensor result;
    seen.clear();
    const doctest::String error = error_of([&] { result = run(ops[choice], args); });
    INFO("seed ", seed_, ", ", ops[choice], ": ", error);
    CHECK(seen == expected);
    CHECK(static_cast<bool>(result) == outcome.has_value());
    for (const std::string& line : seen) {
      covered.insert(line.substr(0, line.find(' ')));
    }
    if (!result || !outcome) {
      covered.insert("failure");
      return;
    }
    CHECK(result.names() == names_for(*outcome, result.dim()));
    Value& value = keep(result, *outcome);
    value.op = ops[choice];
    value.inputs = inputs;
  }

  void run_block(const rules::Thread& thread, int depth) {
    for (size_t steps = 1 + below(4); steps > 0; --steps) {
      if (depth < 7 && below(depth + 3) < 3) {
        run_scope(thread, depth + 1);
      }
      make_call(thread);
    }
  }

  void run_scope(rules::Thread thread, int depth) {
    const Level level = below(2) == 0 ? Level::function : Level::dispatch;
    auto& stack = level == Level::function ? thread.function_modes : thread.dispatch_modes;
    const Entry& entry = shared_.modes.at(level)[below(6)];
    switch (below(12)) {
      case 0:
      case 1: {
        const char* name =
            std::array{"no_dispatch", "no_subclass", "no_function", "no_names"}[below(4)];
        const kr::ModeGuard off(name);
        thread.switches.insert(name);
        return run_block(thread, depth);
      }
      case 2: {
        const auto enabled = kr::enable_mode(entry.mode, {.replace = kr::current_mode(level)});
        if (stack.empty() || stack.back().name != entry.on_paper.name) {
          stack = {entry.on_paper};
        }
        return run_block(thread, depth);
      }
      case 3: {
        const auto cleared = kr::enable_mode({}, {.ignore_preexisting = true});
        return run_block({{}, {}, thread.switches}, depth);
      }
      case 4: {
        // Other threads would change a shared mode's ancestors.
        const Entry inner(level, 100 + 2 * depth);
        const Entry outer(level, 101 + 2 * depth);
        {
          const auto first = kr::push_mode(inner.mode);
          const auto second = kr::push_mode(outer.mode);
        }
        const auto restored = kr::restore_mode(outer.mode);
        stack.insert(stack.end(), {inner.on_paper, outer.on_paper});
        return run_block(thread, depth);
      }
      case 5:
        return run_on_worker(thread, depth);
      default: {
        const auto pushed = kr::push_mode(entry.mode);
        stack.push_back(entry.on_paper);
        return run_block(thread, depth);
      }
    }
  }

  void run_on_worker(const rules::Thread& thread, int depth) {
    const kr::ModeSnapshot snapshot;
    std::thread([&] {
      make_call({});
      const auto entered = snapshot.enter();
      run_block(thread, depth);
    }).join();
  }

  void check_against_plain_run() const {
    std::vector<Tensor> plain;
    for (const Value& value : values_) {
      std::vector<Tensor> args;
      args.reserve(value.inputs.size());
      for (const size_t input : value.inputs) {
        args.push_back(plain[input]);
      }
      const Tensor& wanted =
          plain.emplace_back(value.op.empty() ? value.plain : run(value.op, args));
      INFO("seed ", seed_, ", ", value.op);
      CHECK((value.plain.sizes() == wanted.sizes() &&
             std::memcmp(value.plain.bytes(), wanted.bytes(), wanted.nbytes()) == 0));
    }
  }

  const Shared& shared_;
  unsigned seed_;
  std::mt19937 random_;
  std::vector<Value> values_;
};

}  // namespace

TEST_CASE("under any stack, values are unchanged and each handler sees what the rules give it") {
  constexpr unsigned thread_count = 4;
  constexpr unsigned program_count = 160;
  kr::add_search_folder(BLEND_FOLDER);
  const Shared shared;
  std::array<std::set<std::string>, thread_count> covered;
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (unsigned first = 0; first < thread_count; ++first) {
    threads.emplace_back([&, first] {
      for (unsigned seed = first; seed < program_count; seed += thread_count) {
        covered[first].merge(Program(shared, seed).covered);
      }
    });
  }
  for (unsigned i = 0; i < thread_count; ++i) {
    threads[i].join();
    for (const char* part :
         {"f0", "f5", "d0", "d5", "Base", "Derived", "Other", "Wrapper", "failure"}) {
      CHECK(covered[i].contains(part));
    }
  }
}
