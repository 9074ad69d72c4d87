#include "cases/layout.hpp"

#include <keyrail/elements.hpp>

#include <algorithm>
#include <numeric>

namespace keyrail::conform {
namespace {

constexpr int64_t guard_bytes = 512;
constexpr uint16_t input_guard = 0x7ffd;
constexpr uint16_t result_guard = 0xfffb;

// From the outermost dimension to the innermost.
Dims order_for(int64_t rank, Layout layout, Random& random) {
  Dims order = Dims::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  if (layout == Layout::channels_last && rank > 2) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  } else if ((layout == Layout::permuted || layout == Layout::channels_last) && rank > 1) {
    const Dims drawn = random.permutation(rank);
    std::swap(order[rank - 2], order[rank - 1]);
    return std::is_sorted(drawn.begin(), drawn.end()) ? order : drawn;
  }
  return order;
}

Dims strides_for(IntList sizes, Layout layout, Random& random) {
  const int64_t rank = sizes.length();
  const Dims order = order_for(rank, layout, random);
  const int64_t repeated = layout == Layout::expanded ? random.below(rank) : -1;
  Dims strides = Dims::filled(rank, 0);
  int64_t step = layout == Layout::stepped ? random.between(2, 3) : 1;
  for (int64_t i = rank - 1; i >= 0; --i) {
    if (order[i] != repeated) {
      strides[order[i]] = step;
      step *= std::max<int64_t>(sizes[order[i]], 1);
    }
    if (layout == Layout::padded && i >= rank - 2) {
      step += random.pick({1, 3, 16});
    }
  }
  return strides;
}

Tensor among_guards(const Tensor& like, IntList strides, int64_t offset, int64_t trailing,
                    uint16_t guard) {
  int64_t reach = like.numel() > 0 ? 1 : 0;
  for (int64_t d = 0; d < like.dim() && reach > 0; ++d) {
    reach += (like.size(d) - 1) * strides[d];
  }
  const Storage storage = Storage::allocate(
      Device(), (offset + reach) * like.element_size() + static_cast<uint64_t>(trailing));
  auto* const bytes = static_cast<uint8_t*>(storage.handle());
  for (uint64_t i = 0; i < storage.nbytes(); ++i) {
    bytes[i] = static_cast<uint8_t>(guard >> (i % 2 * 8));
  }
  return Tensor::over(storage, like.dtype(), like.sizes(), strides, offset);
}

int64_t offset_for(const Tensor& tensor, Layout layout, Random& random) {
  const int64_t aligned = guard_bytes / static_cast<int64_t>(tensor.element_size());
  return aligned + (layout == Layout::shifted ? random.pick({1, 3}) : 0);
}

}  // namespace

Tensor lay_out(const Tensor& elements, Layout layout, Random& random) {
  // With no guards, a memory checker sees even a read whose value is not used.
  if (layout == Layout::plain) {
    return elements;
  }
  const Dims strides = strides_for(elements.sizes(), layout, random);
  Tensor placed = among_guards(elements, strides, offset_for(elements, layout, random), guard_bytes,
                               input_guard);
  assign_flat_elements(placed, flat_elements(elements));
  return placed;
}

Tensor blank_like(const Tensor& declared, Layout layout, Random& random) {
  const bool keeps_strides = layout <= Layout::shifted || layout == Layout::expanded;
  const Dims strides =
      keeps_strides ? Dims(declared.strides()) : strides_for(declared.sizes(), layout, random);
  const int64_t offset = layout == Layout::plain ? 0 : offset_for(declared, layout, random);
  return among_guards(declared, strides, offset, guard_bytes, result_guard);
}

bool is_blank(const Tensor& tensor, int64_t position) {
  const Tensor flat = flat_elements(tensor);
  const auto* const words = reinterpret_cast<const uint16_t*>(flat.bytes());
  // A narrower element is too likely to hold them by chance.
  const auto count = static_cast<int64_t>(flat.element_size() / sizeof(uint16_t));
  return count > 0 && std::count(words + position * count, words + (position + 1) * count,
                                 result_guard) == count;
}

std::string stray_write(const Tensor& before, const Storage& after, bool is_written) {
  Storage expected = before.storage();
  const auto view_of = [&](const Storage& storage) {
    return Tensor::over(storage, before.dtype(), before.sizes(), before.strides(),
                        before.storage_offset());
  };
  if (is_written) {
    expected = Storage::allocate(Device(), after.nbytes());
    expected.copy_from(before.storage(), after.nbytes());
    assign_flat_elements(view_of(expected), flat_elements(view_of(after)));
  }
  const auto* const first = static_cast<const uint8_t*>(expected.handle());
  const auto* const last = first + after.nbytes();
  const auto* const found =
      std::mismatch(first, last, static_cast<const uint8_t*>(after.handle())).first;
  if (found == last) {
    return "";
  }
  const int64_t element = (found - first) / static_cast<int64_t>(before.element_size());
  return text("at position ", element - before.storage_offset(), " from its first element");
}

}  // namespace keyrail::conform
