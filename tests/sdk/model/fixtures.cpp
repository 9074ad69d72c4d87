#include "fixtures.hpp"

#include "support/zip_writer.hpp"

#include <unzip.h>
#include <keyrail/tensor_files.hpp>

#include <cmath>

std::string fixture(const std::string& name) { return KEYRAIL_FIXTURES "/" + name; }

kr::Model load(const std::string& name, const kr::ModelOptions& options) {
  return kr::Model::load(fixture("pt2/" + name + ".pt2"), options);
}

std::vector<kr::Tensor> numbered_tensors(const std::string& name) {
  const kr::FileTensors named = kr::read_tensor_file(fixture(name)).tensors;
  std::vector<kr::Tensor> tensors;
  tensors.reserve(named.size());
  for (size_t i = 0; i < named.size(); ++i) {
    tensors.push_back(named.at(std::to_string(i)));
  }
  return tensors;
}

std::vector<kr::Value> inputs_of(const std::string& name, int call) {
  const auto tensors = numbered_tensors(kr::text("pt2/", name, ".", call, ".in.safetensors"));
  return {tensors.begin(), tensors.end()};
}

void check_matches(const std::vector<kr::Value>& results, const std::vector<kr::Tensor>& expected) {
  REQUIRE(results.size() == expected.size());
  for (size_t i = 0; i < results.size(); ++i) {
    INFO("value ", i);
    const kr::Tensor result = results[i].is_tensor()
                                  ? results[i].tensor()
                                  : kr::Tensor::of<int64_t>({results[i].as<int64_t>()}, {});
    CHECK(kr::text(result.dtype()) == kr::text(expected[i].dtype()));
    REQUIRE(sizes_of(result) == sizes_of(expected[i]));
    const std::vector<double> got = result.to_vector<double>();
    const std::vector<double> wanted = expected[i].to_vector<double>();
    double magnitude = 0;
    for (const double number : wanted) {
      magnitude = std::isfinite(number) ? std::max(magnitude, std::abs(number)) : magnitude;
    }
    size_t wrong = 0;
    for (size_t j = 0; j < got.size(); ++j) {
      wrong += got[j] == wanted[j] || std::abs(got[j] - wanted[j]) <= 1e-4 * magnitude ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

void check_matches(const kr::Output& output, const std::string& name, int call) {
  check_matches(output.values(),
                numbered_tensors(kr::text("pt2/", name, ".", call, ".out.safetensors")));
}

kr::Tensor ones(kr::IntList sizes) {
  return kr::Tensor::of<float>(std::vector<float>(kr::product(sizes), 1), sizes);
}

std::string deferred_device() {
  [[maybe_unused]] static const bool known = (kr::add_search_folder(DEFERRED_FOLDER), true);
  return "deferred";
}

std::string compiling_device(const std::string& name) {
  [[maybe_unused]] static const bool known =
      (kr::add_search_folder(GREEDY_FOLDER), kr::add_search_folder(TILES_FOLDER), true);
  return name;
}

EditedModel::EditedModel(const std::string& name) {
  unzFile archive = unzOpen(fixture(name).c_str());
  REQUIRE(archive != nullptr);
  for (int at = unzGoToFirstFile(archive); at == UNZ_OK; at = unzGoToNextFile(archive)) {
    unz_file_info info;
    char path[256];
    unzGetCurrentFileInfo(archive, &info, path, sizeof(path), nullptr, 0, nullptr, 0);
    std::string& contents = records[std::strchr(path, '/') + 1];
    contents.resize(info.uncompressed_size);
    unzOpenCurrentFile(archive);
    unzReadCurrentFile(archive, contents.data(), contents.size());
    unzCloseCurrentFile(archive);
  }
  unzClose(archive);
}

EditedModel& EditedModel::replace(const std::string& from, const std::string& to,
                                  const std::string& record) {
  std::string& contents = records.at(record);
  size_t at = contents.find(from);
  REQUIRE_MESSAGE(at != std::string::npos, from);
  for (; at != std::string::npos; at = contents.find(from, at + to.size())) {
    contents.replace(at, from.size(), to);
  }
  return *this;
}

kr::Model EditedModel::load(const kr::ModelOptions& options) const {
  std::vector<ZipRecord> zipped;
  zipped.reserve(records.size());
  for (const auto& [name, contents] : records) {
    zipped.push_back({"edited/" + name, contents, deflate});
  }
  return kr::Model::load(ScratchFolder().write("edited.pt2", zip_of(zipped)), options);
}
