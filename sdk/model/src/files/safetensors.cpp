#include "safetensors.hpp"

#include "byte_reader.hpp"
#include "dtypes.hpp"
#include "json_size.hpp"
#include "names_metadata.hpp"
#include "parsed_json.hpp"
#include "saving/safetensors_writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace keyrail::files {
namespace {

template <class... Pieces>
[[noreturn]] void fail_header(const Pieces&... symptom) {
  fail(ErrorKind::format, "the safetensors header is damaged: ", symptom...);
}

// The C API hands out strings that end in NUL.
const std::string& without_nul(const std::string& string) {
  if (string.find('\0') != std::string::npos) {
    fail(ErrorKind::unsupported, "the header's string \"", printable(string.substr(0, 100)),
         "\" holds a NUL character");
  }
  return string;
}

void check_limits(std::string_view header) {
  if (header.size() > max_safetensors_header ||
      measure_json(header, max_safetensors_header_values).values > max_safetensors_header_values) {
    fail(ErrorKind::format, "the safetensors header is over the limit of ", max_safetensors_header,
         " bytes or ", max_safetensors_header_values, " values");
  }
}

std::shared_ptr<const nlohmann::json> parse_header(std::string_view header) {
  check_limits(header);
  auto parsed = parse_json(header).root;
  if (!parsed || !parsed->is_object()) {
    fail_header("it is not a JSON object");
  }
  return parsed;
}

FileMetadata read_metadata(const nlohmann::json& object) {
  FileMetadata metadata;
  if (!object.is_null() && !object.is_object()) {
    fail_header("its metadata is not an object");
  }
  for (auto item = object.begin(); item != object.end(); ++item) {
    if (!item->is_string()) {
      fail_header("the metadata \"", printable(item.key()), "\" is not a string");
    }
    metadata.emplace(without_nul(item.key()), without_nul(item->get_ref<const std::string&>()));
  }
  return metadata;
}

struct Entry {
  std::string name;
  DType dtype;
  std::vector<int64_t> sizes;
  uint64_t begin;
  uint64_t end;

  std::string label() const { return text("tensor \"", printable(name), "\""); }
};

DType read_dtype(const Entry& entry, const nlohmann::json& fields) {
  const auto field = fields.find("dtype");
  if (field == fields.end() || !field->is_string()) {
    fail_header(entry.label(), " has no dtype");
  }
  const auto& code = field->get_ref<const std::string&>();
  std::vector<std::string> known;
  for (const DType dtype : each_dtype) {
    if (safetensors_code(dtype) == code) {
      return dtype;
    }
    known.push_back(safetensors_code(dtype));
  }
  fail(ErrorKind::unsupported, entry.label(), " has the dtype ", printable(code),
       "\n  Convert it to one of ", known, ".");
}

std::vector<int64_t> read_counts(const Entry& entry, const nlohmann::json& fields,
                                 const char* key) {
  const auto is_count = [](const nlohmann::json& item) {
    return item.is_number_unsigned() && item.get<uint64_t>() <= INT64_MAX;
  };
  const auto field = fields.find(key);
  if (field == fields.end() || !field->is_array() || field->size() > KR_MAX_DIMS ||
      !std::all_of(field->begin(), field->end(), is_count)) {
    fail_header(entry.label(), " has no valid ", key);
  }
  return field->get<std::vector<int64_t>>();
}

Entry read_entry(const std::string& name, const nlohmann::json& fields) {
  Entry entry{without_nul(name), {}, {}, 0, 0};
  entry.dtype = read_dtype(entry, fields);
  entry.sizes = read_counts(entry, fields, "shape");
  const std::vector<int64_t> offsets = read_counts(entry, fields, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    fail_header(entry.label(), " has no valid data_offsets");
  }
  entry.begin = offsets[0];
  entry.end = offsets[1];

  uint64_t nbytes = 0;
  if (__builtin_mul_overflow(product(entry.sizes), size_of(entry.dtype), &nbytes) ||
      nbytes != entry.end - entry.begin) {
    fail_header(entry.label(), " is ", entry.dtype, entry.sizes, ", but is given ",
                entry.end - entry.begin, " bytes");
  }
  return entry;
}

// The format has the tensors fill the data exactly, which also keeps them from overlapping.
void require_end_to_end(const std::vector<Entry>& entries, uint64_t data_size) {
  std::multimap<std::pair<uint64_t, uint64_t>, const Entry*> by_place;
  for (const Entry& entry : entries) {
    by_place.emplace(std::pair(entry.begin, entry.end), &entry);
  }
  uint64_t position = 0;
  for (const auto& [place, entry] : by_place) {
    if (entry->end > data_size) {
      fail(ErrorKind::format, "the file is cut short or damaged: ", entry->label(),
           " ends at byte ", entry->end, " of the data, which has ", data_size,
           ". Copy or save it again.");
    }
    if (entry->begin != position) {
      fail_header(entry->label(), " starts at byte ", entry->begin, ", not at ", position,
                  " where the one before it ends");
    }
    position = entry->end;
  }
  if (position != data_size) {
    fail_header("no tensor holds the last ", data_size - position, " bytes of the file");
  }
}

void require_utf8(const std::string& string) {
  try {
    nlohmann::json(string).dump();
  } catch (const nlohmann::json::type_error&) {
    fail(ErrorKind::value, "the names and metadata in a safetensors file must be UTF-8");
  }
}

}  // namespace

TensorFile read_safetensors(const Bytes& file) {
  ByteReader reader(file.text(), "the safetensors header");
  const auto header = parse_header(reader.take(reader.take<uint64_t>()));
  const Bytes data = file.slice(file.size() - reader.rest().size(), reader.rest().size());

  TensorFile content{FileFormat::safetensors, {}, {}};
  std::vector<Entry> entries;
  for (auto item = header->begin(); item != header->end(); ++item) {
    if (item.key() == safetensors_metadata_key) {
      content.metadata = read_metadata(*item);
    } else {
      entries.push_back(read_entry(item.key(), *item));
    }
  }
  require_end_to_end(entries, data.size());

  for (const Entry& entry : entries) {
    const Bytes elements = data.slice(entry.begin, entry.end - entry.begin);
    if (entry.dtype == DType::boolean) {
      normalize_bools(elements.data(), elements.size());
    }
    const Storage storage = elements.storage(size_of(entry.dtype));
    content.tensors.emplace(entry.name, Tensor::over(storage, entry.dtype, entry.sizes));
  }
  apply_names(content);
  return content;
}

void write_safetensors(AtomicFile& file, const FileTensors& tensors, const FileMetadata& metadata) {
  for (const auto& [name, tensor] : tensors) {
    require_utf8(name);
  }
  for (const auto& [key, value] : metadata) {
    require_utf8(key);
    require_utf8(value);
  }
  write_safetensors_content(file, tensors, with_names(metadata, tensors), check_limits);
}

}  // namespace keyrail::files
