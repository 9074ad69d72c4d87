// The gates of LSTM and GRU cells.

namespace keyrail::cpu::HWY_NAMESPACE::dense {

// Each function has a pass of its own: one long formula would run out of registers.
inline void open_gates(const CellStep& step, int64_t first, int64_t count, Activation activation) {
  const int64_t start = first * step.units;
  const int64_t length = count * step.units;
  for_each_vector(start, start + length, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    lanes.store(Add(lanes.load(step.from_input + i), lanes.load(step.from_hidden + i)),
                step.gates + i);
  });
  activate(activation, step.gates + start, 1, length, 0);
}

inline void lstm_step(const CellStep& step) {
  enum { input, forget, candidate, output };
  open_gates(step, input, 2, Activation::sigmoid);
  open_gates(step, candidate, 1, Activation::tanh);
  open_gates(step, output, 1, Activation::sigmoid);
  for_each_vector(0, step.units, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    const auto gate = [&](int64_t which) KEYRAIL_VECTOR_LAMBDA {
      return lanes.load(step.gates + which * step.units + i);
    };
    const Vector cell =
        MulAdd(gate(forget), lanes.load(step.state + i), Mul(gate(input), gate(candidate)));
    lanes.store(cell, step.cell + i);
    lanes.store(Mul(gate(output), math::tanh(cell)), step.hidden + i);
  });
}

inline void gru_step(const CellStep& step) {
  enum { reset, update, candidate, last_hidden, hidden_share };
  open_gates(step, reset, 2, Activation::sigmoid);
  for_each_vector(0, step.units, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    const auto at = [&](int64_t which) { return which * step.units + i; };
    const Vector state = lanes.load(step.state + i);
    const Vector share = lanes.load(step.from_hidden + at(candidate));
    const Vector fresh = math::tanh(MulAdd(lanes.load(step.gates + at(reset)), share,
                                           lanes.load(step.from_input + at(candidate))));
    lanes.store(MulAdd(lanes.load(step.gates + at(update)), Sub(state, fresh), fresh),
                step.hidden + i);
    lanes.store(fresh, step.gates + at(candidate));
    lanes.store(state, step.gates + at(last_hidden));
    lanes.store(share, step.gates + at(hidden_share));
  });
}

}  // namespace keyrail::cpu::HWY_NAMESPACE::dense
