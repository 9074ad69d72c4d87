#include <keyrail/scope.hpp>

#include <cmath>

#include "array.hpp"

namespace {

using kr::DType;
using kr::Tensor;

struct Attention {
  Tensor query;
  Tensor key;
  Tensor value;
  Tensor mask = {};
  bool is_causal = false;
  std::optional<double> scale = {};

  Tensor run() const {
    return aten("scaled_dot_product_attention", query, key, value, mask, 0.0, is_causal, scale,
                key.size(1) != query.size(1));
  }

  // What each query adds to its score for each key.
  Array biases() const {
    Array out(Ints{query.size(0), query.size(1), query.size(2), key.size(2)});
    const Array given = mask ? Array(mask) : Array(Ints{});
    const bool is_boolean = mask && mask.dtype() == DType::boolean;
    for (const Ints& at : indices_of(out.sizes)) {
      const bool is_hidden = (is_causal && at[3] > at[2]) || (is_boolean && given(at) == 0);
      out(at) = is_hidden ? -HUGE_VAL : (is_boolean ? 0 : given(at));
    }
    return out;
  }

  // The scores are small enough for exp in doubles.
  Array reference() const {
    const Array queries(query);
    const Array keys(key);
    const Array values(value);
    const Array bias = biases();
    Array out(Ints{query.size(0), query.size(1), query.size(2), value.size(3)});
    for (const Ints& at : indices_of({query.size(0), query.size(1), query.size(2)})) {
      const int64_t head = at[1] / (query.size(1) / key.size(1));
      std::vector<double> weights;
      double total = 0;
      for (int64_t s = 0; s < key.size(2); ++s) {
        double score = 0;
        for (int64_t e = 0; e < key.size(3); ++e) {
          score += queries({at[0], at[1], at[2], e}) * keys({at[0], head, s, e});
        }
        score *= scale.value_or(1 / std::sqrt(key.size(3)));
        total += weights.emplace_back(std::exp(score + bias({at[0], at[1], at[2], s})));
      }
      for (int64_t s = 0; s < key.size(2) && total != 0; ++s) {
        for (int64_t e = 0; e < value.size(3); ++e) {
          out({at[0], at[1], at[2], e}) += weights[s] / total * values({at[0], head, s, e});
        }
      }
    }
    return out;
  }

  double error() const { return distance(run(), reference()); }
};

Attention attention_of(int64_t queries, int64_t keys, const Storing& storing = {}) {
  return {small_integers({2, 2, queries, 5}, storing), small_integers({2, 2, keys, 5}, storing),
          small_integers({2, 2, keys, 3}, storing)};
}

constexpr double tolerance = 1e-5;

}  // namespace

TEST_CASE("attention is right for any lengths and strides, causal or not") {
  for (const Ints& lengths : {Ints{1, 1}, Ints{1, 20}, Ints{9, 70}, Ints{100, 17}}) {
    for (const Arrangement arrangement :
         {Arrangement::row_major, Arrangement::column_major, Arrangement::spread}) {
      INFO(lengths, ", arrangement ", arrangement);
      Attention attention = attention_of(lengths[0], lengths[1], {.arrangement = arrangement});
      CHECK(attention.error() <= tolerance);
      attention.is_causal = true;
      attention.scale = 0.25;
      CHECK(attention.error() <= tolerance);
    }
  }
}

TEST_CASE("causal attention is right across blocks of queries") {
  const Tensor tokens = small_integers({1, 1, 200, 2});
  CHECK(Attention{tokens, tokens, tokens, {}, true}.error() <= tolerance);
}

TEST_CASE("attention broadcasts a boolean or an additive mask") {
  Attention attention = attention_of(7, 18);
  for (const Ints& sizes : {Ints{7, 18}, Ints{7, 1}, Ints{2, 1, 1, 18}, Ints{2, 7, 18}}) {
    for (const DType dtype : {DType::boolean, DType::float32}) {
      for (const Arrangement arrangement : {Arrangement::row_major, Arrangement::spread}) {
        INFO(sizes, ", ", kr::name_of(dtype), ", arrangement ", arrangement);
        attention.mask = small_integers(sizes, {dtype, arrangement});
        CHECK(attention.error() <= tolerance);
      }
    }
  }
  attention.mask = small_integers({18}, {DType::boolean}).restrided({7, 18}, {0, 1}, 0);
  CHECK(attention.error() <= tolerance);
}

