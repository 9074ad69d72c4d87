#include "weights.hpp"

#include "files/torch_save.hpp"
#include "types.hpp"

namespace keyrail::model {
namespace {

std::vector<int64_t> read_ints(JsonView list) {
  std::vector<int64_t> ints;
  for (const JsonView item : list.items()) {
    ints.push_back(item["as_int"].integer());
  }
  return ints;
}

}  // namespace

WeightReader::WeightReader(const files::ZipArchive& archive, std::string folder)
    : archive_(archive), folder_(std::move(folder)) {
  const std::string checkpoint = text("data/", folder_, "/model.pt");
  if (!archive.contains(checkpoint)) {
    const std::string config = text("data/", folder_, "/model_", folder_, "_config.json");
    config_.emplace(archive.read(config).text(), config);
    return;
  }
  const files::Pickled table = files::read_torch_save(archive.nested(checkpoint));
  for (size_t i = 0; i < table.keys.size(); ++i) {
    if (table.keys[i].leaf.kind() == KR_KIND_STRING && table.items[i].leaf.is_tensor()) {
      checkpoint_.emplace(table.keys[i].leaf.as<std::string_view>(), table.items[i].leaf.tensor());
    }
  }
}

Tensor WeightReader::read(const std::string& name) {
  try {
    if (config_) {
      return read_record(name);
    }
    const auto found = checkpoint_.find(name);
    if (found == checkpoint_.end()) {
      damaged("the file does not hold it");
    }
    return found->second;
  } catch (const Error& error) {
    fail(error.kind(), "weight '", printable(name), "': ", error.message());
  }
}

Tensor WeightReader::read_record(const std::string& name) {
  const JsonView entry = config_->root()["config"][name];
  if (entry["use_pickle"].boolean()) {
    fail(ErrorKind::unsupported,
         "it is a Python object, such as a tensor subclass. Export with plain tensors");
  }
  const JsonView meta = entry["tensor_meta"];
  read_layout(meta["layout"]);
  const DType dtype = read_dtype(meta["dtype"]);
  const std::vector<int64_t> sizes = read_ints(meta["sizes"]);
  const std::vector<int64_t> strides = read_ints(meta["strides"]);
  const int64_t offset = meta["storage_offset"]["as_int"].integer();

  const std::string& record = entry["path_name"].string();
  Storage& storage = storages_[record];
  if (!storage) {
    storage = archive_.storage(text("data/", folder_, "/", record));
  }
  Tensor tensor;
  try {
    tensor = Tensor::over(storage, dtype, sizes, strides, offset);
  } catch (const Error& error) {
    damaged(error.message());
  }
  if (dtype == DType::boolean && checked_bools_.insert(record).second) {
    files::normalize_bools(static_cast<std::byte*>(storage.handle()), storage.nbytes());
  }
  return tensor;
}

}  // namespace keyrail::model
