// The references are the decompositions in float64, which share no code with the kernels.
#include <keyrail/scope.hpp>

#include "array.hpp"

namespace {

using kr::DType;
using kr::Tensor;
using Tensors = std::vector<Tensor>;

// Scaled, so that the gates do not saturate.
Tensor fractions(const Ints& sizes, const Storing& storing = {}) {
  const Tensor tensor = small_integers(sizes, storing);
  return aten("mul_.Tensor", tensor, 0.125);
}

Tensors in_float64(Tensors tensors) {
  for (Tensor& tensor : tensors) {
    tensor = tensor.to(DType::float64);
  }
  return tensors;
}

void check_same(const kr::Results& actual, const kr::Results& expected) {
  for (size_t i = 0; i < actual.size(); ++i) {
    CHECK(distance(actual.tensor(i), expected.tensor(i)) <= 2e-6);
  }
}

struct Network {
  int64_t steps;
  int64_t batch;
  int64_t units;
  int64_t layers;
  bool is_bidirectional;
  bool is_batch_first;
  bool is_biased;
};

void check_network(bool is_lstm, const Network& net, const Storing& storing) {
  constexpr int64_t features = 5;
  const int64_t directions = net.is_bidirectional ? 2 : 1;
  const int64_t gates = (is_lstm ? 4 : 3) * net.units;
  Tensors params;
  for (int64_t i = 0; i < net.layers * directions; ++i) {
    params.push_back(
        fractions({gates, i < directions ? features : directions * net.units}, storing));
    params.push_back(fractions({gates, net.units}, storing));
    if (net.is_biased) {
      params.insert(params.end(), {fractions({gates}), fractions({gates})});
    }
  }
  const Storing loose{.arrangement = storing.arrangement};
  const Ints state = {net.layers * directions, net.batch, net.units};
  const Tensors data = {fractions(net.is_batch_first ? Ints{net.batch, net.steps, features}
                                                     : Ints{net.steps, net.batch, features},
                                  loose),
                        fractions(state, loose), fractions(state, loose)};
  const auto run = [&](const Tensors& in, const Tensors& weights) {
    return kr::Operator(is_lstm ? "aten::lstm.input" : "aten::gru.input")
        .call_boxed(kr::List<kr_value>{
            box(in[0]), is_lstm ? box(kr::TensorList(&in[1], 2)) : box(in[1]), kr::box(weights),
            kr::box(net.is_biased), kr::box(net.layers), kr::box(0.0), kr::box(false),
            kr::box(net.is_bidirectional), kr::box(net.is_batch_first)});
  };
  check_same(run(data, params), run(in_float64(data), in_float64(params)));
}

}  // namespace

TEST_CASE("LSTMs and GRUs are right for any layers, directions, lengths and strides") {
  const kr::Scope scope({.threads = 2});
  for (const bool is_lstm : {true, false}) {
    for (const Network& net : {Network{1, 1, 16, 1, false, false, true},
                               {7, 3, 5, 3, true, true, true},
                               {2, 9, 11, 2, false, true, false},
                               {210, 1, 19, 1, true, false, true},
                               {3, 170, 21, 2, true, false, true}}) {
      INFO("lstm ", is_lstm, ", ", net.steps, " steps of ", net.batch);
      check_network(is_lstm, net, {.is_constant = true});
      check_network(is_lstm, net, {.arrangement = Arrangement::spread});
    }
  }
}

TEST_CASE("an LSTM cell and a GRU cell are right, with one bias or two") {
  for (const int64_t gates : {4, 3}) {
    const Tensors given = {fractions({3, 7}, {.arrangement = Arrangement::column_major}),
                           fractions({3, 10}),
                           fractions({3, 10}, {.arrangement = Arrangement::spread}),
                           fractions({gates * 10, 7}, {.is_constant = true}),
                           fractions({gates * 10, 10}, {.is_constant = true}),
                           fractions({gates * 10})};
    for (const bool has_both : {false, true}) {
      const auto run = [&](const Tensors& in) {
        return kr::Operator(gates == 4 ? "aten::lstm_cell" : "aten::gru_cell")
            .call_boxed(kr::List<kr_value>{
                box(in[0]), gates == 4 ? box(kr::TensorList(&in[1], 2)) : box(in[2]), box(in[3]),
                box(in[4]), has_both ? box(in[5]) : kr_value{}, box(in[5])});
      };
      check_same(run(given), run(in_float64(given)));
    }
  }
}
