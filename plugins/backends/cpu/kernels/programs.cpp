// fused::pointwise. Every step is run on one tile before the next is read, so that what passes
// between the steps stays in the first cache.
#include <keyrail/fused.hpp>
#include <keyrail/loop.hpp>

#include "engines/formula.hpp"
#include "engines/tile.hpp"
#include "families.hpp"
#include "simd/routines.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

using fused::Program;

constexpr int64_t tile_length = 512;
// The result comes after the inputs.
constexpr size_t max_tensors = Program::max_inputs + 1;

struct Function {
  std::string_view name;
  RowFunction Routines::*routine;
  Cost cost = Cost::arithmetic;
};

constexpr Function functions[] = {
    {"add", &Routines::add},
    {"sub", &Routines::sub},
    {"mul", &Routines::mul},
    {"div", &Routines::div},
    {"pow", &Routines::pow, Cost::library_call},
    {"maximum", &Routines::maximum},
    {"minimum", &Routines::minimum},
    {"leaky_relu", &Routines::leaky_relu},
    {"clamp", &Routines::clamp},
    {"abs", &Routines::abs},
    {"neg", &Routines::neg},
    {"exp", &Routines::exp, Cost::transcendental},
    {"expm1", &Routines::expm1, Cost::transcendental},
    {"log", &Routines::log, Cost::transcendental},
    {"log1p", &Routines::log1p, Cost::transcendental},
    {"sqrt", &Routines::sqrt},
    {"rsqrt", &Routines::rsqrt},
    {"reciprocal", &Routines::reciprocal},
    {"square", &Routines::square},
    {"cube", &Routines::cube},
    {"sin", &Routines::sin, Cost::transcendental},
    {"cos", &Routines::cos, Cost::transcendental},
    {"tanh", &Routines::tanh, Cost::transcendental},
    {"erf", &Routines::erf, Cost::transcendental},
    {"relu", &Routines::relu},
    {"sigmoid", &Routines::sigmoid, Cost::transcendental},
    {"silu", &Routines::silu, Cost::transcendental},
    {"gelu", &Routines::gelu, Cost::transcendental},
    {"gelu_tanh", &Routines::gelu_tanh, Cost::transcendental},
    {"hardswish", &Routines::hardswish},
    {"hardsigmoid", &Routines::hardsigmoid},
};

struct Dimension {
  int64_t size = 1;
  std::array<int64_t, max_tensors> strides{};
};

// The result's dimensions from the innermost, joined where every tensor allows. There are at least
// two.
std::vector<Dimension> dimensions_of(const Tensor& out, TensorList inputs) {
  std::vector<Dimension> all(out.dim());
  for (size_t i = 0; i <= inputs.size(); ++i) {
    const Dims strides = broadcast_strides(i < inputs.size() ? inputs[i] : out, out.sizes());
    for (size_t d = 0; d < all.size(); ++d) {
      all[d].size = out.sizes()[d];
      all[d].strides[i] = strides[d];
    }
  }
  std::ranges::sort(all, {}, [&](const Dimension& d) { return d.strides[inputs.size()]; });
  std::vector<Dimension> joined;
  for (const Dimension& next : all) {
    const auto continues = [&](int64_t inner, int64_t outer) {
      return outer == inner * joined.back().size;
    };
    if (!joined.empty() && std::ranges::equal(joined.back().strides, next.strides, continues)) {
      joined.back().size *= next.size;
    } else if (next.size != 1) {
      joined.push_back(next);
    }
  }
  joined.resize(std::max<size_t>(joined.size(), 2));
  return joined;
}

struct Plan {
  struct Step {
    RowFunction routine;
    std::vector<Program::Operand> operands;
    /// Which of a thread's blocks takes its result.
    size_t block;
  };

  Plan(const Tensor& out, TensorList inputs, std::string_view source, FloatList given)
      : numbers(given.begin(), given.end()), dims(dimensions_of(out, inputs)) {
    add_steps(Program(source, inputs.size(), given.size()));
    // A transposed input is read in squares, which use whole cache lines.
    const bool has_transposed = std::ranges::any_of(
        dims[0].strides, [&](int64_t stride) { return stride > 1 && dims[1].size > 1; });
    const int64_t widest = has_transposed ? 32 : tile_length;
    tile.columns = std::clamp<int64_t>(dims[0].size, 1, widest);
    tile.rows = std::clamp<int64_t>(dims[1].size, 1, tile_length / tile.columns);
    across = (dims[0].size + tile.columns - 1) / tile.columns;
    down = (dims[1].size + tile.rows - 1) / tile.rows;
    tiles = out.numel() == 0 ? 0 : out.numel() / (dims[0].size * dims[1].size) * across * down;
  }

  // A block is used again once the last step that reads it has run.
  void add_steps(const Program& program) {
    std::array<size_t, Program::max_steps> last_readers{};
    for (size_t i = 0; i < program.steps.size(); ++i) {
      for (const Program::Operand operand : program.steps[i].operands) {
        if (operand.source == 't') {
          last_readers[operand.index] = i;
        }
      }
    }
    std::array<size_t, Program::max_steps> busy_until{};
    for (const Program::Step& step : program.steps) {
      const Function& function = *std::ranges::find(functions, step.function, &Function::name);
      auto* const free =
          std::ranges::find_if(busy_until, [&](size_t time) { return time <= steps.size(); });
      *free = last_readers[steps.size()];
      steps.push_back({routines().*function.routine, step.operands,
                       static_cast<size_t>(free - busy_until.begin())});
      cost += static_cast<int64_t>(function.cost);
    }
  }

