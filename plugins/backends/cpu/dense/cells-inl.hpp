// The gates of LSTM and GRU cells. Each function of the gates has a pass of its own, since one long
// formula would run out of registers.

namespace keyrail::cpu::HWY_NAMESPACE::dense {

inline void lstm_step(int64_t units, float* gates, float* hidden, float* cell) {
  enum { input, forget, candidate, output };
  activate(Activation::sigmoid, gates + input * units, 1, 2 * units, 0);
  activate(Activation::tanh, gates + candidate * units, 1, units, 0);
  activate(Activation::sigmoid, gates + output * units, 1, units, 0);
  for_each_vector(0, units, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    const auto gate = [&](int64_t which)
                          KEYRAIL_VECTOR_LAMBDA { return lanes.load(gates + which * units + i); };
    const Vector next =
        MulAdd(gate(forget), lanes.load(cell + i), Mul(gate(input), gate(candidate)));
    lanes.store(next, cell + i);
    lanes.store(Mul(gate(output), math::tanh(next)), hidden + i);
  });
}

inline void gru_step(int64_t units, float* gates, const float* from_hidden, float* hidden) {
  enum { reset, update, candidate };
  for_each_vector(0, 2 * units, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    lanes.store(math::sigmoid(Add(lanes.load(gates + i), lanes.load(from_hidden + i))), gates + i);
  });
  for_each_vector(0, units, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    const auto gate = [&](int64_t which)
                          KEYRAIL_VECTOR_LAMBDA { return lanes.load(gates + which * units + i); };
    const Vector share = lanes.load(from_hidden + candidate * units + i);
    const Vector fresh = math::tanh(MulAdd(gate(reset), share, gate(candidate)));
    lanes.store(MulAdd(gate(update), Sub(lanes.load(hidden + i), fresh), fresh), hidden + i);
  });
}

}  // namespace keyrail::cpu::HWY_NAMESPACE::dense
