// LSTM, GRU and plain recurrent networks, over whole sequences and for one step.
#include "declarations.hpp"
#include "nn/packing.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// Only an LSTM has `cell`.
struct State {
  Tensor hidden;
  Tensor cell = {};
};

// Of one direction of one layer. Only the first two are always there.
struct Weights {
  Tensor input;
  Tensor hidden;
  Tensor input_bias;
  Tensor hidden_bias;
  Tensor projection = {};
};

struct Cell {
  int64_t gates;
  // The next state, from what the input and the hidden state give to the gates.
  State (*next)(const Tensor& from_input, const Tensor& from_hidden, const State& state);
};

// ---- The cells ----

State lstm_next(const Tensor& from_input, const Tensor& from_hidden, const State& state) {
  enum { input, forget, candidate, output };
  const std::vector<Tensor> gates = chunk(from_input + from_hidden, 4, 1);
  const Tensor cell =
      sigmoid(gates[forget]) * state.cell + sigmoid(gates[input]) * tanh(gates[candidate]);
  return {sigmoid(gates[output]) * tanh(cell), cell};
}

State gru_next(const Tensor& from_input, const Tensor& from_hidden, const State& state) {
  enum { reset, update, candidate };
  const std::vector<Tensor> x = chunk(from_input, 3, 1);
  const std::vector<Tensor> h = chunk(from_hidden, 3, 1);
  const Tensor fresh = tanh(x[candidate] + sigmoid(x[reset] + h[reset]) * h[candidate]);
  return {fresh + sigmoid(x[update] + h[update]) * (state.hidden - fresh)};
}

State tanh_next(const Tensor& from_input, const Tensor& from_hidden, const State& /*state*/) {
  return {tanh(from_input + from_hidden)};
}

State relu_next(const Tensor& from_input, const Tensor& from_hidden, const State& /*state*/) {
  return {relu(from_input + from_hidden)};
}

constexpr Cell lstm_kind = {4, lstm_next};
constexpr Cell gru_kind = {3, gru_next};
constexpr Cell tanh_kind = {1, tanh_next};
constexpr Cell relu_kind = {1, relu_next};

// ---- One step ----

// The sizes are exact, since the cells' arithmetic would broadcast wrong ones without complaint.
// The states have the sizes `leading` before their features. `input` gives the dtype.
void check_step(const Cell& cell, const Tensor& input, int64_t features, Dims leading,
                const State& state, const Weights& weights) {
  require_floating("input", input);
  require_rank("the hidden state", state.hidden, leading.length() + 1);
  const int64_t outputs = state.hidden.size(-1);
  const int64_t units = weights.projection ? state.cell.size(-1) : outputs;
  if (units == 0) {
    fail(ErrorKind::value, "the state must have at least one feature");
  }
  const int64_t rows = product({cell.gates, units});

  const auto require = [&](std::string_view name, const Tensor& tensor, IntList sizes) {
    require_same_dtype(name, tensor, "input", input);
    require_sizes(name, tensor, sizes);
  };
  leading.push_back(outputs);
  require("the hidden state", state.hidden, leading);
  leading.back() = units;
  require("the cell state", state.cell, leading);
  require("weight_ih", weights.input, {rows, features});
  require("weight_hh", weights.hidden, {rows, outputs});
  require("bias_ih", weights.input_bias, {rows});
  require("bias_hh", weights.hidden_bias, {rows});
  require("weight_hr", weights.projection, {outputs, units});
}

void check_cell(const Cell& cell, const Tensor& input, const State& state, const Weights& weights) {
  require_rank("input", input, 2);
  check_step(cell, input, input.size(1), {input.size(0)}, state, weights);
}

State step(const Cell& cell, const Tensor& from_input, const State& state, const Weights& weights) {
  State next =
      cell.next(from_input, linear(state.hidden, weights.hidden, weights.hidden_bias), state);
  if (weights.projection) {
    next.hidden = linear(next.hidden, weights.projection);
  }
  return next;
}

State run_cell(const Cell& cell, const Tensor& input, const State& state, const Weights& weights) {
  check_cell(cell, input, state, weights);
  return step(cell, linear(input, weights.input, weights.input_bias), state, weights);
}

