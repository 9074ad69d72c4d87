#include "files/zip_archive.hpp"

#include "file_bytes.hpp"
#include "files/mapped_file.hpp"
#include "support/zip_writer.hpp"

using files::ZipArchive;
using Names = std::vector<std::string>;

namespace {

ZipArchive archive_of(const std::vector<ZipRecord>& records, bool zip64 = false) {
  return ZipArchive(bytes_of(zip_of(records, zip64)));
}

}  // namespace

TEST_CASE("the weights in PyTorch's archive are handed out in place, and outlive the archive") {
  kr::Storage storage;
  {
    const files::Bytes file = files::map_file(fixture("pt2/mlp.pt2"));
    storage = ZipArchive(file).storage("data/weights/weight_0", KR_STORAGE_CONSTANT);
    const auto* start = static_cast<const std::byte*>(storage.handle());
    CHECK((start > file.data() && start < file.data() + file.size()));
  }
  REQUIRE(storage.nbytes() == sizeof(float) * 64 * 48);
  CHECK(storage.raw()->flags == KR_STORAGE_CONSTANT);
  const std::string_view weights(static_cast<const char*>(storage.handle()), storage.nbytes());
  CHECK(content_of(fixture("pt2/mlp.pt2")).find(weights) != std::string::npos);
}

TEST_CASE("deflated and unaligned records give aligned storage, with or without zip64 fields") {
  const std::string content(1000, 'w');
  for (const bool zip64 : {false, true}) {
    const ZipArchive archive = archive_of({{"r/a", content}, {"r/b", content, true}}, zip64);
    for (const char* name : {"a", "b"}) {
      const kr::Storage storage = archive.storage(name);
      CHECK(reinterpret_cast<uintptr_t>(storage.handle()) % 16 == 0);
      CHECK(std::string(static_cast<const char*>(storage.handle()), storage.nbytes()) == content);
    }
  }
}

TEST_CASE("empty records are read") {
  const ZipArchive archive = archive_of({{"a", ""}, {"b", "", true}});
  CHECK(archive.storage("a").nbytes() == 0);
  CHECK(archive.storage("b").nbytes() == 0);
}

TEST_CASE("names leave out a shared root folder and what zipping by hand adds") {
  CHECK(archive_of({{"m/", ""}, {"m/x/a", ""}, {"__MACOSX/m/._b", ""}, {"m/b", ""}}).names() ==
        Names{"b", "x/a"});
  CHECK(archive_of({{"x/a", ""}, {"b", ""}}).names() == Names{"b", "x/a"});
}

TEST_CASE("a nested archive is read, and writes to it do not reach the outer one") {
  const ZipArchive outer = archive_of({{"inner", zip_of({{"a", "first"}})}});
  outer.nested("inner").read("a").data()[0] = std::byte{'x'};
  CHECK(outer.nested("inner").read("a").text() == "first");
}

TEST_CASE("a missing, repeated or damaged record is named") {
  CHECK(error_of([] { archive_of({{"a", ""}}).read("b\n"); }) == Contains("no record \"b\\x0a\""));
  CHECK(error_of([] {
          archive_of({{"a", ""}, {"a", ""}});
        }) == Contains("two records named \"a\""));
  for (const uint64_t size : {4, 6}) {
    CHECK(error_of([&] {
            archive_of({{"a", "fives", true, size}}).read("a");
          }) == Contains("\"a\" is damaged: it does not inflate to its stated size"));
  }
  std::string zip = zip_of({{"a", "content"}});
  zip[zip.find("content")] = 'k';
  CHECK(error_of([&] { ZipArchive(bytes_of(zip)).read("a"); }) == Contains("checksum"));
}

TEST_CASE("an archive that would inflate past the limit is refused before any of it is") {
  const uint64_t two_thirds = ZipArchive::expansion_allowance / 3 * 2;
  CHECK(error_of([&] {
          archive_of({{"a", "", true, two_thirds}, {"b", "", true, two_thirds}});
        }) == Contains("unpacks to more than"));
  CHECK(error_of([] {
          archive_of({{"a", "x"}, {"b", "", true, UINT64_MAX}}, true);
        }) == Contains("unpacks to more than"));
}

TEST_CASE("an archive that is cut short is refused, and no damage is worse than an error") {
  const auto read_all = [](const files::Bytes& file) {
    const ZipArchive archive(file);
    for (const std::string& name : archive.names()) {
      archive.read(name);
    }
  };
  for (const bool zip64 : {false, true}) {
    const std::string zip = zip_of({{"r/a", "stored"}, {"r/b", "deflated", true}}, zip64);
    CHECK(read_damaged_copies(zip, read_all) == 0);
  }
  CHECK(read_damaged_copies(content_of(fixture("refused/state_dict.pt")), read_all) == 0);
}
