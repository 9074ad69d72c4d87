#include "mapped_file.hpp"

#include "saving/descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>

namespace keyrail::files {
namespace {

Bytes read_to_end(const Descriptor& file) {
  auto content = std::make_shared<std::string>();
  std::array<char, 65536> block{};
  while (const ssize_t count = read(file.number(), block.data(), block.size())) {
    if (count > 0) {
      content->append(block.data(), count);
    } else if (errno != EINTR) {
      fail_to("read the file");
    }
  }
  return {reinterpret_cast<std::byte*>(content->data()), content->size(), content};
}

Bytes map(const Descriptor& file, size_t size) {
  // Few pages are ever written, so a file larger than memory need not have swap set aside.
  void* address =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.number(), 0);
  if (address == MAP_FAILED) {
    if (errno == ENODEV) {  // The file system cannot map.
      return read_to_end(file);
    }
    fail_to("map the file");
  }
  const auto unmap = [size](void* mapping) { munmap(mapping, size); };
  return {static_cast<std::byte*>(address), size, std::shared_ptr<void>(address, unmap)};
}

}  // namespace

Bytes map_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file && errno == ENOENT) {
    fail(ErrorKind::io, "there is no such file");
  }
  struct stat status {};
  if (!file || fstat(file.number(), &status) != 0) {
    fail_to("open the file");
  }
  if (S_ISDIR(status.st_mode)) {
    fail(ErrorKind::io, "this is a folder, not a file");
  }
  if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) {
    fail(ErrorKind::io, "this is a device, not a file or a pipe");
  }

  const bool mappable = S_ISREG(status.st_mode) && status.st_size > 0;
  Bytes content = mappable ? map(file, status.st_size) : read_to_end(file);
  if (content.size() == 0) {
    fail(ErrorKind::format, "the file is empty. Copy or download it again.");
  }
  return content;
}

void drop_pages(void* start, size_t size) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, start, size) != nullptr) {
    madvise(start, size / page * page, MADV_DONTNEED);
  }
}

}  // namespace keyrail::files
