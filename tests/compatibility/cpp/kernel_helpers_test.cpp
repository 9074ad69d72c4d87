// What a backend's kernels and a mode's reports are made with.
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <keyrail/fused.hpp>
#include <keyrail/indexing.hpp>
#include <keyrail/loop.hpp>
#include <keyrail/mode_options.hpp>
#include <keyrail/philox.hpp>
#include <keyrail/report_file.hpp>
#include <keyrail/window.hpp>

namespace {

Ints ints(kr::IntList list) { return {list.begin(), list.end()}; }

kr::Tensor shaped(kr::IntList sizes) { return kr::Tensor::empty(sizes, kr::DType::float32); }

}  // namespace

TEST_CASE("loops") {
  static_assert(kr::Loop::max_operands >= 4);
  CHECK(ints(kr::broadcast_strides(shaped({3}), {2, 3})) == Ints{0, 1});
  const kr::Dims column = kr::broadcast_strides({2, 1}, {1, 1}, {2, 3});
  kr::Loop loop({2, 3}, {{3, 1}, column}, kr::Loop::Order::logical);
  CHECK((loop.rank() == 2 && loop.numel() == 6 && loop.size(0) == 3 && loop.strides(1)[0] == 3));

  Ints runs;
  loop.for_each_run(1, 6, [&](const kr::Loop::Offsets& first, int64_t count) {
    runs.insert(runs.end(), {first[0], first[1], count});
  });
  CHECK(runs == Ints{1, 0, 2, 3, 1, 3});
  loop.swap(0, 1);
  kr::Loop::Cursor cursor(loop, 0, 0);
  cursor.advance();
  CHECK(cursor.offsets()[0] == 3);

  const kr::ReductionLoops loops =
      kr::reduction_loops(shaped({2}), shaped({2, 3}), {1}, kr::Loop::Order::memory);
  CHECK(Ints{loops.kept.numel(), loops.reduced.numel()} == Ints{2, 3});
}

TEST_CASE("windows") {
  static_assert(kr::Window::max_rank >= 3);
  const auto window = kr::Window::of_convolution({8, 4, 3, 5}, {2}, {1}, {1, 2});
  const kr::WindowAxis& axis = window[window.rank() - 1];
  CHECK(Ints{axis.kernel, axis.stride, axis.padding, axis.dilation} == Ints{5, 2, 1, 2});
  CHECK(Ints{axis.extent(), axis.position(1, 2)} == Ints{9, 5});
  CHECK(kr::Window::of_pooling({3}, {}, {0})[0].stride == 3);
}

TEST_CASE("indexing by tensors") {
  const kr::Tensor index = kr::Tensor::of<int64_t>({0, 2});
  const kr::IndexSelection selection(shaped({3, 4}), {index});
  CHECK(ints(selection.sizes) == Ints{2, 4});
  CHECK(ints(selection.self_strides) == Ints{0, 1});
  CHECK((selection.first == 0 && selection.count == 1));
  const kr::IndexSelection::Indexed& rows = selection.indexed.at(0);
  CHECK((rows.index.is(index) && rows.index_strides[0] == 1));
  CHECK(Ints{rows.dim, rows.size, rows.stride, rows.offset(-1)} == Ints{0, 3, 4, 8});
}

TEST_CASE("the fused operators' strings") {
  namespace fused = kr::fused;
  using enum fused::Activation;
  size_t place = 0;
  for (const fused::Activation activation :
       {none, relu, relu6, hardswish, hardsigmoid, sigmoid, tanh, silu, gelu, gelu_tanh, elu}) {
    CHECK(fused::activation_named(fused::activation_names.at(place++)) == activation);
  }
  CHECK(ints(fused::channels_last_strides({2, 3, 4, 5})) == Ints{60, 1, 15, 3});

  static_assert(fused::Program::max_inputs == 8 && fused::Program::max_steps == 32);
  const fused::Program program("t0 = mul(x0, n1)", 1, 2);
  const fused::Program::Step& step = program.steps.at(0);
  const fused::Program::Operand operand = step.operands.at(1);
  CHECK(kr::text(step.function, " ", operand.source, operand.index) == "mul n1");
  CHECK(fused::Program::operand_count("clamp") == 3);
}

TEST_CASE("random bits") {
  namespace philox = kr::philox;
  static_assert(philox::rounds == 10);
  static_assert(philox::multiplier0 == 0xD2511F53 && philox::multiplier1 == 0xCD9E8D57);
  static_assert(philox::key_step0 == 0x9E3779B9 && philox::key_step1 == 0xBB67AE85);
  constexpr philox::Block first = philox::block(0, 0);
  CHECK(first.words[0] == 0x6627e8d5);
  CHECK(kr::Operator("rng::philox").schema() == philox::schema);
}

TEST_CASE("a mode's options and report") {
  const kr::ModeOptions options = {{"rtol", "0.5"}, {"ops", "conv|ne*g"}};
  CHECK(kr::amount_option(options, "rtol") == 0.5);
  CHECK(kr::level_option(options) == kr::Level::dispatch);
  const kr::OperatorPatterns patterns(kr::option(options, "ops"));
  CHECK((!patterns.empty() && patterns.match(kr::Operator("aten::neg"))));

  const ScratchFolder folder;
  const kr::ReportFile log(folder / "log", "log", "acme:file");
  log.write("ab");
  log.take_back(1);
  CHECK(content_of(folder / "log") == "a");

  using enum kr::ReportFile::Replace;
  for (const auto when : {at_once, on_commit}) {
    const kr::ReportFile report(folder.write("report", "old"), "report", "acme:file", when);
    report.write("new");
    CHECK(content_of(folder / "report") == (when == at_once ? "new" : "old"));
    report.commit();
    CHECK(content_of(folder / "report") == "new");
  }
}
