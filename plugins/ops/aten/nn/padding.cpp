// Padding with the tensor's own elements. Amounts come in pairs, starting from the last dimension,
// and a negative one crops.
#include "declarations.hpp"
#include "nn/images.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

enum class Edge { reflect, replicate, wrap };

int64_t most_padding(Edge edge, int64_t size) {
  if (edge == Edge::replicate) {
    return INT32_MAX;
  }
  return edge == Edge::reflect ? size - 1 : size;
}

Dims padded_sizes(Edge edge, const Tensor& x, IntList amounts, int64_t rank) {
  if (amounts.length() != 2 * rank) {
    fail(ErrorKind::value, "expected ", 2 * rank, " amounts of padding, got ", amounts);
  }
  require_rank("self", x, rank + 1, rank + 2);
  check_image(x, rank + 1);
  Dims sizes = x.sizes();
  for (int64_t i = 0; i < amounts.length(); ++i) {
    const int64_t d = x.dim() - 1 - i / 2;
    if (amounts[i] < INT32_MIN || amounts[i] > most_padding(edge, x.size(d))) {
      fail(ErrorKind::value, "dimension ", d, " of ", x, " can be padded by at most ",
           most_padding(edge, x.size(d)), " in this mode, got ", amounts);
    }
    sizes[d] += amounts[i];
    if (i % 2 == 1 && sizes[d] < (edge == Edge::wrap ? 0 : 1)) {
      fail(ErrorKind::value, "the padding ", amounts, " leaves nothing of dimension ", d, " of ",
           x);
    }
  }
  return sizes;
}

// What x has at the positions [begin, end) of `dim`, all of which lie beyond one edge.
Tensor beyond_edge(Edge edge, const Tensor& x, int64_t dim, int64_t begin, int64_t end) {
  const int64_t size = x.size(dim);
  if (edge == Edge::replicate) {
    Dims sizes = x.sizes();
    sizes[dim] = end - begin;
    return expand(narrow(x, dim, begin < 0 ? 0 : size - 1, 1), sizes);
  }
  if (edge == Edge::wrap) {
    if (end - begin > size) {
      fail(ErrorKind::value, "cannot wrap ", end - begin, " elements round the ", size,
           " that cropping leaves of dimension ", dim);
    }
    return narrow(x, dim, begin < 0 ? begin + size : begin - size, end - begin);
  }
  const int64_t mirror = begin < 0 ? 0 : 2 * (size - 1);
  return index_select(x, dim, arange(mirror - begin, mirror - end, -1, DType::int64, x.device()));
}

// The positions [begin, end) of `dim`.
Tensor extended(Edge edge, const Tensor& x, int64_t dim, int64_t begin, int64_t end) {
  const int64_t size = x.size(dim);
  std::vector<Tensor> pieces;
  if (begin < 0) {
    pieces.push_back(beyond_edge(edge, x, dim, begin, std::min<int64_t>(end, 0)));
  }
  pieces.push_back(slice(x, dim, std::max<int64_t>(begin, 0), std::max<int64_t>(end, 0)));
  if (end > size) {
    pieces.push_back(beyond_edge(edge, x, dim, std::max(begin, size), end));
  }
  return cat(pieces, dim);
}

template <Edge edge, int64_t rank>
void padded_shape(Shapes& out, const Tensor& x, IntList amounts) {
  out.add(padded_sizes(edge, x, amounts, rank), x.dtype());
}

template <Edge edge>
Tensor padded(const Tensor& x, IntList amounts) {
  Tensor result = x;
  for (int64_t i = 0; i < amounts.length(); i += 2) {
    const int64_t d = x.dim() - 1 - i / 2;
    result = extended(edge, result, d, -amounts[i], x.size(d) + amounts[i + 1]);
  }
  return result;
}

// Unlike the other modes, this one crops first.
Tensor wrapped(const Tensor& x, IntList amounts) {
  padded_sizes(Edge::wrap, x, amounts, std::max<int64_t>(amounts.length() / 2, 1));
  Dims crops;
  Dims additions;
  for (const int64_t amount : amounts) {
    crops.push_back(std::min<int64_t>(amount, 0));
    additions.push_back(std::max<int64_t>(amount, 0));
  }
  return padded<Edge::wrap>(constant_pad_nd(x, crops), additions);
}

Tensor pad_in_mode(const Tensor& x, IntList amounts, std::string_view mode,
                   std::optional<double> value) {
  if (mode == "constant") {
    return constant_pad_nd(x, amounts, value.value_or(0));
  }
  const bool reflects = mode == "reflect";
  if (!reflects && mode != "replicate" && mode != "circular") {
    fail(ErrorKind::unsupported,
         R"(mode must be "constant", "reflect", "replicate" or "circular", got ")", printable(mode),
         '"');
  }
  if (value.value_or(0) != 0) {
    fail(ErrorKind::value, "the mode \"", mode, "\" takes no value, got ", *value);
  }
  if (mode == "circular") {
    return _pad_circular(x, amounts);
  }
  switch (amounts.size()) {
    case 2:
      return reflects ? reflection_pad1d(x, amounts) : replication_pad1d(x, amounts);
    case 4:
      return reflects ? reflection_pad2d(x, amounts) : replication_pad2d(x, amounts);
    case 6:
      return reflects ? reflection_pad3d(x, amounts) : replication_pad3d(x, amounts);
    default:
      fail(ErrorKind::unsupported, "the mode \"", mode, "\" takes 2, 4 or 6 amounts, got ",
           amounts);
  }
}

}  // namespace

void declare_padding(Declarations& ops) {
  ops.composite(
      "pad(Tensor self, SymInt[] pad, str mode=\"constant\", float? value=None) -> Tensor",
      pad_in_mode);
  ops.composite("_pad_circular(Tensor self, SymInt[] pad) -> Tensor", wrapped);

  ops.composite("reflection_pad1d(Tensor self, SymInt[2] padding) -> Tensor", padded<Edge::reflect>)
      .shape(padded_shape<Edge::reflect, 1>)
      .with_out("out");
  ops.composite("reflection_pad2d(Tensor self, SymInt[4] padding) -> Tensor", padded<Edge::reflect>)
      .shape(padded_shape<Edge::reflect, 2>)
      .with_out("out");
  ops.composite("reflection_pad3d(Tensor self, SymInt[6] padding) -> Tensor", padded<Edge::reflect>)
      .shape(padded_shape<Edge::reflect, 3>)
      .with_out("out");
  ops.composite("replication_pad1d(Tensor self, SymInt[2] padding) -> Tensor",
                padded<Edge::replicate>)
      .shape(padded_shape<Edge::replicate, 1>)
      .with_out("out");
  ops.composite("replication_pad2d(Tensor self, SymInt[4] padding) -> Tensor",
                padded<Edge::replicate>)
      .shape(padded_shape<Edge::replicate, 2>)
      .with_out("out");
  ops.composite("replication_pad3d(Tensor self, SymInt[6] padding) -> Tensor",
                padded<Edge::replicate>)
      .shape(padded_shape<Edge::replicate, 3>)
      .with_out("out");
}

}  // namespace keyrail::aten