  Steps steps_of(size_t tensor) const { return {dims[1].strides[tensor], dims[0].strides[tensor]}; }

  std::vector<float> numbers;
  std::vector<Dimension> dims;
  std::vector<Step> steps;
  int64_t cost = 0;
  Extent tile{};
  int64_t across = 0;
  int64_t down = 0;
  int64_t tiles = 0;
};

// One thread's share of the work.
class Worker {
 public:
  Worker(const Plan& plan, const Tensor& out, TensorList inputs)
      : plan_(plan), result_(inputs.size()) {
    for (size_t i = 0; i <= result_; ++i) {
      bases_[i] = (i < result_ ? inputs[i] : out).data<float>();
    }
  }

  void run(int64_t begin, int64_t end) {
    int64_t column = begin % plan_.across * plan_.tile.columns;
    int64_t row = begin / plan_.across % plan_.down * plan_.tile.rows;
    int64_t plane = begin / plan_.across / plan_.down;
    enter(plane);
    for (int64_t i = begin; i < end; ++i) {
      run_tile(row, column);
      if ((column += plan_.tile.columns) >= plan_.dims[0].size) {
        column = 0;
        row += plan_.tile.rows;
      }
      if (row >= plan_.dims[1].size && i + 1 < end) {
        row = 0;
        enter(++plane);
      }
    }
  }

 private:
  using Block = float[tile_length];

  void enter(int64_t plane) {
    planes_ = bases_;
    for (const Dimension& dim : std::span(plan_.dims).subspan(2)) {
      for (size_t i = 0; i <= result_; ++i) {
        planes_[i] += plane % dim.size * dim.strides[i];
      }
      plane /= dim.size;
    }
  }

  float* tile_of(size_t tensor, int64_t row, int64_t column) const {
    const Steps steps = plan_.steps_of(tensor);
    return planes_[tensor] + row * steps.row + column * steps.column;
  }

  // A tile that comes twice in succession, as a broadcast row does, is gathered once.
  const float* gathered(size_t input, const float* tile, Extent extent) {
    if (held_[input] != std::pair(tile, extent)) {
      held_[input] = {tile, extent};
      move_tile(staged_[input], {extent.columns, 1}, tile, plan_.steps_of(input), extent,
                sizeof(float));
    }
    return staged_[input];
  }

  void run_tile(int64_t row, int64_t column) {
    const Extent extent{std::min(plan_.tile.rows, plan_.dims[1].size - row),
                        std::min(plan_.tile.columns, plan_.dims[0].size - column)};
    std::array<const float*, max_tensors> inputs;
    std::array<int64_t, max_tensors> input_steps;
    for (size_t i = 0; i < result_; ++i) {
      const Steps steps = plan_.steps_of(i);
      const float* const tile = tile_of(i, row, column);
      input_steps[i] = steps.is_uniform(extent) ? 0 : 1;
      inputs[i] = input_steps[i] == 0 || steps.is_flat(extent) ? tile : gathered(i, tile, extent);
    }
    float* const out = tile_of(result_, row, column);
    const bool writes_directly = plan_.steps_of(result_).is_flat(extent);
    for (const Plan::Step& step : plan_.steps) {
      const bool is_last = &step == &plan_.steps.back();
      Row call{is_last && writes_directly ? out : blocks_[step.block], extent.count(), {}, {}};
      for (size_t i = 0; i < step.operands.size(); ++i) {
        const auto [source, index] = step.operands[i];
        if (source == 'x') {
          call.inputs[i] = inputs[index];
          call.steps[i] = input_steps[index];
        } else if (source == 't') {
          call.inputs[i] = blocks_[plan_.steps[index].block];
          call.steps[i] = 1;
        } else {
          call.inputs[i] = &plan_.numbers[index];
        }
      }
      step.routine(call);
    }
    if (!writes_directly) {
      move_tile(out, plan_.steps_of(result_), blocks_[plan_.steps.back().block],
                {extent.columns, 1}, extent, sizeof(float));
    }
  }

  alignas(64) Block blocks_[Program::max_steps];
  alignas(64) Block staged_[Program::max_inputs];
  const Plan& plan_;
  size_t result_;
  std::array<float*, max_tensors> bases_{};
  std::array<float*, max_tensors> planes_{};
  std::array<std::pair<const float*, Extent>, Program::max_inputs> held_{};
};

std::unique_ptr<Plan> make_plan(const Tensor& out, TensorList inputs, std::string_view program,
                                FloatList numbers) {
  return std::make_unique<Plan>(out, inputs, program, numbers);
}

void run_program(Call& call, const Tensor& out, TensorList inputs, std::string_view /*program*/,
                 FloatList /*numbers*/) {
  const Plan& plan = call.prepared<Plan>();
  parallel_for(call, plan.tiles, grain_for(plan.tile.count() * plan.cost),
               [&](int64_t begin, int64_t end) { Worker(plan, out, inputs).run(begin, end); });
}

}  // namespace

void add_program_kernels(const Kernels& kernels) {
  kernels.add("fused::pointwise(Tensor[] inputs, str program, float[] numbers) -> Tensor",
              run_program,
              {.dtypes = dtype_set({DType::float32}),
               .prepare = prepare_with<make_plan>,
               .flags = KR_KERNEL_REAL_TIME});
}

}  // namespace keyrail::cpu
