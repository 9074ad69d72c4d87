#include "cases/draft.hpp"

#include <algorithm>
#include <cmath>

namespace keyrail::conform {
namespace {

// Spreads about `numel` elements over the dimensions, with `last` in the last.
Dims spread(int64_t rank, double numel, int64_t last, Random& random) {
  Dims sizes;
  for (double left = numel / static_cast<double>(last); sizes.length() < rank - 1;) {
    const double share = std::pow(left, 1.0 / static_cast<double>(rank - 1 - sizes.length()));
    sizes.push_back(std::max<int64_t>(std::llround(share * random.uniform(0.7, 1.3)), 1));
    left /= static_cast<double>(sizes.back());
  }
  sizes.push_back(rank > 1 ? last : static_cast<int64_t>(numel) + last);
  return sizes;
}

std::vector<Scalar> special_integers(DType dtype) {
  const int64_t top = dtype == DType::boolean ? 1 : INT64_MAX >> (64 - 8 * size_of(dtype));
  return {0, 1, -1, 2, -2, 3, 7, -7, top, top - 1, -top, -top - 1, top / 2 + 1};
}

// An infinity or a huge term in a long formula gives whatever the order of its steps gives.
std::vector<Scalar> special_floats(DType dtype, Accuracy accuracy, std::string_view family) {
  std::vector<Scalar> values = {NAN};
  const bool is_plain_sum = is_among(family, "sum mean cumsum softmax _softmax _log_softmax");
  if (is_complex(dtype) || (accuracy == Accuracy::accumulation && !is_plain_sum)) {
    return values;
  }
  values.insert(values.end(), {INFINITY, -INFINITY, 0.0, -0.0});
  if (accuracy == Accuracy::accumulation) {
    return values;
  }
  const FloatFormat format = format_of(dtype);
  values.insert(values.end(), {1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 2.0, 3.0, -3.0, 1e-4, 20.0,
                               -20.0, 100.0, -100.0, 1000.0, -1000.0, format.least_normal});
  if (accuracy != Accuracy::formula) {
    values.insert(values.end(), {format.greatest, -format.greatest, format.least_normal / 4});
  }
  return values;
}

}  // namespace

int Draft::find(std::string_view names) const {
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_among(op.arguments()[i]->name, names)) {
      return static_cast<int>(i);
    }
  }
  return -1;
}

std::string_view Draft::type_of(std::string_view names) const {
  const int i = find(names);
  return i >= 0 ? op.arguments()[i]->type : "";
}

void Draft::set(std::string_view names, Value value) {
  if (const int i = find(names); i >= 0) {
    args[i] = std::move(value);
  }
}

void Draft::maybe_set(std::string_view names, Value value) {
  const bool is_left_out = type_of(names).ends_with('?') && random.one_in(3);
  set(names, is_left_out ? Value() : std::move(value));
}

Tensor Draft::lead(IntList sizes) { return args.at(0).emplace(data(sizes)).tensor(); }

std::vector<Value> Draft::drawn() const {
  std::vector<Value> values;
  values.reserve(args.size());
  for (const std::optional<Value>& arg : args) {
    values.push_back(arg.value_or(Value()));
  }
  return values;
}

int64_t Draft::spatial_dims(int64_t otherwise) const {
  for (const int64_t count : {1, 2, 3}) {
    if (family_of(op).find(text(count, "d")) != std::string_view::npos) {
      return count;
    }
  }
  return otherwise;
}

Dims Draft::any_sizes(int64_t least_rank) {
  // An operator that wants a certain rank gets it in a later attempt.
  int64_t rank =
      attempt > 3 ? random.between(attempt > 7 ? 0 : 1, 5) : random.pick({1, 2, 2, 3, 3, 4});
  if (variation.size == Size::scalar && attempt < 4) {
    rank = 0;
  } else if (variation.size == Size::many_dims && attempt < 4) {
    rank = random.between(6, 9);
  } else if (variation.layout == Layout::channels_last && attempt < 4) {
    rank = 4;
  } else if (variation.layout > Layout::shifted || is_timed()) {
    rank = is_timed() && attempt < 4 ? 2 : std::max<int64_t>(rank, attempt < 4 ? 2 : 0);
  }
  return sizes(std::max(rank, least_rank));
}

