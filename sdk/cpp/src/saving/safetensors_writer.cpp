#include "safetensors_writer.hpp"

#include <keyrail/detail/json_writer.hpp>

namespace keyrail::files {
namespace {

// Each key with the text of its value.
using Members = std::map<std::string_view, std::string>;

// With no spaces, since the format limits the size of a header.
std::string object_of(const Members& members) {
  std::string out;
  for (const auto& [key, value] : members) {
    out += text(out.empty() ? "" : ",", Json(key).text(), ":", value);
  }
  return text("{", out, "}");
}

std::string array_of(std::span<const int64_t> numbers) {
  std::string out = text(numbers);
  std::erase(out, ' ');
  return out;
}

// Spaces bring the data to a multiple of 64 bytes.
std::string padded(std::string header) {
  constexpr size_t alignment = 64;
  const size_t excess = (sizeof(uint64_t) + header.size()) % alignment;
  header.append((alignment - excess) % alignment, ' ');
  return header;
}

}  // namespace

std::string safetensors_code(DType dtype) {
  if (dtype == DType::boolean) {
    return "BOOL";
  }
  const size_t bits = 8 * size_of(dtype);
  if (is_integer(dtype)) {
    return text(dtype == DType::uint8 ? "U" : "I", bits);
  }
  if (is_complex(dtype)) {
    return text("C", bits);
  }
  return text(dtype == DType::bfloat16 ? "BF" : "F", bits);
}

void write_safetensors_content(AtomicFile& file,
                               const std::map<std::string, Tensor, std::less<>>& tensors,
                               const std::map<std::string, std::string, std::less<>>& metadata,
                               void (*check_header)(std::string_view)) {
  if (tensors.contains(safetensors_metadata_key)) {
    fail(ErrorKind::value, "a tensor cannot be named ", safetensors_metadata_key);
  }
  // With the widest elements first, every tensor is aligned.
  std::multimap<size_t, const std::pair<const std::string, Tensor>*, std::greater<>> by_width;
  for (const auto& entry : tensors) {
    by_width.emplace(entry.second.element_size(), &entry);
  }

  Members entries;
  if (!metadata.empty()) {
    Members strings;
    for (const auto& [key, value] : metadata) {
      strings[key] = Json(value).text();
    }
    entries[safetensors_metadata_key] = object_of(strings);
  }
  int64_t end = 0;
  for (const auto& [width, entry] : by_width) {
    const auto& [name, tensor] = *entry;
    const int64_t begin = std::exchange(end, end + static_cast<int64_t>(tensor.nbytes()));
    entries[name] = object_of({{"data_offsets", array_of(std::array{begin, end})},
                               {"dtype", Json(safetensors_code(tensor.dtype())).text()},
                               {"shape", array_of(tensor.sizes())}});
  }

  const std::string header = padded(object_of(entries));
  if (check_header != nullptr) {
    check_header(header);
  }
  const uint64_t length = header.size();
  file.write({reinterpret_cast<const char*>(&length), sizeof(length)});
  file.write(header);
  for (const auto& [width, entry] : by_width) {
    file.write_elements(entry->second);
  }
}

}  // namespace keyrail::files
