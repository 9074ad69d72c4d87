// A tensor's properties, and the ways between tensors and the host's numbers.
#include "execution/rehearsal.hpp"
#include "table.hpp"

#include <keyrail/operator.hpp>

#include <algorithm>

namespace keyrail::script {
namespace {

using Args = const Arguments&;

Device place_of(Args a) { return model::Rehearsal::device_of(a[0].tensor()); }

Datum list_of(IntList numbers) { return Datum::from(box(numbers)); }

// All of a tensor's sizes or strides, or the one at argument 1.
Datum per_dimension(Args a, IntList numbers) {
  if (a.size() < 2 || a[1].is_none()) {
    return list_of(numbers);
  }
  if (numbers.empty()) {
    fail(ErrorKind::index, "the dimension ", a[1].integer(), " of a tensor with no dimensions");
  }
  return numbers[wrap_dim(a[1].integer(), numbers.length())];
}

Datum size(Args a) { return per_dimension(a, a[0].tensor().sizes()); }
Datum stride(Args a) { return per_dimension(a, a[0].tensor().strides()); }
Datum dim(Args a) { return a[0].tensor().dim(); }
Datum numel(Args a) { return a[0].tensor().numel(); }
Datum element_size(Args a) { return a[0].tensor().element_size(); }
Datum never(Args /*a*/) { return false; }

Datum storage_offset(Args a) {
  model::Rehearsal::rule_out("it reads a tensor's offset");
  return a[0].tensor().storage_offset();
}

Datum length(Args a) {
  if (a[0].tensor().dim() == 0) {
    fail(ErrorKind::type, "len() of a 0-d tensor");
  }
  return a[0].tensor().size(0);
}

Datum is_contiguous(Args a) {
  const Tensor& tensor = a[0].tensor();
  const auto format = static_cast<MemoryFormat>(a[1].integer());
  if (format != MemoryFormat::channels_last && format != MemoryFormat::channels_last_3d) {
    return tensor.is_contiguous();
  }
  if (tensor.dim() != (format == MemoryFormat::channels_last ? 4 : 5)) {
    return false;
  }
  // From the innermost: the channels, the spatial dimensions, the batch.
  int64_t step = 1;
  for (int64_t i = tensor.dim(); i > 0; --i) {
    const int64_t d = i == tensor.dim() ? 1 : (i == 1 ? 0 : i);
    if (tensor.size(d) != 1 && tensor.stride(d) != step) {
      return false;
    }
    step *= tensor.size(d);
  }
  return true;
}

// PyTorch knows AMD's devices as "cuda" too.
std::string_view type_of(Device device) {
  const std::string_view name = device.backend().name;
  return name == "rocm" ? "cuda" : name;
}

Datum index_of(Args a) { return a[0].device().is_host() ? Datum() : Datum(a[0].device().index()); }

Datum device_of(const Datum& given, Args a) {
  if (given.is(Kind::string)) {
    return device_named(given.string(), a.context().device);
  }
  return given.is_none() ? Datum() : Datum(given.device());
}

Datum convert(const Datum& tensor, const Datum& device, const Datum& dtype, bool copies) {
  static const Operator to("aten::to.dtype_layout");
  const Value type =
      dtype.is_none() ? Value() : detail::integer_value(KR_KIND_DTYPE, dtype.integer());
  return to.call(tensor.tensor(), type, std::nullopt, device.raw(), std::nullopt, false, copies);
}

Datum to_own_device(Args a) {
  return place_of(a) == a.context().device ? a[0].tensor() : a[0].tensor().to(a.context().device);
}

// ---- From numbers ----

template <class Element>
void gather(const Datum& data, std::span<const int64_t> sizes, std::vector<Element>& elements) {
  if (sizes.empty()) {
    elements.push_back(data.number().to<Element>());
    checked_length(elements.size());
    return;
  }
  if (std::ssize(data.items()) != sizes[0]) {
    fail(ErrorKind::value, "expected a sequence of length ", sizes[0], ", got ",
         data.items().size());
  }
  for (const Datum& item : data.items()) {
    gather(item, sizes.subspan(1), elements);
  }
}

template <class Element>
Tensor host_tensor(const Datum& data, const std::vector<int64_t>& sizes) {
  std::vector<Element> elements;
  gather(data, sizes, elements);
  return Tensor::of<Element>(elements, sizes);
}

// The innermost items of the list at argument 0, which an empty list cannot tell.
TypeKind declared_items(Args a) {
  Type type = a.declared_input(0);
  while (type.is(TypeKind::list)) {
    type = Type(type.part(0));
  }
  return type.kind();
}

void refuse_gradients(const Datum& requires_grad) {
  if (requires_grad.boolean()) {
    fail(ErrorKind::unsupported, "requires_grad=True needs autograd, which Keyrail does not have");
  }
}

Datum make_tensor(Args a) {
  if (a.size() > 3) {
    refuse_gradients(a[3]);
  }
  if (a[0].is(Kind::tensor)) {
    return convert(a[0], device_of(a[2], a), a[1], false);
  }
  std::vector<int64_t> sizes;
  const Datum* first = &a[0];
  while (first != nullptr && !first->is_number() && sizes.size() <= KR_MAX_DIMS) {
    sizes.push_back(std::ssize(first->items()));
    first = first->items().empty() ? nullptr : first->items().data();
  }
  const TypeKind kind = first != nullptr && first->is_number()
                            ? script::type_of(first->raw()).kind()
                            : declared_items(a);
  const bool is_whole = kind == TypeKind::integer || kind == TypeKind::boolean;
  const Tensor exact =
      is_whole ? host_tensor<int64_t>(a[0], sizes) : host_tensor<double>(a[0], sizes);
  const DType whole = kind == TypeKind::boolean ? DType::boolean : DType::int64;
  const Datum usual = static_cast<int64_t>(is_whole ? whole : DType::float32);
  // It is converted on the host, since a device may have no float64.
  const Datum typed = convert(exact, {}, a[1].is_none() ? usual : a[1], false);
  return typed.tensor().to(a[2].is_none() ? a.context().device : device_of(a[2], a).device());
}

// A trace computes its sizes with these. They stay on the host, where reading them waits for
// nothing.
Datum number_to_tensor(Args a) {
  if (a[0].is(Kind::real)) {
    return Tensor::of<double>({a[0].real()}, {});
  }
  return a[0].is(Kind::boolean) ? Tensor::of<bool>({a[0].boolean()}, {})
                                : Tensor::of<int64_t>({a[0].integer()}, {});
}

// ---- To numbers ----

template <class Element>
Datum nest(const Element*& next, std::span<const int64_t> sizes, bool as_bools) {
  if (sizes.empty()) {
    return as_bools ? Datum(*next++ != 0) : Datum(*next++);
  }
  Data items(checked_length(sizes[0]));
  for (Datum& item : items) {
    item = nest(next, sizes.subspan(1), as_bools);
  }
  return Datum::new_list(std::move(items));
}

template <class Element>
Datum nested_lists(const Tensor& tensor) {
  checked_length(tensor.numel());
  const std::vector<Element> elements = tensor.to_vector<Element>();
  const Element* next = elements.data();
  return nest(next, tensor.sizes(), tensor.dtype() == DType::boolean);
}

Datum to_list(Args a) {
  model::Rehearsal::rule_out("it turns a tensor into a list");
  const Tensor& tensor = a[0].tensor();
  if (is_complex(tensor.dtype())) {
    fail(ErrorKind::unsupported, "scripts have no complex numbers: tolist() of ", tensor);
  }
  Datum lists =
      is_floating(tensor.dtype()) ? nested_lists<double>(tensor) : nested_lists<int64_t>(tensor);
  if (!is_instance(lists, a.declared_output())) {
    fail(ErrorKind::type, "tolist() of ", tensor, " is not the annotated ", a.declared_output());
  }
  return lists;
}

// ---- Helpers of torch.nn ----

Datum broadcast_sizes(Args a) {
  const bool first_is_longer = a[0].list().size() >= a[1].list().size();
  Data sizes = a[first_is_longer ? 0 : 1].list();
  const Data& others = a[first_is_longer ? 1 : 0].list();
  auto size = sizes.end() - std::ssize(others);
  for (const Datum& other : others) {
    if (size->integer() == 1) {
      *size = other;
    } else if (other.integer() != 1 && other.integer() != size->integer()) {
      fail(ErrorKind::value, "the sizes ", to_text(a[0]), " and ", to_text(a[1]),
           " do not broadcast");
    }
    ++size;
  }
  return Datum::new_list(std::move(sizes));
}

constexpr std::string_view to_bool = "(self: Tensor) -> bool";
constexpr std::string_view to_int = "(self: Tensor) -> int";
constexpr std::string_view to_tensor = "(self: Tensor) -> Tensor";
constexpr std::string_view dimensions =
    "(self: Tensor) -> List[int]\n(self: Tensor, dim: int) -> int";

constexpr Builtin table[] = {
    {"aten::size", dimensions, size},
    {"aten::stride", dimensions, stride},
    {"aten::sym_size", dimensions, size},
    {"aten::sym_stride", dimensions, stride},
    {"prim::shape", "(self: Tensor) -> List[int]", size},
    {"aten::dim", to_int, dim},
    {"aten::ndimension", to_int, dim},
    {"aten::numel", to_int, numel},
    {"aten::nelement", to_int, numel},
    {"aten::len.Tensor", "(t: Tensor) -> int", length},
    {"aten::element_size", to_int, element_size},
    {"prim::itemsize", to_int, element_size},
    {"prim::nbytes", to_int, [](Args a) -> Datum { return a[0].tensor().nbytes(); }},
    {"aten::storage_offset", to_int, storage_offset},
    {"aten::is_contiguous", "(self: Tensor, memory_format: int = 0) -> bool", is_contiguous},
    {"aten::is_same_size", "(self: Tensor, other: Tensor) -> bool",
     [](Args a) -> Datum { return a[0].tensor().sizes() == a[1].tensor().sizes(); }},
    {"prim::layout", to_int, [](Args /*a*/) -> Datum { return 0; }},
    {"prim::data", to_tensor, [](Args a) -> Datum { return a[0].tensor(); }},
    {"prim::grad", "(self: Tensor) -> Optional[Tensor]", [](Args /*a*/) { return Datum(); }},

    {"prim::dtype", to_int,
     [](Args a) -> Datum { return static_cast<int64_t>(a[0].tensor().dtype()); }},
    {"aten::is_floating_point", to_bool,
     [](Args a) -> Datum { return is_floating(a[0].tensor().dtype()); }},
    {"aten::is_complex", to_bool,
     [](Args a) -> Datum { return is_complex(a[0].tensor().dtype()); }},
    {"aten::is_signed", to_bool,
     [](Args a) -> Datum {
       return a[0].tensor().dtype() != DType::boolean && a[0].tensor().dtype() != DType::uint8;
     }},

    {"prim::device", "(self: Tensor) -> Device", [](Args a) -> Datum { return place_of(a); }},
    {"aten::get_device", to_int,
     [](Args a) -> Datum {
       const Device device = place_of(a);
       return device.is_host() ? -1 : static_cast<int64_t>(device.index());
     }},
    {"prim::is_cpu", to_bool, [](Args a) -> Datum { return place_of(a).is_host(); }},
    {"prim::is_cuda", to_bool, [](Args a) -> Datum { return type_of(place_of(a)) == "cuda"; }},
    {"prim::is_meta", to_bool, [](Args a) -> Datum { return type_of(place_of(a)) == "meta"; }},
    {"aten::device", "(a: str) -> Device\n(type: str, index: int) -> Device\n(a: Device) -> Device",
     [](Args a) { return device_of(a[0], a); }},
    {"prim::type", "(self: Device) -> str", [](Args a) -> Datum { return type_of(a[0].device()); }},
    {"prim::index", "(self: Device) -> Optional[int]", index_of},

    {"prim::requires_grad", to_bool, never},
    {"aten::requires_grad_", "(self: Tensor, requires_grad: bool = True) -> Tensor",
     [](Args a) {
       refuse_gradients(a[1]);
       return a[0];
     },
     effect},
    {"prim::is_nested", to_bool, never},
    {"prim::is_sparse", to_bool, never},
    {"prim::is_sparse_csr", to_bool, never},
    {"prim::is_quantized", to_bool, never},
    {"prim::is_mkldnn", to_bool, never},
    {"prim::is_mps", to_bool, never},
    {"prim::is_xpu", to_bool, never},
    {"prim::is_xla", to_bool, never},
    {"prim::is_ipu", to_bool, never},
    {"prim::is_maia", to_bool, never},
    {"prim::is_mtia", to_bool, never},
    {"prim::is_vulkan", to_bool, never},

    {"aten::cpu", to_tensor, to_own_device},
    {"aten::cuda", to_tensor, to_own_device},
    {"aten::to.prim_Device",
     "(self: Tensor, device: Optional[Device], dtype: Optional[int] = None, "
     "non_blocking: bool = False, copy: bool = False) -> Tensor",
     [](Args a) { return convert(a[0], device_of(a[1], a), a[2], a[4].boolean()); }},
    {"aten::to.prim_dtype",
     "(self: Tensor, dtype: Optional[int] = None, non_blocking: bool = False, copy: bool = False) "
     "-> Tensor",
     [](Args a) { return convert(a[0], {}, a[1], a[3].boolean()); }},

    {"aten::tensor",
     "(data: Union[number, bool], *, dtype: Optional[int] = None, device: Optional[Device] = None, "
     "requires_grad: bool = False) -> Tensor\n"
     "(data: List[t], *, dtype: Optional[int] = None, device: Optional[Device] = None, "
     "requires_grad: bool = False) -> Tensor",
     make_tensor},
    {"aten::as_tensor",
     "(data: Union[number, bool, Tensor], *, dtype: Optional[int] = None, "
     "device: Optional[Device] = None) -> Tensor\n"
     "(data: List[t], *, dtype: Optional[int] = None, device: Optional[Device] = None) -> Tensor",
     make_tensor},
    {"prim::NumToTensor", "(a: Union[number, bool]) -> Tensor", number_to_tensor},
    {"prim::tolist", "(self: Tensor) -> Any\n(self: Tensor, dim: int, element: int) -> Any",
     to_list},

    {"aten::_infer_size", "(a: List[int], b: List[int]) -> List[int]", broadcast_sizes},
    {"aten::list_with_default", "(list: List[int], defaults: List[int]) -> List[int]",
     [](Args a) { return Datum::new_list(a[0].list()); }},
    {"aten::_pack_sequence",
     "(output: Tensor, batch_sizes: Tensor, sorted_indices: Optional[Tensor], "
     "unsorted_indices: Optional[Tensor]) -> "
     "Tuple[Tensor, Tensor, Optional[Tensor], Optional[Tensor]]",
     [](Args a) {
       return Datum::new_tuple({a[0], a[1], a[2], a[3]});
     }},
};

}  // namespace

std::span<const Builtin> tensor_builtins() { return table; }

}  // namespace keyrail::script
