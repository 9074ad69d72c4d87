#include "types.hpp"

#include "formulas.hpp"
#include "limits.hpp"
#include "passing_errors.hpp"

#include <algorithm>
#include <numeric>

namespace keyrail::model {
namespace {

// Large enough to keep `s0 - 3` and `s0 // 32` above 1, and small enough to multiply.
constexpr int64_t trial_size = 512;

std::optional<DType> find_dtype(int64_t number) {
  if ((number >= 1 && number <= 8) || number == 10 || number == 11) {
    return static_cast<DType>(number - 1);
  }
  if (number == 12 || number == 13) {
    return number == 12 ? DType::boolean : DType::bfloat16;
  }
  return std::nullopt;
}

MemoryFormat read_memory_format(JsonView number) {
  constexpr MemoryFormat formats[] = {MemoryFormat::contiguous, MemoryFormat::channels_last,
                                      MemoryFormat::channels_last_3d, MemoryFormat::preserve};
  if (number.integer() < 1 || number.integer() > 4) {
    damaged("there is no memory format numbered ", number.integer());
  }
  return formats[number.integer() - 1];
}

size_t count_terms(const Expression& expression) {
  size_t count = 1;
  for (const Expression& operand : expression.operands) {
    count += count_terms(operand);
  }
  return count;
}

template <class Item, class Read>
Value read_list(JsonView list, Read read) {
  std::vector<Item> items;
  for (const JsonView item : list.items()) {
    items.push_back(std::invoke(read, item));
  }
  return List<Item>(items);
}

}  // namespace

DType read_dtype(JsonView number) {
  const int64_t code = number.integer();
  if (const std::optional<DType> dtype = find_dtype(code)) {
    return *dtype;
  }
  if (code == 9) {
    fail(ErrorKind::unsupported, "complex32 is not supported");
  }
  if (code >= 29 && code <= 33) {
    fail(ErrorKind::unsupported, "8-bit float dtypes are not supported");
  }
  fail(ErrorKind::unsupported, "the dtype numbered ", code, " is not supported");
}

int64_t read_layout(JsonView number) {
  if (number.integer() != 7) {
    fail(ErrorKind::unsupported, "sparse and other layouts that are not strided are not supported");
  }
  return KR_LAYOUT_STRIDED;
}

std::optional<Value> read_constant(JsonView choice) {
  const std::string_view tag = choice.key();
  if (tag == "as_none") {
    return Value();
  }
  if (tag == "as_int") {
    return Value(choice.integer());
  }
  if (tag == "as_ints") {
    return read_list<int64_t>(choice, &JsonView::integer);
  }
  if (tag == "as_float") {
    return Value(choice.real());
  }
  if (tag == "as_floats") {
    return read_list<double>(choice, &JsonView::real);
  }
  if (tag == "as_bool") {
    return Value(choice.boolean());
  }
  if (tag == "as_bools") {
    return read_list<int64_t>(choice, &JsonView::boolean);
  }
  if (tag == "as_string") {
    return Value(choice.string());
  }
  if (tag == "as_strings") {
    return read_list<kr_value>(choice, [](JsonView item) { return box(item.string()); });
  }
  if (tag == "as_scalar_type") {
    return Value(read_dtype(choice));
  }
  if (tag == "as_memory_format") {
    return Value(read_memory_format(choice));
  }
  if (tag == "as_layout") {
    return Value(read_layout(choice));
  }
  return std::nullopt;
}

Type TypeReader::tensor(JsonView meta) {
  std::vector<Expression> sizes;
  for (const JsonView item : meta["sizes"].items()) {
    sizes.push_back(size(item));
    if (sizes.back().fixed().value_or(0) < 0) {
      damaged("'", meta.key(), "' has a negative size");
    }
  }
  if (sizes.size() > KR_MAX_DIMS) {
    damaged("'", meta.key(), "' has more than ", KR_MAX_DIMS, " dimensions");
  }
  Type type{.kind = KR_KIND_TENSOR, .dtype = find_dtype(meta["dtype"].integer())};
  type.dim_order = dim_order(meta, sizes);
  type.sizes = std::move(sizes);
  return type;
}

Expression TypeReader::size(JsonView symbolic) {
  const JsonView choice = symbolic.choice();
  return choice.key() == "as_expr" ? formula(choice["expr_str"].string())
                                   : Expression::of(choice.integer());
}

Expression TypeReader::formula(const std::string& source) {
  const auto [entry, is_new] = formulas_.try_emplace(source);
  if (is_new) {
    entry->second = parse_formula(source, [&](std::string_view name) {
      const auto found = symbol_indices_.emplace(name, symbols_.size());
      if (found.second) {
        symbols_.emplace_back(name);
        trial_values_.emplace_back(trial_size);
      }
      return Expression::of_symbol(found.first->second);
    });
  }
  formula_term_limit.check(term_count_ += count_terms(entry->second));
  return entry->second;
}

std::optional<std::vector<int64_t>> TypeReader::dim_order(JsonView meta,
                                                          std::span<const Expression> sizes) {
  // Where a formula has no value, -1 fails the test for density.
  const auto try_out = [&](const Expression& expression) -> int64_t {
    try {
      return evaluate(expression, trial_values_).value_or(-1).to<int64_t>();
    } catch (const Error& error) {
      rethrow_if_passing(error);
      return -1;
    }
  };
  std::vector<int64_t> strides;
  for (const JsonView item : meta["strides"].items()) {
    strides.push_back(try_out(size(item)));
  }
  if (strides.size() != sizes.size() || size(meta["storage_offset"]).fixed() != 0) {
    return std::nullopt;
  }

  std::vector<int64_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return strides[a] != strides[b] ? strides[a] > strides[b] : a < b;
  });
  int64_t dense = 1;
  for (auto d = order.rbegin(); d != order.rend(); ++d) {
    const int64_t extent = try_out(sizes[*d]);
    if (extent == 0 || extent == 1) {
      continue;
    }
    if (extent < 0 || strides[*d] != dense || __builtin_mul_overflow(dense, extent, &dense)) {
      return std::nullopt;
    }
  }
  return order;
}

}  // namespace keyrail::model
