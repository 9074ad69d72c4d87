#include "operators.hpp"

#include "dim_arguments.hpp"
#include "dim_names.hpp"

#include <keyrail/subclass.hpp>

#include <algorithm>

namespace keyrail::names {
namespace {

/// As Tensor::names gives them: an empty one is the wildcard.
using Words = std::vector<std::string>;
using Given = List<kr_value>;

constexpr std::string_view ellipsis = "...";

std::string word_of(const kr_value& given) {
  const auto word = unbox<std::optional<std::string_view>>(given).value_or("*");
  if (word.empty() || word.find('\0') != std::string_view::npos) {
    fail(ErrorKind::value, "invalid name \"", printable(word), "\": a name is an identifier");
  }
  return std::string(word == "*" ? "" : word);
}

Words words_of(Given given) {
  Words words;
  std::ranges::transform(given, std::back_inserter(words), word_of);
  if (std::ranges::count(words, ellipsis) > 1) {
    fail(ErrorKind::value, "expected at most one ellipsis, got ", describe(box(given)));
  }
  return words;
}

// One name for each dimension. An ellipsis stands for those that the tensor has there.
Words expanded(const Tensor& x, Given given) {
  Words words = words_of(given);
  const auto gap = std::ranges::find(words, ellipsis);
  const int64_t count = given.length() - (gap != words.end() ? 1 : 0);
  if (gap != words.end() ? count > x.dim() : count != x.dim()) {
    fail(ErrorKind::value, "expected ", x.dim(), " names, one for each dimension of ", x, ", got ",
         count);
  }
  if (gap != words.end()) {
    const Words own = x.names();
    const auto first = own.begin() + (gap - words.begin());
    words.insert(words.erase(gap), first, first + (x.dim() - count));
  }
  return words;
}

Tensor alias_of(const Tensor& x) { return wrap_like(x, x); }

// A new handle would lack what a host has attached, such as a Python wrapper's attributes.
Tensor unshared(Tensor x) {
  const bool is_shared = __atomic_load_n(&x.raw()->references, __ATOMIC_ACQUIRE) > 1;
  return is_shared ? alias_of(x) : std::move(x);
}

Tensor named(Tensor x, const Words& words) {
  x.set_names(words);
  return x;
}

Tensor rename_in_place(const Tensor& x, std::optional<Given> names) {
  return named(x, names ? expanded(x, *names) : Words());
}

Tensor rename(const Tensor& x, std::optional<Given> names) {
  return rename_in_place(alias_of(x), names);
}

Tensor replace_in_place(const Tensor& x, Given from, Given to) {
  if (from.size() != to.size()) {
    fail(ErrorKind::value, "expected as many new names as old ones, got ", to.size(), " for ",
         from.size());
  }
  Words words = x.names();
  for (size_t i = 0; i < from.size(); ++i) {
    words[position_of(x, unbox<std::string_view>(from[i]))] = word_of(to[i]);
  }
  return named(x, words);
}

Tensor replace(const Tensor& x, Given from, Given to) {
  return replace_in_place(alias_of(x), from, to);
}

Tensor refine_names(const Tensor& x, Given names) {
  const Words own = x.names();
  const Words words = expanded(x, names);
  for (size_t d = 0; d < own.size(); ++d) {
    if (!own[d].empty() && own[d] != words[d]) {
      fail(ErrorKind::value, "the names \"", own[d], "\" and \"",
           words[d].empty() ? "None" : printable(words[d]),
           "\" do not match: only a wildcard can be refined; use rename");
    }
  }
  return named(alias_of(x), words);
}

Tensor aligned(const Tensor& x, const Words& order) {
  static const Operator permute("aten::permute");
  static const Operator unsqueeze("aten::unsqueeze");
  const Words own = x.names();
  const auto is_listed = [&](const std::string& word) {
    return !word.empty() && std::ranges::count(order, word) > 0;
  };
  const bool has_gap = is_listed(std::string(ellipsis));
  if (std::ranges::count(has_gap ? order : own, "") > 0) {
    fail(ErrorKind::value, "cannot align by an unnamed dimension: ",
         has_gap ? "beside an ellipsis, the order must hold no wildcard"
                 : text("name all of ", DimNames(x), " with refine_names, or use an ellipsis"));
  }

  Words words;
  Dims sources;
  Dims added;
  const auto take = [&](int64_t d) {
    words.push_back(own[d]);
    sources.push_back(d);
  };
  for (const std::string& word : order) {
    if (!word.empty() && std::ranges::count(order, word) > 1) {
      fail(ErrorKind::value, "duplicate name \"", printable(word), "\" in the order");
    }
    if (word == ellipsis) {
      for (int64_t d = 0; d < x.dim(); ++d) {
        if (!is_listed(own[d])) {
          take(d);
        }
      }
    } else if (const auto found = std::ranges::find(own, word); found != own.end()) {
      take(found - own.begin());
    } else {
      added.push_back(std::ssize(words));
      words.push_back(word);
    }
  }
  if (sources.length() != x.dim()) {
    fail(ErrorKind::value, "the name \"", *std::ranges::find_if_not(own, is_listed), "\" of ",
         DimNames(x), " is not found in the order [", printable(text(order)), "]");
  }
  Tensor view = permute.call(x, IntList(sources));
  for (const int64_t d : added) {
    view = unsqueeze.call(view, d);
  }
  return named(unshared(std::move(view)), words);
}

Tensor align_to(const Tensor& x, Given names) { return aligned(x, words_of(names)); }
Tensor align_as(const Tensor& x, const Tensor& other) { return aligned(x, other.names()); }

// The names of x, with `parts` in place of those from `first` to `last`.
Words spliced(const Tensor& x, int64_t first, int64_t last, const Words& parts) {
  Words words = x.names();
  const auto place = x.dim() == 0 ? words.begin()
                                  : words.erase(words.begin() + wrap_dim(first, x.dim()),
                                                words.begin() + wrap_dim(last, x.dim()) + 1);
  words.insert(place, parts.begin(), parts.end());
  return words;
}

Tensor flatten_range(const Tensor& x, int64_t first, int64_t last, const kr_value& name) {
  static const Operator op("aten::flatten.using_ints");
  Tensor flat = op.call(x, first, last);
  return named(unshared(std::move(flat)), spliced(x, first, last, {word_of(name)}));
}

Tensor flatten(const Tensor& x, IntList dims, const kr_value& name) {
  const int64_t first = dims.empty() ? 0 : wrap_dim(dims[0], x.dim());
  bool are_consecutive = !dims.empty();
  for (int64_t i = 0; i < dims.length(); ++i) {
    are_consecutive &= wrap_dim(dims[i], x.dim()) == first + i;
  }
  if (!are_consecutive) {
    fail(ErrorKind::value, "the dimensions to flatten must be consecutive, got positions ", dims,
         " of ", DimNames(x), "; use align_to first");
  }
  return flatten_range(x, first, dims.back(), name);
}

Tensor unflatten(const Tensor& x, int64_t dim, IntList sizes, Given names) {
  static const Operator op("aten::unflatten.int");
  if (names.size() != sizes.size()) {
    fail(ErrorKind::value, "expected ", sizes.size(), " names, one for each size in ", sizes,
         ", got ", names.size());
  }
  Tensor split = op.call(x, dim, sizes);
  return named(unshared(std::move(split)), spliced(x, dim, dim, words_of(names)));
}

Tensor diagonal(const Tensor& x, const kr_value& name, int64_t first, int64_t second,
                int64_t offset) {
  static const Operator op("aten::diagonal");
  Tensor result = unshared(op.call(x, offset, first, second));
  Words words = x.names();
  const auto [low, high] = std::minmax({wrap_dim(first, x.dim()), wrap_dim(second, x.dim())});
  words.erase(words.begin() + high);
  words.erase(words.begin() + low);
  words.push_back(word_of(name));
  return named(std::move(result), words);
}

}  // namespace

void add_operators(const Plugin& plugin) {
  const auto add = [&](std::string_view schema, auto formula) {
    plugin.add_operator(text("names::", schema), {.decomposition = closure(formula)});
  };
  add("rename(Tensor(a) self, Dimname?[]? names) -> Tensor(a)", rename);
  add("rename.pairs(Tensor(a) self, Dimname[] from, Dimname?[] to) -> Tensor(a)", replace);
  // Not marked as written: the storage stays as it is, and may be read-only.
  add("rename_(Tensor(a) self, Dimname?[]? names) -> Tensor(a)", rename_in_place);
  add("rename_.pairs(Tensor(a) self, Dimname[] from, Dimname?[] to) -> Tensor(a)",
      replace_in_place);
  add("refine_names(Tensor(a) self, Dimname?[] names) -> Tensor(a)", refine_names);
  add("align_to(Tensor(a) self, Dimname?[] names) -> Tensor(a)", align_to);
  add("align_as(Tensor(a) self, Tensor other) -> Tensor(a)", align_as);
  add("flatten(Tensor(a) self, int[] dims, Dimname? out_dim) -> Tensor(a)", flatten);
  add("flatten.range(Tensor(a) self, int start_dim, int end_dim, Dimname? out_dim) -> Tensor(a)",
      flatten_range);
  add("unflatten(Tensor(a) self, int dim, int[] sizes, Dimname?[] names) -> Tensor(a)", unflatten);
  add("diagonal(Tensor(a) self, *, Dimname? outdim, int dim1, int dim2, int offset=0) -> Tensor(a)",
      diagonal);
}

}  // namespace keyrail::names