TEST_CASE("neighbouring heads share a key head") {
  Attention attention = attention_of(4, 6);
  attention.query = small_integers({2, 6, 4, 5});
  CHECK(attention.error() <= tolerance);
}

TEST_CASE("a query that sees no key gives zeros") {
  Attention attention = attention_of(2, 3);
  attention.mask = kr::Tensor::of<bool>({false, false, false, true, false, true}, {2, 3});
  CHECK(attention.error() <= tolerance);
  CHECK(distance(attention_of(2, 0).run(), Array(Ints{2, 2, 2, 3})) == 0);
}

TEST_CASE("a NaN in a query spoils its row and no other") {
  const Attention attention = attention_of(3, 20);
  set_element(attention.query, {0, 1, 2, 0}, NAN);
  CHECK(attention.error() <= tolerance);
}

TEST_CASE("attention in the 16-bit floats is within one step of the exact result") {
  // The results are below 4, where these are the gaps between neighbouring values.
  CHECK(attention_of(5, 9, {DType::float16}).error() <= 0x1p-9);
  CHECK(attention_of(5, 9, {DType::bfloat16}).error() <= 0x1p-6);
}

TEST_CASE("attention is right across blocks of keys, for few queries and for many") {
  for (const int64_t queries : {1, 3, 5, 37}) {
    for (const uint32_t threads : {1, 2}) {
      INFO(queries, " queries, ", threads, " threads");
      const kr::Scope scope({.threads = threads});
      Attention attention{small_integers({1, 2, queries, 3}), small_integers({1, 1, 810, 3}),
                          small_integers({1, 1, 810, 16})};
      CHECK(attention.error() <= tolerance);
      for (const DType dtype : {DType::boolean, DType::float32}) {
        attention.mask = small_integers({2, queries, 810}, {dtype});
        CHECK(attention.error() <= tolerance);
      }
      attention.mask = {};
      attention.is_causal = true;
      CHECK(attention.error() <= tolerance);
    }
  }
}

TEST_CASE("a mask may hide whole blocks of keys, before or after those that it shows") {
  for (const int64_t queries : {2, 20}) {
    for (const auto& [first, end] : {std::pair{0, 7}, {400, 500}, {790, 800}, {0, 0}}) {
      for (const DType dtype : {DType::boolean, DType::float32}) {
        INFO(queries, " queries see ", first, " to ", end, ", ", kr::name_of(dtype));
        const bool is_boolean = dtype == DType::boolean;
        const Tensor mask = small_integers({queries, 800}, {dtype});
        for (const Ints& at : indices_of({queries, 800})) {
          const bool is_shown = at[1] >= first && at[1] < end - at[0] % 3;
          set_element(mask, at, is_shown ? 1 : (is_boolean ? 0 : -HUGE_VAL));
        }
        const Attention attention{small_integers({1, 1, queries, 2}),
                                  small_integers({1, 1, 800, 2}), small_integers({1, 1, 800, 16}),
                                  mask};
        CHECK(attention.error() <= tolerance);
      }
    }
  }
}

TEST_CASE("the lone queries of a large group of heads each get their own result") {
  Attention attention{small_integers({2, 14, 1, 5}), small_integers({2, 2, 9, 5}),
                      small_integers({2, 2, 9, 16})};
  CHECK(attention.error() <= tolerance);
  attention.mask = small_integers({2, 14, 1, 9});
  CHECK(attention.error() <= tolerance);
}

TEST_CASE("attention takes heads too wide to work on in the stack") {
  const Attention attention{small_integers({1, 1, 5, 2}), small_integers({1, 1, 3, 2}),
                            small_integers({1, 1, 3, 7000})};
  CHECK(attention.error() <= tolerance);
}

TEST_CASE("heads that lie within each position of the query do so in the result") {
  for (const DType dtype : {DType::float32, DType::float16, DType::float64}) {
    Attention attention = attention_of(9, 6, {dtype});
    attention.query = aten("transpose.int", small_integers({2, 9, 2, 5}, {dtype}), 1, 2);
    CHECK(aten("transpose.int", attention.run(), 1, 2).is_contiguous());
    CHECK(attention.error() <= (dtype == DType::float16 ? 0x1p-9 : tolerance));
  }
}
