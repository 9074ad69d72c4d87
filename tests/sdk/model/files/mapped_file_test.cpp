#include "files/mapped_file.hpp"

#include "file_bytes.hpp"

#include <unistd.h>
#include <array>

TEST_CASE("a write to a mapped file's bytes does not reach the file") {
  const ScratchFolder folder;
  const std::string path = folder.write("file", "abc");
  const files::Bytes bytes = files::map_file(path);

  bytes.data()[0] = std::byte{'x'};

  CHECK(bytes.text() == "xbc");
  CHECK(content_of(path) == "abc");
}

TEST_CASE("a pipe is read to its end") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], "piped", 5) == 5);
  close(ends[1]);

  CHECK(files::map_file(kr::text("/dev/fd/", ends[0])).text() == "piped");
  close(ends[0]);
}

TEST_CASE("what is not a file with content is refused with the reason") {
  const ScratchFolder folder;
  const auto error_for = [](const std::string& path) {
    return error_of([&] { files::map_file(path); });
  };
  CHECK(error_for(folder / "missing") == Contains("no such file"));
  CHECK(error_for(folder.write("empty", "")) == Contains("is empty"));
  CHECK(error_for(folder.path()) == Contains("is a folder"));
  CHECK(error_for("/dev/zero") == Contains("is a device"));
  CHECK(error_for(folder / "empty/below") == Contains("cannot open the file: Not a directory"));
}

TEST_CASE("in_file puts the path, made printable, before an error") {
  const auto body = [] { kr::fail(kr::ErrorKind::format, "wrong"); };
  CHECK(error_of([&] { files::in_file("a\x1b.pt2", body); }) == "a\\x1b.pt2: wrong");
}
