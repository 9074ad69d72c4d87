#include <keyrail/print.hpp>

#include <keyrail/scope.hpp>
#include <keyrail/subclass.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace keyrail {
namespace {

std::string opening_of(const Tensor& tensor) {
  const TensorType type = TensorType::of(tensor);
  return type == TensorType() ? "tensor(" : printable(type.name()) + "(";
}

// Among the indices to show, this one stands for those left out.
constexpr int64_t gap = -1;

// One notation and one width for all the elements shown.
class Notation {
 public:
  Notation(const std::vector<Scalar>& shown, const PrintOptions& options)
      : precision_(static_cast<int>(std::min(options.precision, max_precision))) {
    std::vector<Scalar> deciding;
    std::copy_if(shown.begin(), shown.end(), std::back_inserter(deciding), decides);

    double least = std::numeric_limits<double>::infinity();
    double most = 0;
    for (const Scalar value : deciding) {
      const double magnitude = std::abs(value.to<double>());
      least = std::min(least, magnitude);
      most = std::max(most, magnitude);
      whole_ = whole_ && magnitude == std::floor(magnitude);
    }
    const bool wide_range = most / least > 1e3 || most > 1e8 || least < 1e-4;
    scientific_ = !deciding.empty() && options.scientific.value_or(wide_range);
    for (const Scalar value : deciding) {
      width_ = std::max(width_, unpadded(value).size());
    }
  }

  size_t width() const { return width_; }

  std::string padded(Scalar value) const {
    const std::string digits = unpadded(value);
    return std::string(width_ - std::min(width_, digits.size()), ' ') + digits;
  }

 private:
  // No double has more digits after the point, or before it.
  static constexpr uint32_t max_precision = 1074;

  // Floating zeroes, infinities and NaN have no say.
  static bool decides(Scalar value) {
    return !value.is_floating() || (std::isfinite(value.to<double>()) && value.to<double>() != 0);
  }

  std::string unpadded(Scalar value) const {
    const auto real = value.to<double>();
    if (std::isnan(real)) {
      return "nan";
    }
    if (!value.is_floating() || std::isinf(real)) {
      return text(value);
    }
    if (scientific_) {
      return digits(real, std::chars_format::scientific, precision_);
    }
    return whole_ ? digits(real, std::chars_format::fixed, 0) + "."
                  : digits(real, std::chars_format::fixed, precision_);
  }

  static std::string digits(double real, std::chars_format format, int precision) {
    std::array<char, 2 * max_precision> buffer;
    return {buffer.data(),
            std::to_chars(buffer.begin(), buffer.end(), real, format, precision).ptr};
  }

  int precision_;
  bool whole_ = true;
  bool scientific_ = false;
  size_t width_ = 1;
};

// The part in brackets, for a strided host tensor that is not empty.
class Elements {
 public:
  Elements(const Tensor& tensor, size_t margin, const PrintOptions& options)
      : tensor_(tensor),
        margin_(margin),
        options_(options),
        notation_(shown_values(0), options),
        imaginary_notation_(is_complex(tensor.dtype()) ? shown_values(1) : std::vector<Scalar>(),
                            options) {}

  std::string render(int64_t dim = 0, int64_t offset = 0) const {
    if (dim == tensor_.dim()) {
      return element(offset);
    }
    const int64_t inner_dims = tensor_.dim() - dim - 1;
    const size_t indent = margin_ + dim;
    const size_t room = options_.line_width - std::min<size_t>(indent, options_.line_width);
    const size_t per_line = inner_dims > 0 ? 1 : std::max<size_t>(1, room / (width() + 2));
    const std::string line_break =
        "," + std::string(std::max<int64_t>(1, inner_dims), '\n') + std::string(indent + 1, ' ');

    std::string out = "[";
    size_t position = 0;
    for (const int64_t index : shown_indices(dim)) {
      if (position > 0) {
        out += position % per_line == 0 ? line_break : ", ";
      }
      if (index == gap) {
        out += inner_dims == 0 && position > 0 ? " ..." : "...";
      } else {
        out += render(dim + 1, offset + index * tensor_.stride(dim));
      }
      ++position;
    }
    return out + "]";
  }

 private:
  size_t width() const {
    return notation_.width() + (is_complex(tensor_.dtype()) ? imaginary_notation_.width() + 1 : 0);
  }

  std::string element(int64_t offset) const {
    std::string real = notation_.padded(at(offset, 0));
    if (!is_complex(tensor_.dtype())) {
      return real;
    }
    std::string imaginary = imaginary_notation_.padded(at(offset, 1));
    imaginary.erase(0, imaginary.find_first_not_of(' '));
    return text(real, imaginary.starts_with('-') ? "" : "+", imaginary, "j");
  }

