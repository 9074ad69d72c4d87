// LSTMs and GRUs in float32: a cell, or a whole network, as one kernel. Projections, dropout and
// other dtypes are left to the decompositions.
#include <algorithm>

#include "copy.hpp"
#include "dense/kernels.hpp"
#include "dense/matrix_routines.hpp"
#include "dense/packed_weights.hpp"
#include "dense/scratch.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// The input's share of the gates needs no state, so one product serves about this many rows.
constexpr int64_t rows_at_once = 192;
// The time that a unit's gates take, as `grain_for` counts it.
constexpr int64_t unit_cost = 30;

// The arguments that the four operators share, and those of a network.
enum : size_t {
  input_at,
  state_at,
  weights_at,
  biased_at,
  layers_at,
  dropout_at,
  train_at,
  bidirectional_at,
  batch_first_at
};
// The parameters of one direction of one layer.
enum : size_t { input_weight, hidden_weight, input_bias, hidden_bias };

// A call of any of the four operators. A cell is a network of one layer that takes one step.
class Network {
 public:
  explicit Network(const Call& call)
      : call_(call),
        is_cell_(call.args().size() <= batch_first_at),
        is_lstm_(call.args()[state_at].kind != KR_KIND_TENSOR) {
    if (!is_cell_) {
      layers_ = call.arg<int64_t>(layers_at);
      directions_ = call.arg<bool>(bidirectional_at) ? 2 : 1;
      time_dim_ = call.arg<bool>(batch_first_at) ? 1 : 0;
      steps_ = input().size(time_dim_);
    }
    batch_ = first_state(0).size(-2);
    units_ = first_state(0).size(-1);
  }

  bool is_supported() const {
    const bool drops =
        !is_cell_ && call_.arg<double>(dropout_at) != 0 && layers_ > 1 &&
        (call_.arg<bool>(train_at) || !is_probability(call_.arg<double>(dropout_at)));
    bool supported = !drops && input().numel() > 0 && first_state(is_lstm_).size(-1) == units_;
    for (int64_t i = 0; supported && i < layers_ * directions_; ++i) {
      for (const size_t which : {input_bias, hidden_bias}) {
        supported = supported && (!parameter(i, which) || parameter(i, which).is_contiguous());
      }
    }
    return supported;
  }

  bool fits_the_stack() const { return room_for(1) <= StackRoom::capacity; }

  /// The two weights of each direction of each layer.
  std::vector<PackedWeight> pack() const {
    std::vector<PackedWeight> packed(2 * layers_ * directions_);
    for (size_t i = 0; i < packed.size(); ++i) {
      packed[i] = panels_of(call_, parameter(i / 2, i % 2), true);
    }
    return packed;
  }

  void run(std::span<const PackedWeight> packed) const {
    int64_t chunk = std::min(steps_, divide_up(rows_at_once, batch_));
    if (fits_the_stack()) {
      chunk = std::min(chunk, 1 + (StackRoom::capacity - room_for(1)) / step_size());
    }
    const StackRoom room(room_for(chunk));
    for (size_t i = 0; i < (is_lstm_ ? 2 : 1); ++i) {
      copy_into(call_, last_state(i), first_state(i));
    }
    const int64_t width = directions_ * units_;
    const Matrices<float> between{room.data() + room_for(chunk) - between_size(), width, 1,
                                  batch_ * width};
    Matrices<const float> below = by_time(input());
    for (int64_t layer = 0; layer < layers_; ++layer) {
      // The layers write to the result and to `between` in turn, and the last to the result.
      const Matrices<float> above = (layers_ - layer) % 2 == 0 ? between : output();
      for (int64_t direction = 0; direction < directions_; ++direction) {
        const int64_t i = layer * directions_ + direction;
        run_pass({i, direction == 1, packed.subspan(2 * i, 2), below,
                  above.from(0, 0, direction * units_)},
                 chunk, room.data());
      }
      below = above;
    }
  }

 private:
  // One direction of one layer. The batches of its matrices are the steps in time.
  struct Pass {
    int64_t index;
    bool is_backward;
    std::span<const PackedWeight> packed;
    Matrices<const float> input;
    Matrices<float> output;
  };

  static bool is_probability(double p) { return p >= 0 && p <= 1; }

  const Tensor& input() const { return call_.arg<Tensor>(input_at); }
  const Tensor& result(size_t i) const { return unbox<Tensor>(call_.slots()[i]); }
  Matrices<float> output() const { return is_cell_ ? Matrices<float>() : by_time(result(0)); }

  // The hidden state is 0, and an LSTM's cell is 1. The last states are contiguous.
  const Tensor& first_state(size_t i) const {
    return is_lstm_ ? call_.arg<TensorList>(state_at)[i] : call_.arg<Tensor>(state_at);
  }
  const Tensor& last_state(size_t i) const { return result(is_cell_ ? i : 1 + i); }

  const Tensor& parameter(size_t pass, size_t which) const {
    static const Tensor none;
    if (is_cell_) {
      return call_.arg<Tensor>(weights_at + which);
    }
    const size_t each = call_.arg<bool>(biased_at) ? 4 : 2;
    return which < each ? call_.arg<TensorList>(weights_at)[pass * each + which] : none;
  }

  Matrices<float> by_time(const Tensor& sequence) const {
    return {sequence.data<float>(), sequence.stride(is_cell_ ? 0 : 1 - time_dim_),
            sequence.stride(-1), is_cell_ ? 0 : sequence.stride(time_dim_)};
  }