// ---- A sequence ----

// The sequences after the first `from_input.size(0)` have no such step, and keep their state.
Tensor step_of_longest(const Cell& cell, const Tensor& from_input, State& state,
                       const Weights& weights) {
  const int64_t active = from_input.size(0);
  if (active == state.hidden.size(0)) {
    state = step(cell, from_input, state, weights);
    return state.hidden;
  }
  const auto head = [&](const Tensor& x) { return x ? slice(x, 0, 0, active) : x; };
  const auto updated = [&](const Tensor& x, const Tensor& next) {
    return x ? cat({next, slice(x, 0, active)}) : x;
  };
  const State next = step(cell, from_input, {head(state.hidden), head(state.cell)}, weights);
  state = {updated(state.hidden, next.hidden), updated(state.cell, next.cell)};
  return next.hidden;
}

// Takes and returns packed rows, and leaves the last state in `state`.
Tensor run_direction(const Cell& cell, const Tensor& input, IntList batch_sizes, State& state,
                     const Weights& weights, bool backward) {
  // The input's share of the gates needs no state, so one product serves every step.
  std::vector<Tensor> steps =
      split_with_sizes(linear(input, weights.input, weights.input_bias), batch_sizes);
  for (size_t i = 0; i < steps.size(); ++i) {
    Tensor& at_time = steps[backward ? steps.size() - 1 - i : i];
    at_time = step_of_longest(cell, at_time, state, weights);
  }
  return cat(steps);
}

// `params` holds, for each direction of each layer, two weights, then any biases and projection.
std::vector<Weights> split_weights(TensorList params, int64_t count, bool biased, bool projected) {
  const int64_t each = 2 + (biased ? 2 : 0) + (projected ? 1 : 0);
  if (params.length() != product({count, each})) {
    fail(ErrorKind::value, "params must have ", each, " tensors for each of the ", count,
         " layers and directions, got ", params.size());
  }
  std::vector<Weights> weights;
  for (int64_t i = 0; i < params.length(); i += each) {
    weights.push_back({params[i], params[i + 1], biased ? params[i + 2] : Tensor(),
                       biased ? params[i + 3] : Tensor(),
                       projected ? params[i + each - 1] : Tensor()});
  }
  return weights;
}

// Gives the weights of each direction of each layer. `start` has a first dimension of as many.
std::vector<Weights> check_network(const Cell& cell, const Tensor& input, int64_t steps,
                                   int64_t batch, const State& start, TensorList params,
                                   bool biased, int64_t layers, int64_t directions) {
  if (steps < 1 || layers < 1) {
    fail(ErrorKind::value, "there must be at least one step and one layer, got ", steps, " and ",
         layers);
  }
  const int64_t count = product({layers, directions});
  require_sizes("the hidden state", start.hidden, {count, batch, start.hidden.size(-1)});
  if (start.cell) {
    require_sizes("the cell state", start.cell, {count, batch, start.cell.size(-1)});
  }
  const bool projected = start.cell && start.cell.size(2) != start.hidden.size(2);
  std::vector<Weights> weights = split_weights(params, count, biased, projected);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t features = i < directions ? input.size(-1) : directions * start.hidden.size(2);
    check_step(cell, input, features, {count, batch}, start, weights[i]);
  }
  return weights;
}