  std::vector<int64_t> shown_indices(int64_t dim) const {
    const int64_t size = tensor_.size(dim);
    const int64_t edge = options_.edge_items;
    const bool summarised = static_cast<uint64_t>(tensor_.numel()) > options_.threshold;
    std::vector<int64_t> indices;
    for (int64_t index = 0; index < size; ++index) {
      if (summarised && size > 2 * edge && index == edge) {
        indices.push_back(gap);
        index = size - edge - 1;
      } else {
        indices.push_back(index);
      }
    }
    return indices;
  }

  // Part 0 is the real one and part 1 the imaginary.
  std::vector<Scalar> shown_values(int64_t part) const {
    std::vector<Scalar> values;
    collect(0, 0, part, values);
    return values;
  }

  void collect(int64_t dim, int64_t offset, int64_t part, std::vector<Scalar>& values) const {
    if (dim == tensor_.dim()) {
      return values.push_back(at(offset, part));
    }
    for (const int64_t index : shown_indices(dim)) {
      if (index != gap) {
        collect(dim + 1, offset + index * tensor_.stride(dim), part, values);
      }
    }
  }

  Scalar at(int64_t offset, int64_t part) const {
    const int64_t place = is_complex(tensor_.dtype()) ? 2 * offset + part : offset;
    if (tensor_.dtype() == DType::boolean) {
      // A view of another dtype may hold any byte.
      return tensor_.bytes()[place] != std::byte{0};
    }
    return visit_dtype(real_dtype(tensor_.dtype()), [&]<class T>(std::type_identity<T>) -> Scalar {
      const T number = reinterpret_cast<const T*>(tensor_.bytes())[place];
      if constexpr (std::is_class_v<T>) {
        return static_cast<float>(number);
      } else if constexpr (std::same_as<T, int8_t>) {
        return int{number};
      } else {
        return number;
      }
    });
  }

  const Tensor& tensor_;
  size_t margin_;
  const PrintOptions& options_;
  Notation notation_;
  Notation imaginary_notation_;
};

bool has_data(const Tensor& tensor) { return tensor.storage() && tensor.device().has_data(); }

std::string render_elements(const Tensor& tensor, const PrintOptions& options) {
  if (!has_data(tensor)) {
    return "...";
  }
  if (tensor.numel() == 0) {
    return "[]";
  }
  const ExcludeKeys no_subclass(KR_KEY_OVERRIDE);
  const Tensor host = tensor.to(Device());
  const Tensor strided = host.layout() == KR_LAYOUT_STRIDED ? host : host.contiguous();
  tensor.device().synchronize();
  return Elements(strided, opening_of(tensor).size(), options).render();
}

std::string python_tuple(const std::vector<std::string>& items) {
  return text("(", items, items.size() == 1 ? ",)" : ")");
}

// What the elements do not show, as "dtype=torch.float64".
std::vector<std::string> notes_on(const Tensor& tensor) {
  std::vector<std::string> notes;
  if (const Device device = tensor.device(); !device.is_host()) {
    const std::string index = has_data(tensor) ? text(":", device.index()) : "";
    notes.push_back(text("device='", device.backend().name, index, "'"));
  }

  const bool shows_elements = has_data(tensor) && tensor.numel() > 0;
  if (!has_data(tensor) || (tensor.numel() == 0 && tensor.dim() != 1)) {
    std::vector<std::string> sizes;
    for (const int64_t size : tensor.sizes()) {
      sizes.push_back(text(size));
    }
    notes.push_back("size=" + python_tuple(sizes));
  }

  const DType dtype = tensor.dtype();
  const bool evident = shows_elements && (dtype == DType::int64 || dtype == DType::boolean ||
                                          dtype == DType::complex64);
  if (dtype != DType::float32 && !evident) {
    notes.push_back(text("dtype=torch.", dtype));
  }

  if (api().tensor_names(tensor.raw()) != nullptr) {
    std::vector<std::string> names = tensor.names();
    for (std::string& name : names) {
      name = name.empty() ? "None" : text("'", printable(name), "'");
    }
    notes.push_back("names=" + python_tuple(names));
  }
  for (const kr_field& field : metadata_of(tensor)) {
    notes.push_back(text(printable(field.name), "=", describe(field.value)));
  }
  return notes;
}

}  // namespace

std::string to_string(const Tensor& tensor, const PrintOptions& options) {
  if (!tensor) {
    return "None";
  }
  const std::string opening = opening_of(tensor);
  std::string out = text(opening, render_elements(tensor, options));
  // PyTorch takes the last line of the elements for two characters longer than it is.
  size_t column = out.size() - (out.rfind('\n') + 1) + 2;
  for (const std::string& note : notes_on(tensor)) {
    column += 2 + note.size();
    if (column > options.line_width) {
      out += text(",\n", std::string(opening.size(), ' '), note);
      column = opening.size() + note.size();
    } else {
      out += text(", ", note);
    }
  }
  return out + ")";
}

}  // namespace keyrail
