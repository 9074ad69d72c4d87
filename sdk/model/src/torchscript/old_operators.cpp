#include "old_operators.hpp"

namespace keyrail::torchscript {
namespace {

// Dividing integers gave an integer, `full` gave floats whatever it was filled with, and `steps`
// had a default. Version 10 gave `gelu` an argument, whose default is the old meaning.
// Old releases wrote `x.float()` as `_cast_Float`, which Keyrail does not have as an operator.
constexpr std::string_view source = R"(
def div(self: Tensor, other: Tensor) -> Tensor:
  if torch.is_floating_point(self) or torch.is_floating_point(other):
    return torch.div(self, other)
  return torch.div(self, other, rounding_mode="trunc")

def div_by_number(self: Tensor, other: number) -> Tensor:
  if torch.is_floating_point(self) or isinstance(other, float):
    return torch.div(self, other)
  return torch.div(self, other, rounding_mode="trunc")

def div_out(self: Tensor, other: Tensor, *, out: Tensor) -> Tensor:
  if (torch.is_floating_point(self) or torch.is_floating_point(other)
      or torch.is_floating_point(out)):
    return torch.div(self, other, out=out)
  return torch.div(self, other, rounding_mode="trunc", out=out)

def div_(self: Tensor, other: Tensor) -> Tensor:
  if torch.is_floating_point(self) or torch.is_floating_point(other):
    return torch.div_(self, other)
  return torch.div_(self, other, rounding_mode="trunc")

def div_by_number_(self: Tensor, other: number) -> Tensor:
  if torch.is_floating_point(self) or isinstance(other, float):
    return torch.div_(self, other)
  return torch.div_(self, other, rounding_mode="trunc")

def full(size: List[int], fill_value: number, *, dtype: Optional[int] = None,
         layout: Optional[int] = None, device: Optional[Device] = None,
         pin_memory: Optional[bool] = None) -> Tensor:
  if dtype is None:
    return torch.full(size, float(fill_value), layout=layout, device=device)
  return torch.full(size, fill_value, dtype=dtype, layout=layout, device=device)

def linspace(start: number, end: number, steps: Optional[int] = None, *,
             dtype: Optional[int] = None, layout: Optional[int] = None,
             device: Optional[Device] = None, pin_memory: Optional[bool] = None) -> Tensor:
  count = 100 if steps is None else steps
  return torch.linspace(start, end, count, dtype=dtype, layout=layout, device=device)

def linspace_out(start: number, end: number, steps: Optional[int] = None, *,
                 out: Tensor) -> Tensor:
  return torch.linspace(start, end, 100 if steps is None else steps, out=out)

def logspace(start: number, end: number, steps: Optional[int] = None, base: float = 10.0, *,
             dtype: Optional[int] = None, layout: Optional[int] = None,
             device: Optional[Device] = None, pin_memory: Optional[bool] = None) -> Tensor:
  count = 100 if steps is None else steps
  return torch.logspace(start, end, count, base, dtype=dtype, layout=layout, device=device)

def logspace_out(start: number, end: number, steps: Optional[int] = None, base: float = 10.0, *,
                 out: Tensor) -> Tensor:
  return torch.logspace(start, end, 100 if steps is None else steps, base, out=out)

def cast_byte(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 0)

def cast_char(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 1)

def cast_short(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 2)

def cast_int(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 3)

def cast_long(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 4)

def cast_half(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 5)

def cast_float(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 6)

def cast_double(self: Tensor, non_blocking: bool = False) -> Tensor:
  return torch.to(self, 7)
)";

struct Change {
  std::string_view op;
  /// The first version with the present meaning.
  int64_t version;
  std::string_view old_form;
};

constexpr int64_t never = INT64_MAX;

constexpr Change changes[] = {
    {"aten::div", 4, "div"},
    {"aten::div", 4, "div_by_number"},
    {"aten::div", 4, "div_out"},
    {"aten::div_", 4, "div_"},
    {"aten::div_", 4, "div_by_number_"},
    {"aten::full", 5, "full"},
    {"aten::linspace", 8, "linspace"},
    {"aten::linspace", 8, "linspace_out"},
    {"aten::logspace", 9, "logspace"},
    {"aten::logspace", 9, "logspace_out"},
    {"aten::_cast_Byte", never, "cast_byte"},
    {"aten::_cast_Char", never, "cast_char"},
    {"aten::_cast_Short", never, "cast_short"},
    {"aten::_cast_Int", never, "cast_int"},
    {"aten::_cast_Long", never, "cast_long"},
    {"aten::_cast_Half", never, "cast_half"},
    {"aten::_cast_Float", never, "cast_float"},
    {"aten::_cast_Double", never, "cast_double"},
};

}  // namespace

const CodeFile& old_operators() {
  static const CodeFile* const file = [] {
    const script::ParsedSource parsed =
        script::parse_statements("<old operators>", std::string(source));
    return new CodeFile{parsed, definitions_in(parsed.root())};
  }();
  return *file;
}

std::vector<std::string_view> old_forms_of(std::string_view op, int64_t version) {
  std::vector<std::string_view> forms;
  for (const Change& change : changes) {
    if (change.op == op && version < change.version) {
      forms.push_back(change.old_form);
    }
  }
  return forms;
}

}  // namespace keyrail::torchscript