Dims Draft::sizes(int64_t rank) {
  if (rank == 0) {
    return {};
  }
  Dims sizes = random.several(rank, 2, rank > 3 ? 4 : 7);
  switch (variation.size) {
    case Size::small:
      return sizes;
    case Size::scalar:
      return Dims::filled(rank, 1);
    case Size::empty:
      sizes[random.below(rank)] = 0;
      return sizes;
    case Size::thin:
      sizes[random.below(rank)] = 1;
      sizes[random.below(rank)] = 1;
      return sizes;
    case Size::vectors:
      for (int64_t& size : sizes) {
        size = rank == 2 ? random.pick({8, 32, 64}) : random.pick({2, 4, rank > 3 ? 4 : 8});
      }
      sizes.back() = random.pick({16, 32, 64});
      return sizes;
    case Size::odd:
      return spread(rank, 1500, random.pick({13, 37, 67, 131}), random);
    case Size::long_line:
      sizes = random.several(rank, 1, rank > 2 ? 2 : 3);
      sizes[random.below(rank)] = random.pick({1025, 2048, 3001});
      return sizes;
    case Size::many_dims:
      return random.several(rank, 2, rank > 7 ? 2 : 3);
    case Size::large:
      return spread(rank, 70'000, random.pick({7, 256, 301, 9000}), random);
    case Size::timed:
      return rank == 2 ? Dims{4096, 1024} : spread(rank, 0x1p22, 64, random);
  }
  return sizes;
}

Dims Draft::narrowed(IntList sizes) {
  if (variation.twist != Twist::broadcast || random.one_in(4)) {
    return sizes;
  }
  Dims narrow = IntList(sizes.subspan(random.one_in(3) ? random.below(sizes.length() + 1) : 0));
  for (int64_t& size : narrow) {
    size = random.flip() ? 1 : size;
  }
  return narrow;
}

int64_t Draft::any_dim(int64_t rank) {
  const int64_t count = std::max<int64_t>(rank, 1);
  return is_timed() ? count - 1 : random.between(-count, count - 1);
}

Scalar Draft::ordinary_element(Values values) {
  if (dtype == DType::boolean) {
    return random.flip();
  }
  if (is_inexact(dtype)) {
    if (values == Values::wide) {
      return std::exp2(random.uniform(-12, 12)) * (random.flip() ? 1 : -1);
    }
    return values == Values::ties ? static_cast<double>(random.between(-5, 5)) / 2
                                  : random.uniform(-2, 2);
  }
  if (values == Values::wide) {
    return static_cast<int64_t>(random.next()) >> random.below(64);
  }
  const int64_t bound = values == Values::ties ? 2 : 9;
  return random.between(dtype == DType::uint8 ? 0 : -bound, bound);
}

// Attempts take turns at any value, none that is zero, positive ones and those between 0 and 1.
Scalar Draft::tamed(Scalar element) const {
  const int tameness = attempt % 4;
  if (tameness == 0) {
    return element;
  }
  if (!is_inexact(dtype)) {
    const auto integer = element.to<int64_t>();
    const bool is_zero = static_cast<uint64_t>(integer) << (64 - 8 * size_of(dtype)) == 0;
    return tameness > 1 ? (integer & 3) + 1 : integer + (is_zero ? 1 : 0);
  }
  const double magnitude = std::abs(element.to<double>());
  if (tameness == 3) {
    return std::isfinite(magnitude) ? (magnitude + 0.1) / (magnitude + 1) : 0.5;
  }
  return tameness == 1 ? element : Scalar(magnitude);
}

Tensor Draft::data(IntList sizes) {
  const Accuracy accuracy = accuracy_of(op, {});
  Values values = variation.values;
  if (values == Values::wide && accuracy == Accuracy::accumulation && is_inexact(dtype)) {
    values = Values::ordinary;
  }
  if (values != Values::special) {
    return tabulate(sizes, dtype, [&](int64_t) { return tamed(ordinary_element(values)); });
  }

  const std::vector<Scalar> specials =
      is_inexact(dtype) ? special_floats(dtype, accuracy, family_of(op)) : special_integers(dtype);
  const auto count = static_cast<int64_t>(specials.size());
  if (op.is(KR_OP_POINTWISE) && !is_complex(dtype)) {
    // The first two operands meet in every pair, if they are long enough.
    const int64_t operand = operands_++;
    const int64_t start = random.below(count);
    return tabulate(sizes, dtype, [&](int64_t i) {
      const int64_t turn = operand == 0 ? i : i + i / count;
      return tamed(specials[operand < 2 ? (start + turn) % count : random.below(count)]);
    });
  }
  // So few that some lines have none.
  const int64_t rarity = std::max<int64_t>(product(sizes) / 16, 6);
  return tabulate(sizes, dtype, [&](int64_t) {
    return tamed(random.one_in(rarity) ? specials[random.one_in(3) ? 0 : random.below(count)]
                                       : ordinary_element(Values::ordinary));
  });
}

Tensor Draft::weights(IntList sizes) {
  return tabulate(sizes, dtype, [&](int64_t) { return tamed(ordinary_element(Values::ordinary)); });
}

Tensor Draft::uniform(IntList sizes, double low, double high) {
  return tabulate(sizes, dtype, [&](int64_t) { return random.uniform(low, high); });
}

Tensor Draft::whole(IntList sizes, int64_t low, int64_t high, DType of) {
  return tabulate(sizes, of, [&](int64_t) { return random.between(low, high); });
}

Tensor Draft::indices(IntList sizes, int64_t extent, int64_t low) {
  return spoilt(whole(sizes, low, extent - 1, DType::int64), extent);
}

Tensor Draft::distinct_indices(IntList sizes, int64_t dim, int64_t extent) {
  needs_distinct_elements = true;
  const auto order = random.permutation<std::vector<int64_t>>(extent);
  const int64_t length = sizes.empty() ? 1 : sizes[dim];
  const int64_t inner = sizes.empty() ? 1 : product(IntList(sizes.subspan(dim + 1)));
  const auto index_at = [&](int64_t i) {
    const int64_t line = i / (inner * length) * inner + i % inner;
    return extent > 0 ? order[(i / inner % length + line) % extent] : 0;
  };
  return spoilt(tabulate(sizes, DType::int64, index_at), extent);
}

// Only just out of range, so that a kernel that does not check it stays among the guard bytes.
Tensor Draft::spoilt(Tensor indices, int64_t extent) {
  if (variation.twist == Twist::bad_index && !has_bad_index && indices.numel() > 0) {
    const bool is_negative = variation.values == Values::ties;
    indices.data<int64_t>()[random.below(indices.numel())] = is_negative ? -extent - 1 : extent;
    has_bad_index = true;
  }
  return indices;
}

Scalar Draft::number() {
  if (is_inexact(dtype)) {
    return random.pick<Scalar>({0.3, -1.7, 0.5, -0.5, 2, 3, -1, 1.0, 0});
  }
  if (dtype == DType::boolean) {
    return random.flip();
  }
  // A double cannot hold this one.
  if (dtype == DType::int64 && variation.values >= Values::wide && !has("alpha beta")) {
    return (int64_t{1} << 53) + 1;
  }
  return random.between(dtype == DType::uint8 ? 0 : -3, 5);
}

}  // namespace keyrail::conform
