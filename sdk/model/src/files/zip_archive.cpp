#include "zip_archive.hpp"

#include "zip_directory.hpp"

#include <zlib.h>
#include <algorithm>
#include <climits>

namespace keyrail::files {
namespace {

[[noreturn]] void fail_damaged(std::string_view name, std::string_view symptom) {
  fail(ErrorKind::format, "the record \"", printable(name), "\" is damaged: ", symptom,
       ". Copy or download the file again.");
}

// Zipping a folder by hand adds entries for folders and, on macOS, for file attributes.
bool is_clutter(const ZipEntry& entry) {
  return entry.name.ends_with('/') || entry.name.starts_with("__MACOSX/");
}

// With its slash, or 0 if the entries do not share a root folder.
size_t root_length(const std::vector<ZipEntry>& entries) {
  const size_t slash = entries.empty() ? std::string::npos : entries.front().name.find('/');
  if (slash == std::string::npos) {
    return 0;
  }
  const std::string root = entries.front().name.substr(0, slash + 1);
  const auto in_root = [&](const ZipEntry& entry) { return entry.name.starts_with(root); };
  return std::all_of(entries.begin(), entries.end(), in_root) ? root.size() : 0;
}

void require_readable(const ZipEntry& entry) {
  if (entry.encrypted || (entry.method != 0 && entry.method != Z_DEFLATED)) {
    fail(ErrorKind::unsupported, "the record \"", printable(entry.name), "\" is ",
         entry.encrypted ? "encrypted" : "compressed by another method than deflate",
         ". Unpack the archive and pack it again with `zip -0 -r`.");
  }
  if (entry.method == 0 && entry.packed_size != entry.size) {
    fail_damaged(entry.name, "it states two sizes");
  }
}

Bytes inflated(std::string_view name, const Bytes& packed, uint64_t size) {
  Bytes content = Bytes::allocate(size);
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.next_out = reinterpret_cast<Bytef*>(content.data());
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in = std::min<uint64_t>(packed.size() - stream.total_in, UINT_MAX);
    stream.avail_out = std::min<uint64_t>(size - stream.total_out, UINT_MAX);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const bool whole = status == Z_STREAM_END && stream.total_out == size;
  inflateEnd(&stream);
  if (!whole) {
    fail_damaged(name, "it does not inflate to its stated size");
  }
  return content;
}

}  // namespace

ZipArchive::ZipArchive(const Bytes& file)
    : ZipArchive(file, expansion_allowance + max_expansion_ratio * file.size()) {}

ZipArchive::ZipArchive(const Bytes& file, uint64_t size_limit) : size_limit_(size_limit) {
  std::vector<ZipEntry> entries = read_zip_directory(file.text());
  std::erase_if(entries, is_clutter);
  const size_t root = root_length(entries);

  uint64_t total = 0;
  for (const ZipEntry& entry : entries) {
    require_readable(entry);
    const Record record{file.slice(entry.data_offset, entry.packed_size), entry.size,
                        entry.checksum, entry.method == Z_DEFLATED};
    if (entry.size > size_limit - total) {
      fail(ErrorKind::format, "the zip archive unpacks to more than ", expansion_allowance,
           " bytes plus ", max_expansion_ratio,
           " times the file's size, which is the limit. If it is "
           "genuine, unpack it and pack it again with `zip -0 -r`.");
    }
    total += entry.size;
    if (!records_.emplace(entry.name.substr(root), record).second) {
      fail(ErrorKind::format, "the zip archive has two records named \"", printable(entry.name),
           "\"");
    }
  }
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names;
  names.reserve(records_.size());
  for (const auto& entry : records_) {
    names.push_back(entry.first);
  }
  return names;
}

const ZipArchive::Record& ZipArchive::find(std::string_view name) const {
  const auto found = records_.find(name);
  if (found == records_.end()) {
    fail(ErrorKind::format, "the archive is incomplete: it has no record \"", printable(name),
         "\"");
  }
  return found->second;
}

Bytes ZipArchive::read(std::string_view name, uint64_t most) const {
  const Record& record = find(name);
  if (record.size > most) {
    fail(ErrorKind::format, "the record \"", printable(name), "\" is over the limit of ", most,
         " bytes");
  }
  Bytes content = record.deflated ? inflated(name, record.packed, record.size) : record.packed;
  // PyTorch can be told to leave checksums out, and then writes 0.
  const auto* data = reinterpret_cast<const Bytef*>(content.data());
  if (record.checksum != 0 && crc32_z(0, data, content.size()) != record.checksum) {
    fail_damaged(name, "its checksum does not match");
  }
  return content;
}

Storage ZipArchive::storage(std::string_view name, uint32_t flags) const {
  constexpr size_t alignment = alignof(std::max_align_t);
  const Record& record = find(name);
  const bool in_place =
      !record.deflated && reinterpret_cast<uintptr_t>(record.packed.data()) % alignment == 0;
  return (in_place ? record.packed : read(name, record.size)).storage(alignment, flags);
}

ZipArchive ZipArchive::nested(std::string_view name) const {
  const Bytes content = read(name, size_of(name));
  // The limit is handed down, so that nesting does not multiply it.
  return {find(name).deflated ? content : content.copy(), size_limit_};
}

}  // namespace keyrail::files