  int64_t gates() const { return (is_lstm_ ? 4 : 3) * units_; }
  int64_t step_size() const { return batch_ * gates(); }
  int64_t between_size() const { return layers_ > 1 ? steps_ * batch_ * directions_ * units_ : 0; }

  // The gates of `chunk` steps, a GRU's share from its hidden state, and what layers hand on.
  int64_t room_for(int64_t chunk) const {
    return (chunk + (is_lstm_ ? 0 : 1)) * step_size() + between_size();
  }

  void apply_weight(const Pass& pass, size_t which, MatrixProduct<float> product) const {
    const Tensor& weight = parameter(pass.index, which);
    const Tensor& bias = parameter(pass.index, input_bias + which);
    const Ending ending{bias ? bias.data<float>() : nullptr};
    product.columns = gates();
    product.depth = weight.size(1);
    if (const PackedWeight& panels = pass.packed[which]) {
      return multiply_by_packed(call_, product, panels->data(), ending);
    }
    product.right = {weight.data<float>(), weight.stride(1), weight.stride(0)};
    multiply(call_, product, ending);
  }

  // The input's share of the gates, for `count` steps.
  void project(const Pass& pass, Matrices<const float> input, int64_t count, float* out) const {
    MatrixProduct<float> product{};
    product.batches = count;
    product.rows = batch_;
    product.left = input;
    product.out = {out, gates(), 1, step_size()};
    if (input.batch_stride == batch_ * input.row_stride) {
      product.rows *= std::exchange(product.batches, 1);
    } else if (count > batch_) {
      std::swap(product.batches, product.rows);
      std::swap(product.left.batch_stride, product.left.row_stride);
      std::swap(product.out.batch_stride, product.out.row_stride);
    }
    apply_weight(pass, input_weight, product);
  }

  // `opened` holds the input's share of the gates.
  void step(const Pass& pass, int64_t time, float* opened, float* from_hidden) const {
    const int64_t start = pass.index * batch_ * units_;
    float* const hidden = last_state(0).data<float>() + start;
    float* const cell = is_lstm_ ? last_state(1).data<float>() + start : nullptr;
    MatrixProduct<float> product{};
    product.rows = batch_;
    product.left = {hidden, units_};
    product.out = {is_lstm_ ? opened : from_hidden, gates()};
    product.addend = {is_lstm_ ? opened : nullptr, gates()};
    apply_weight(pass, hidden_weight, product);

    parallel_for(call_, batch_, grain_for(units_ * unit_cost), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        float* const state = hidden + i * units_;
        if (is_lstm_) {
          matrix_routines().lstm_step(units_, opened + i * gates(), state, cell + i * units_);
        } else {
          matrix_routines().gru_step(units_, opened + i * gates(), from_hidden + i * gates(),
                                     state);
        }
        if (pass.output.data != nullptr) {
          std::copy_n(state, units_, pass.output.from(time, i, 0).data);
        }
      }
    });
  }

  void run_pass(const Pass& pass, int64_t chunk, float* room) const {
    for (int64_t done = 0; done < steps_; done += chunk) {
      const int64_t count = std::min(chunk, steps_ - done);
      const int64_t first = pass.is_backward ? steps_ - done - count : done;
      project(pass, pass.input.from(first, 0, 0), count, room);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t at = pass.is_backward ? count - 1 - i : i;
        step(pass, first + at, room + at * step_size(), room + chunk * step_size());
      }
    }
  }

  const Call& call_;
  bool is_cell_;
  bool is_lstm_;
  int64_t layers_ = 1;
  int64_t directions_ = 1;
  int64_t time_dim_ = 0;
  int64_t steps_ = 1;
  int64_t batch_;
  int64_t units_;
};

using Packed = std::vector<PackedWeight>;

template <bool on_stack>
std::unique_ptr<Packed> prepare(Call& call) {
  const Network network(call);
  const bool takes = network.is_supported() && (!on_stack || network.fits_the_stack());
  return takes ? std::make_unique<Packed>(network.pack()) : nullptr;
}

void run(Call& call) { Network(call).run(call.prepared<Packed>()); }

}  // namespace

void add_recurrent_kernels(const Kernels& kernels) {
  constexpr kr_dtype_set dtypes = dtype_set({DType::float32});
  for (const char* schema : {
           "aten::lstm.input(Tensor input, Tensor[] hx, Tensor[] params, bool has_biases, int "
           "num_layers, float dropout, bool train, bool bidirectional, bool batch_first) -> "
           "(Tensor, Tensor, Tensor)",
           "aten::gru.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int "
           "num_layers, float dropout, bool train, bool bidirectional, bool batch_first) -> "
           "(Tensor, Tensor)",
           "aten::lstm_cell(Tensor input, Tensor[] hx, Tensor w_ih, Tensor w_hh, Tensor? "
           "b_ih=None, Tensor? b_hh=None) -> (Tensor, Tensor)",
           "aten::gru_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, "
           "Tensor? b_hh=None) -> Tensor",
       }) {
    kernels.add(schema, run, real_time(dtypes, prepare_with<prepare<true>>));
    kernels.add(schema, run, {.dtypes = dtypes, .prepare = prepare_with<prepare<false>>});
  }
}

}  // namespace keyrail::cpu
