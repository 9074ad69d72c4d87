// A plugin does not link to the model library, so this writes the little of safetensors it needs.
#include "saved_call.hpp"

#include <keyrail/detail/json_writer.hpp>
#include <keyrail/elements.hpp>

#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <system_error>

namespace keyrail::compare {
namespace {

// Offsets that are equal up to this many elements are aligned alike for any kernel.
constexpr int64_t alignment = 256;

std::string type_code(DType dtype) {
  const size_t bits = 8 * size_of(dtype);
  if (is_floating(dtype)) {
    return text(dtype == DType::bfloat16 ? "BF" : "F", bits);
  }
  return dtype == DType::boolean ? "BOOL" : text(dtype == DType::uint8 ? "U" : "I", bits);
}

class Contents {
 public:
  void note(const std::string& key, const std::string& value) {
    metadata_.emplace_back(key, value);
  }

  // The elements come from `input`, and the rest from the argument that it is a copy of.
  void add(const std::string& key, const kr_value& argument, const kr_value& input) {
    const std::string_view kind = kind_name(argument.kind);
    if (argument.kind == KR_TENSOR) {
      note(key, text(kind));
      add_tensor(key, unbox<Tensor>(argument), unbox<Tensor>(input));
    } else if (argument.kind == KR_TENSOR_LIST || argument.kind == KR_LIST) {
      note(key, text(kind, " ", argument.size));
      for (size_t i = 0; i < argument.size; ++i) {
        add(text(key, ".", i), item_of(argument, i), item_of(input, i));
      }
    } else if (argument.kind == KR_STRING) {
      note(key, text(kind, " ", unbox<std::string_view>(argument)));
    } else {
      note(key, argument.kind == KR_NONE ? text(kind) : text(kind, " ", describe(argument)));
    }
  }

  bool write(FILE* file) const {
    Json::Members entries = {{"__metadata__", Json::object(metadata_)}};
    uint64_t end = 0;
    for (const auto& [width, stored] : tensors_) {
      const uint64_t begin = std::exchange(end, end + stored.flat.nbytes());
      entries.emplace_back(stored.key, Json::object({{"dtype", type_code(stored.flat.dtype())},
                                                     {"shape", Json::array(stored.shape)},
                                                     {"data_offsets", Json::array({begin, end})}}));
    }
    std::string header = Json::object(entries).text();
    header.resize((header.size() + 7) / 8 * 8, ' ');
    const uint64_t length = header.size();
    const auto put = [&](const void* bytes, size_t count) {
      return count == 0 || std::fwrite(bytes, count, 1, file) == 1;
    };
    return put(&length, sizeof(length)) && put(header.data(), length) &&
           std::all_of(tensors_.begin(), tensors_.end(), [&](const auto& entry) {
             return put(entry.second.flat.bytes(), entry.second.flat.nbytes());
           });
  }

 private:
  struct Stored {
    std::string key;
    std::vector<Json> shape;
    Tensor flat;
  };

  static kr_value item_of(const kr_value& list, size_t i) {
    return list.kind == KR_LIST ? list.as.items[i] : box(unbox<TensorList>(list)[i]);
  }

  void add_tensor(const std::string& key, const Tensor& argument, const Tensor& input) {
    note(key + ".dtype", text(input.dtype()));
    note(key + ".device", text(argument.device()));
    note(key + ".strides", text(input.strides()));
    note(key + ".offset", text(argument.storage_offset() % alignment));
    note(key + ".constant", text(argument.is_constant()));
    Stored stored{key, {input.sizes().begin(), input.sizes().end()}, flat_elements(input)};
    if (is_complex(input.dtype())) {
      stored.shape.emplace_back(2);
    }
    tensors_.emplace(stored.flat.element_size(), stored);
  }

  Json::Members metadata_;
  /// With the widest elements first, every tensor is aligned.
  std::multimap<size_t, Stored, std::greater<>> tensors_;
};

// The argument that the kernel wrote its result over, as `relu` does for `relu_`. NULL for none.
const kr_argument* destination_of(const Call& call, const Results& results) {
  if (!call.op().is(KR_OP_POINTWISE) || results.size() == 0 || results[0].kind != KR_TENSOR) {
    return nullptr;
  }
  for (size_t i = 0; i < call.args().size(); ++i) {
    if (call.args()[i].kind == KR_TENSOR && call.arg<Tensor>(i).is(results.tensor())) {
      return call.op().arguments()[i];
    }
  }
  return nullptr;
}

[[noreturn]] void fail_to_save(const std::string& folder, int cause) {
  fail(ErrorKind::io, "cannot save a call's inputs in ", printable(folder), ": ",
       std::generic_category().message(cause),
       "\n  Choose another folder with compare:save=FOLDER, or none with compare:save=none.");
}

}  // namespace

std::string save_call(const FinishedCall& finished, const std::string& folder) {
  const auto& [call, inputs, results] = finished;
  Contents contents;
  contents.note("call.op", text(call.op().name()));
  contents.note("call.device", text(call.device()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    contents.add(call.op().arguments()[i]->name, call.args()[i], inputs[i]);
  }
  if (const kr_argument* overwritten = destination_of(call, results)) {
    contents.note("call.destination", overwritten->name);
  }

  constexpr std::string_view suffix = ".safetensors";
  const std::string_view name = call.op().name().substr(call.op().name().rfind(':') + 1);
  std::string path = text(folder, "/", name, "-XXXXXX", suffix);
  const int descriptor = mkstemps(path.data(), suffix.size());
  FILE* file = descriptor >= 0 ? fdopen(descriptor, "wb") : nullptr;
  if (file == nullptr) {
    fail_to_save(folder, errno);
  }
  const bool written = contents.write(file);
  if (std::fclose(file) != 0 || !written) {
    const int cause = errno;
    unlink(path.c_str());
    fail_to_save(folder, cause);
  }
  return path;
}

void check_folder(const std::string& folder) {
  if (access((folder + "/.").c_str(), W_OK) != 0) {
    fail_to_save(folder, errno);
  }
}

}  // namespace keyrail::compare
