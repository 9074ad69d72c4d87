#include "zip_directory.hpp"

#include "byte_reader.hpp"

#include <minizip/unzip.h>
#include <memory>

namespace keyrail::files {
namespace {

// The file, as minizip's callbacks see it.
struct Stream {
  std::string_view file;
  uint64_t position = 0;

  static Stream& of(void* opaque) { return *static_cast<Stream*>(opaque); }
};

zlib_filefunc64_def callbacks_for(Stream& stream) {
  zlib_filefunc64_def callbacks{};
  callbacks.opaque = &stream;
  callbacks.zopen64_file = [](void* opaque, const void*, int) { return opaque; };
  callbacks.zclose_file = [](void*, void*) { return 0; };
  callbacks.zerror_file = [](void*, void*) { return 0; };
  callbacks.ztell64_file = [](void* opaque, void*) -> ZPOS64_T {
    return Stream::of(opaque).position;
  };
  callbacks.zread_file = [](void* opaque, void*, void* buffer, uLong size) -> uLong {
    Stream& self = Stream::of(opaque);
    const size_t count = self.file.copy(static_cast<char*>(buffer), size, self.position);
    self.position += count;
    return count;
  };
  callbacks.zseek64_file = [](void* opaque, void*, ZPOS64_T offset, int origin) -> long {
    Stream& self = Stream::of(opaque);
    const uint64_t relative_to =
        origin == ZLIB_FILEFUNC_SEEK_CUR ? self.position : self.file.size();
    const uint64_t target = origin == ZLIB_FILEFUNC_SEEK_SET ? offset : relative_to + offset;
    if (target > self.file.size()) {
      return -1;
    }
    self.position = target;
    return 0;
  };
  return callbacks;
}

[[noreturn]] void fail_damaged() {
  fail(ErrorKind::format,
       "the file is cut short or damaged: it starts as a zip archive, but does not end in a valid "
       "directory. Copy or download it again.");
}

// Minizip reads zeroes for what is missing of this record.
bool has_whole_end_record(std::string_view file) {
  constexpr size_t record_size = 22;
  const size_t start = file.rfind("PK\5\6");
  return start != std::string_view::npos && file.size() - start >= record_size;
}

ByteReader reader_at(std::string_view file, uint64_t offset) {
  ByteReader reader(file, "the zip archive");
  reader.take(offset);
  return reader;
}

// The zip64 field among a record's extra fields, or nothing.
std::string_view zip64_field(std::string_view extra_fields) {
  constexpr uint16_t zip64_tag = 1;
  ByteReader reader(extra_fields, "a zip record's header");
  while (reader.rest().size() >= 2 * sizeof(uint16_t)) {
    const auto tag = reader.take<uint16_t>();
    const std::string_view field = reader.take(reader.take<uint16_t>());
    if (tag == zip64_tag) {
      return field;
    }
  }
  return {};
}

uint64_t offset_after_local_header(std::string_view file, uint64_t header_offset) {
  constexpr size_t bytes_before_lengths = 22;
  ByteReader header = reader_at(file, header_offset);
  if (header.take(4) != "PK\3\4") {
    fail_damaged();
  }
  header.take(bytes_before_lengths);
  const auto name_length = header.take<uint16_t>();
  const auto extra_length = header.take<uint16_t>();
  header.take(name_length + extra_length);
  return file.size() - header.rest().size();
}

// Minizip 1.1, which Debian 12 has, ignores a record's zip64 field and so cannot open one that
// lies beyond 4 GB. Sizes and offsets are therefore read here.
ZipEntry current_entry(unzFile zip, std::string_view file) {
  constexpr size_t bytes_before_sizes = 16;
  constexpr size_t bytes_between_sizes_and_offset = 14;

  unz_file_info64 info{};
  if (unzGetCurrentFileInfo64(zip, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    fail_damaged();
  }
  // In a file that is cut short, minizip may have found the directory of a nested archive.
  ByteReader header = reader_at(file, unzGetOffset64(zip));
  if (header.take(4) != "PK\1\2") {
    fail_damaged();
  }
  header.take(bytes_before_sizes);
  const auto packed_size = header.take<uint32_t>();
  const auto size = header.take<uint32_t>();
  header.take(bytes_between_sizes_and_offset);
  const auto header_offset = header.take<uint32_t>();

  ZipEntry entry{};
  entry.name = header.take(info.size_filename);
  entry.checksum = info.crc;
  entry.method = info.compression_method;
  entry.encrypted = (info.flag & 1U) != 0;

  // The field holds, in this order, only the values that did not fit.
  ByteReader wide(zip64_field(header.take(info.size_file_extra)), "a zip record's header");
  const auto widen = [&](uint32_t narrow) {
    return narrow == UINT32_MAX ? wide.take<uint64_t>() : narrow;
  };
  entry.size = widen(size);
  entry.packed_size = widen(packed_size);
  entry.data_offset = offset_after_local_header(file, widen(header_offset));
  return entry;
}

}  // namespace

std::vector<ZipEntry> read_zip_directory(std::string_view file) {
  Stream stream{file};
  zlib_filefunc64_def callbacks = callbacks_for(stream);
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &callbacks), unzClose);
  unz_global_info64 summary{};
  if (!zip || !has_whole_end_record(file) || unzGetGlobalInfo64(zip.get(), &summary) != UNZ_OK) {
    fail_damaged();
  }
  if (summary.number_entry > max_zip_entries) {
    fail(ErrorKind::format, "the zip archive has ", summary.number_entry,
         " records, and the limit is ", max_zip_entries);
  }

  std::vector<ZipEntry> entries;
  for (uint64_t i = 0; i < summary.number_entry; ++i) {
    if ((i == 0 ? unzGoToFirstFile(zip.get()) : unzGoToNextFile(zip.get())) != UNZ_OK) {
      fail_damaged();
    }
    entries.push_back(current_entry(zip.get(), file));
  }
  return entries;
}

}  // namespace keyrail::files