// The output rows and the last states.
std::tuple<Tensor, Tensor, Tensor> run_packed(const Cell& cell, Tensor sequence,
                                              IntList batch_sizes, const State& start,
                                              TensorList params, bool biased, int64_t layers,
                                              double p, bool train, bool bidirectional) {
  require_rank("data", sequence, 2);
  const int64_t directions = bidirectional ? 2 : 1;
  const std::vector<Weights> weights =
      check_network(cell, sequence, batch_sizes.length(), batch_sizes.empty() ? 0 : batch_sizes[0],
                    start, params, biased, layers, directions);

  std::vector<Tensor> hiddens;
  std::vector<Tensor> cells;
  for (int64_t layer = 0; layer < layers; ++layer) {
    const Tensor below = layer > 0 ? dropout(sequence, p, train) : sequence;
    std::vector<Tensor> outputs;
    for (int64_t direction = 0; direction < directions; ++direction) {
      const int64_t i = layer * directions + direction;
      State state = {select(start.hidden, 0, i), start.cell ? select(start.cell, 0, i) : Tensor()};
      outputs.push_back(run_direction(cell, below, batch_sizes, state, weights[i], direction == 1));
      hiddens.push_back(state.hidden);
      cells.push_back(state.cell);
    }
    sequence = bidirectional ? cat(outputs, 1) : outputs[0];
  }
  return {sequence, stack(hiddens), start.cell ? stack(cells) : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor> run_network(const Cell& cell, const Tensor& input,
                                               const State& start, TensorList params, bool biased,
                                               int64_t layers, double p, bool train,
                                               bool bidirectional, bool batch_first) {
  require_rank("input", input, 3);
  const Tensor padded = batch_first ? transpose(input, 0, 1) : input;
  const std::vector<int64_t> batch_sizes(padded.size(0), padded.size(1));
  const auto [rows, hidden, last_cell] =
      run_packed(cell, flatten(padded, 0, 1), batch_sizes, start, params, biased, layers, p, train,
                 bidirectional);
  const Tensor output = unflatten(rows, 0, padded.sizes().first(2));
  return {batch_first ? transpose(output, 0, 1) : output, hidden, last_cell};
}

// ---- The operators ----

State state_of(TensorList hx) {
  if (hx.size() != 2) {
    fail(ErrorKind::value, "hx must be a hidden state and a cell state, got ", hx.size(),
         " tensors");
  }
  return {hx[0], hx[1]};
}

State state_of(const Tensor& hx) { return {hx}; }

void add_states(Shapes& out, const State& state) {
  out.add(state.hidden.sizes(), state.hidden.dtype());
  if (state.cell) {
    out.add(state.cell.sizes(), state.cell.dtype());
  }
}

// `Hx` is how the operator takes its state.
template <const Cell& cell, class Hx>
void cell_shape(Shapes& out, const Tensor& input, Hx hx, const Tensor& w_ih, const Tensor& w_hh,
                const Tensor& b_ih, const Tensor& b_hh) {
  const State state = state_of(hx);
  check_cell(cell, input, state, {w_ih, w_hh, b_ih, b_hh});
  add_states(out, state);
}

// The output is stored step after step, also when the batch comes first in its sizes.
template <const Cell& cell, class Hx>
void network_shape(Shapes& out, const Tensor& input, Hx hx, TensorList params, bool biased,
                   int64_t layers, double /*p*/, bool /*train*/, bool bidirectional,
                   bool batch_first) {
  const State start = state_of(hx);
  require_rank("input", input, 3);
  const int64_t batch = input.size(batch_first ? 0 : 1);
  const int64_t directions = bidirectional ? 2 : 1;
  check_network(cell, input, input.size(batch_first ? 1 : 0), batch, start, params, biased, layers,
                directions);
  const int64_t width = product({directions, start.hidden.size(2)});
  const int64_t step_size = product({std::max<int64_t>(batch, 1), width});
  out.add({input.size(0), input.size(1), width},
          {batch_first ? width : step_size, batch_first ? step_size : width, 1}, input.dtype());
  add_states(out, start);
}

std::tuple<Tensor, Tensor, Tensor> lstm_network(const Tensor& input, TensorList hx,
                                                TensorList params, bool biased, int64_t layers,
                                                double p, bool train, bool bidirectional,
                                                bool batch_first) {
  return run_network(lstm_kind, input, state_of(hx), params, biased, layers, p, train,
                     bidirectional, batch_first);
}

template <const Cell& cell>
std::tuple<Tensor, Tensor> network(const Tensor& input, const Tensor& hx, TensorList params,
                                   bool biased, int64_t layers, double p, bool train,
                                   bool bidirectional, bool batch_first) {
  const auto results =
      run_network(cell, input, {hx}, params, biased, layers, p, train, bidirectional, batch_first);
  return {std::get<0>(results), std::get<1>(results)};
}

std::tuple<Tensor, Tensor, Tensor> packed_lstm(const Tensor& data, const Tensor& batch_sizes,
                                               TensorList hx, TensorList params, bool biased,
                                               int64_t layers, double p, bool train,
                                               bool bidirectional) {
  return run_packed(lstm_kind, data, read_batch_sizes(batch_sizes, data), state_of(hx), params,
                    biased, layers, p, train, bidirectional);
}

template <const Cell& cell>
std::tuple<Tensor, Tensor> packed_network(const Tensor& data, const Tensor& batch_sizes,
                                          const Tensor& hx, TensorList params, bool biased,
                                          int64_t layers, double p, bool train,
                                          bool bidirectional) {
  const auto results = run_packed(cell, data, read_batch_sizes(batch_sizes, data), {hx}, params,
                                  biased, layers, p, train, bidirectional);
  return {std::get<0>(results), std::get<1>(results)};
}

std::tuple<Tensor, Tensor> lstm_step(const Tensor& input, TensorList hx, const Tensor& w_ih,
                                     const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
  const State next = run_cell(lstm_kind, input, state_of(hx), {w_ih, w_hh, b_ih, b_hh});
  return {next.hidden, next.cell};
}

template <const Cell& cell>
Tensor one_step(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                const Tensor& b_ih, const Tensor& b_hh) {
  return run_cell(cell, input, {hx}, {w_ih, w_hh, b_ih, b_hh}).hidden;
}

}  // namespace

void declare_recurrent(Declarations& ops) {
  ops.composite(
         "lstm.input(Tensor input, Tensor[] hx, Tensor[] params, bool has_biases, int num_layers, "
         "float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor, "
         "Tensor)",
         lstm_network)
      .shape(network_shape<lstm_kind, TensorList>);
  ops.composite(
         "gru.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, "
         "float "
         "dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)",
         network<gru_kind>)
      .shape(network_shape<gru_kind, const Tensor&>);
  ops.composite(
      "rnn_tanh.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, "
      "float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)",
      network<tanh_kind>);
  ops.composite(
      "rnn_relu.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, "
      "float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)",
      network<relu_kind>);

  ops.composite(
      "lstm.data(Tensor data, Tensor batch_sizes, Tensor[] hx, Tensor[] params, bool has_biases, "
      "int num_layers, float dropout, bool train, bool bidirectional) -> (Tensor, Tensor, Tensor)",
      packed_lstm);
  ops.composite(
      "gru.data(Tensor data, Tensor batch_sizes, Tensor hx, Tensor[] params, bool has_biases, int "
      "num_layers, float dropout, bool train, bool bidirectional) -> (Tensor, Tensor)",
      packed_network<gru_kind>);
  ops.composite(
      "rnn_tanh.data(Tensor data, Tensor batch_sizes, Tensor hx, Tensor[] params, bool has_biases, "
      "int num_layers, float dropout, bool train, bool bidirectional) -> (Tensor, Tensor)",
      packed_network<tanh_kind>);
  ops.composite(
      "rnn_relu.data(Tensor data, Tensor batch_sizes, Tensor hx, Tensor[] params, bool has_biases, "
      "int num_layers, float dropout, bool train, bool bidirectional) -> (Tensor, Tensor)",
      packed_network<relu_kind>);

  ops.composite(
         "lstm_cell(Tensor input, Tensor[] hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, "
         "Tensor? "
         "b_hh=None) -> (Tensor, Tensor)",
         lstm_step)
      .shape(cell_shape<lstm_kind, TensorList>);
  ops.composite(
         "gru_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? "
         "b_hh=None) -> Tensor",
         one_step<gru_kind>)
      .shape(cell_shape<gru_kind, const Tensor&>);
  ops.composite(
      "rnn_tanh_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? "
      "b_hh=None) -> Tensor",
      one_step<tanh_kind>);
  ops.composite(
      "rnn_relu_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? "
      "b_hh=None) -> Tensor",
      one_step<relu_kind>);
}

}  // namespace keyrail::aten
