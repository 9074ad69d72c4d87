#include "npy.hpp"

#include "byte_reader.hpp"
#include "dtypes.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

namespace keyrail::files {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

// A kind and a size in bytes, as in "f4". NumPy has no bfloat16.
std::string type_code(DType dtype) {
  if (dtype == DType::bfloat16) {
    return {};
  }
  if (is_integer(dtype)) {
    return text(dtype == DType::uint8 ? 'u' : 'i', size_of(dtype));
  }
  if (is_complex(dtype)) {
    return text('c', size_of(dtype));
  }
  return text(is_floating(dtype) ? 'f' : 'b', size_of(dtype));
}

[[noreturn]] void refuse_elements(std::string_view what) {
  fail(ErrorKind::unsupported, "the array holds ", what,
       "\n  Convert it with astype() to bool, uint8, int8 to int64, float16 to float64, "
       "complex64 or complex128.");
}

std::string_view describe_kind(char kind) {
  switch (kind) {
    case 'O':
      return "Python objects";
    case 'U':
    case 'S':
      return "text";
    case 'c':
      return "complex numbers of extended precision";
    case 'u':
      return "unsigned integers of more than 8 bits";
    case 'M':
    case 'm':
      return "dates or times";
    default:
      return "elements of an unknown type";
  }
}

// `descr` is a byte order and a type code, as in "<f4".
DType dtype_described(std::string_view descr) {
  const bool has_order = descr.size() > 1 && descr.find_first_of("<>|=") == 0;
  const std::string_view code = descr.substr(has_order ? 1 : 0);
  for (const DType dtype : each_dtype) {
    if (!code.empty() && type_code(dtype) == code) {
      return dtype;
    }
  }
  refuse_elements(text(describe_kind(code.empty() ? ' ' : code.front()), " (dtype '",
                       printable(descr.substr(0, 32)), "')"));
}

struct Header {
  std::string_view descr;
  bool fortran_order;
  Dims sizes;
};

// Reads {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view header) : rest_(header) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Dims> sizes;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) {
          refuse_elements("records with named fields");
        }
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        sizes = shape();
      } else {
        fail_expecting("'descr', 'fortran_order' or 'shape'");
      }
    });
    if (!descr || !fortran_order || !sizes) {
      fail_expecting("all of 'descr', 'fortran_order' and 'shape'");
    }
    return {*descr, *fortran_order, *sizes};
  }

 private:
  [[noreturn]] static void fail_expecting(std::string_view what) {
    fail(ErrorKind::format, "the .npy header is damaged: expected ", what);
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      fail_expecting(token);
    }
  }

  template <class ReadItem>
  void items_until(std::string_view end, ReadItem read_item) {
    while (!accept(end)) {
      read_item();
      if (!accept(",")) {
        return expect(end);
      }
    }
  }

  std::string_view string() {
    for (const std::string_view quote : {"'", "\""}) {
      if (accept(quote)) {
        const std::string_view content = rest_.substr(0, rest_.find(quote));
        rest_.remove_prefix(content.size());
        expect(quote);
        return content;
      }
    }
    fail_expecting("a string");
  }

  bool boolean() {
    if (accept("True")) {
      return true;
    }
    expect("False");
    return false;
  }

  Dims shape() {
    Dims sizes;
    expect("(");
    items_until(")", [&] {
      int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc() || size < 0) {
        fail_expecting("a size");
      }
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's mark of a long integer.
      sizes.push_back(size);
    });
    return sizes;
  }

  std::string_view rest_;
};

void swap_byte_order(const Bytes& elements, size_t element_size) {
  for (size_t offset = 0; offset < elements.size(); offset += element_size) {
    std::reverse(elements.data() + offset, elements.data() + offset + element_size);
  }
}

Dims fortran_strides(IntList sizes) {
  Dims strides;
  for (size_t d = 0; d < sizes.size(); ++d) {
    strides.push_back(product(sizes.first(d)));
  }
  return strides;
}

}  // namespace

Tensor read_npy(const Bytes& file) {
  ByteReader reader(file.text(), "the .npy header");
  reader.take(magic.size());
  const int major = reader.take<uint8_t>();
  const int minor = reader.take<uint8_t>();
  if (major < 1 || major > 3) {
    fail(ErrorKind::unsupported, "the file is in .npy format ", major, ".", minor,
         ", and only 1.0 to 3.0 are read");
  }
  const uint32_t length = major == 1 ? reader.take<uint16_t>() : reader.take<uint32_t>();
  const Header header = HeaderParser(reader.take(length)).parse();

  const DType dtype = dtype_described(header.descr);
  const auto count = static_cast<uint64_t>(product(header.sizes));
  const size_t available = reader.rest().size();
  if (count > available / size_of(dtype)) {
    fail(ErrorKind::format, "the file is cut short: it has ", available, " bytes for an array of ",
         dtype, header.sizes, ". Copy or save it again.");
  }
  const Bytes elements = file.slice(file.size() - available, count * size_of(dtype));
  if (header.descr.starts_with('>')) {
    swap_byte_order(elements, size_of(real_dtype(dtype)));
  }
  if (dtype == DType::boolean) {
    normalize_bools(elements.data(), elements.size());
  }

  const Storage storage = elements.storage(size_of(dtype));
  return header.fortran_order
             ? Tensor::over(storage, dtype, header.sizes, fortran_strides(header.sizes))
             : Tensor::over(storage, dtype, header.sizes);
}

void write_npy(AtomicFile& file, const Tensor& tensor) {
  const std::string code = type_code(tensor.dtype());
  if (code.empty()) {
    fail(ErrorKind::type, "a .npy file cannot hold ", tensor.dtype(),
         ", which NumPy lacks. Write a .safetensors file instead.");
  }
  std::vector<std::string> sizes;
  for (const int64_t size : tensor.sizes()) {
    sizes.push_back(text(size));
  }
  std::string header =
      text("{'descr': '", tensor.element_size() == 1 ? '|' : '<', code,
           "', 'fortran_order': False, 'shape': (", sizes, sizes.size() == 1 ? "," : "", "), }");

  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr size_t alignment = 64;
  constexpr size_t preamble_size = magic.size() + 4;
  header.append(alignment - 1 - (preamble_size + header.size()) % alignment, ' ');
  header += '\n';

  const auto length_byte = [&](int shift) { return static_cast<char>(header.size() >> shift); };
  file.write(text(magic, '\1', '\0', length_byte(0), length_byte(8), header));
  file.write_elements(tensor);
}

}  // namespace keyrail::files
