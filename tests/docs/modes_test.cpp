// The examples of docs/writing-a-mode.md and docs/modes.md.
#include <keyrail/each_tensor.hpp>
#include <keyrail/keyrail.hpp>
#include <keyrail/mode_stack.hpp>

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <thread>

namespace {

using Names = std::vector<std::string>;

class ListCalls : public kr::Mode {
 public:
  explicit ListCalls(Names& names) : names_(names) {}

  kr::Results handle(kr::Call& call) override {
    names_.emplace_back(call.op().name());
    return call.proceed();
  }

 private:
  Names& names_;
};

// Shows what a model would lose if its products took bfloat16.
class RoundProducts : public kr::Mode {
 public:
  kr::Level level() const override { return kr::Level::function; }

  kr::Results handle(kr::Call& call) override {
    if (call.op().name() != "aten::mm") {
      std::optional<kr::Results> results = call.decompose();
      return results ? std::move(*results) : call.proceed();
    }
    const auto round = [](const kr::Tensor& x) { return x.to(kr::DType::bfloat16).to(x.dtype()); };
    const kr::Value left = kr::map_tensors(call.args()[0], round);
    const kr::Value right = kr::map_tensors(call.args()[1], round);
    return call.proceed(std::array{left.raw(), right.raw()});
  }
};

}  // namespace

TEST_CASE("a host's own mode sees the calls in its scope") {
  const kr::Tensor x = kr::Tensor::of<float>({1, 2});
  Names names;
  {
    const kr::ModeGuard listing("list_calls", std::make_unique<ListCalls>(names));
    kr::exp(x + 1);
  }
  CHECK(names == Names{"aten::add.Tensor", "aten::exp"});
}

TEST_CASE("a mode changes the arguments of a product inside a composite") {
  const kr::Tensor x = kr::Tensor::of<float>({1.001F}, {1, 1});
  const kr::ModeGuard rounding("round_products", std::make_unique<RoundProducts>());
  CHECK(kr::matmul(x, x).item().to<float>() == 1);
}

TEST_CASE("a plugin's mode takes options, and reports as it is left") {
  const ScratchFolder folder;
  const kr::Tensor x = kr::Tensor::of<float>({1, 2});
  kr::add_search_folder(PLUGIN_FOLDER);
  kr::ModeGuard counting("count_calls:level=function", {{"file", folder / "counts"}});
  kr::sum(x * x * x);
  counting.leave();
  CHECK(content_of(folder / "counts") == "aten::mul.Tensor: 2\naten::sum: 1\n");
}

TEST_CASE("a mode in C passes calls on, or fails them") {
  kr::add_search_folder(PLUGIN_FOLDER);
  const kr::ModeGuard strict("no_empty");
  CHECK(kr::neg(kr::Tensor::of<float>({2})).item().to<float>() == -2);
  CHECK(error_of([] { kr::neg(kr::zeros({0})); }) == "aten::neg: an argument has no elements");
}

TEST_CASE("modes are pushed, restored, replaced, switched off and carried to a worker") {
  const kr::Tensor x = kr::Tensor::of<float>({1, 2});
  Names by_first;
  Names by_second;
  const kr::ModeRef first("first", std::make_unique<ListCalls>(by_first));
  const kr::ModeRef second("second", std::make_unique<ListCalls>(by_second));
  {
    const auto lower = kr::push_mode(first);
    const auto upper = kr::push_mode(second);
    kr::neg(x);  // seen by second, then by first
  }
  const auto again = kr::restore_mode(second);  // brings first with it
  {
    const auto alone = kr::enable_mode(first, {.replace = second});
    kr::exp(x);  // seen by first only
  }
  {
    const kr::ModeGuard off("no_dispatch");
    kr::cos(x);  // seen by neither
  }
  const kr::ModeSnapshot snapshot;
  std::thread([&] {
    const auto entered = snapshot.enter();
    kr::sin(x);  // seen by both
  }).join();

  CHECK(by_first == Names{"aten::neg", "aten::exp", "aten::sin"});
  CHECK(by_second == Names{"aten::neg", "aten::sin"});
}
