#include "saved_call.hpp"

#include "saving/safetensors_writer.hpp"

#include <keyrail/elements.hpp>

#include <random>

namespace keyrail::compare {
namespace {

// Offsets that are equal up to this many elements are aligned alike for any kernel.
constexpr int64_t alignment = 256;

class Contents {
 public:
  void note(const std::string& key, const std::string& value) { metadata_[key] = value; }

  // The elements come from `input`, and the rest from the argument that it is a copy of.
  void add(const std::string& key, const kr_value& argument, const kr_value& input) {
    const std::string_view kind = kind_name(argument.kind);
    if (argument.kind == KR_KIND_TENSOR) {
      note(key, text(kind));
      add_tensor(key, unbox<Tensor>(argument), unbox<Tensor>(input));
    } else if (argument.kind == KR_KIND_TENSOR_LIST || argument.kind == KR_KIND_LIST) {
      note(key, text(kind, " ", argument.size));
      for (size_t i = 0; i < argument.size; ++i) {
        add(text(key, ".", i), item_of(argument, i), item_of(input, i));
      }
    } else if (argument.kind == KR_KIND_STRING) {
      note(key, text(kind, " ", unbox<std::string_view>(argument)));
    } else {
      note(key, argument.kind == KR_KIND_NONE ? text(kind) : text(kind, " ", describe(argument)));
    }
  }

  void save(const std::string& path) const {
    // The folder may be a shared one, and the inputs are the user's own.
    files::AtomicFile file(path, /*permissions=*/0600);
    files::write_safetensors_content(file, tensors_, metadata_);
    file.commit();
  }

 private:
  static kr_value item_of(const kr_value& list, size_t i) {
    return list.kind == KR_KIND_LIST ? list.as.items[i] : box(unbox<TensorList>(list)[i]);
  }

  void add_tensor(const std::string& key, const Tensor& argument, const Tensor& input) {
    note(key + ".dtype", text(input.dtype()));
    note(key + ".device", text(argument.device()));
    note(key + ".strides", text(input.strides()));
    note(key + ".offset", text(argument.storage_offset() % alignment));
    note(key + ".constant", text(argument.is_constant()));
    std::vector<int64_t> shape(input.sizes().begin(), input.sizes().end());
    if (is_complex(input.dtype())) {
      shape.push_back(2);
    }
    tensors_[key] = Tensor::empty(shape, real_dtype(input.dtype()));
    assign_flat_elements(tensors_[key], flat_elements(input));
  }

  std::map<std::string, std::string, std::less<>> metadata_;
  std::map<std::string, Tensor, std::less<>> tensors_;
};

// The argument that the kernel wrote its result over, as `relu` does for `relu_`. NULL for none.
const kr_argument* destination_of(const Call& call, const Results& results) {
  if (!call.op().is(KR_OP_POINTWISE) || results.size() == 0 || results[0].kind != KR_KIND_TENSOR) {
    return nullptr;
  }
  for (size_t i = 0; i < call.args().size(); ++i) {
    if (call.args()[i].kind == KR_KIND_TENSOR && call.arg<Tensor>(i).is(results.tensor())) {
      return call.op().arguments()[i];
    }
  }
  return nullptr;
}

std::string unused_path(const std::string& folder, std::string_view stem) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::random_device random;
  std::string path;
  do {
    std::string tag(8, ' ');
    for (char& letter : tag) {
      letter = letters[random() % letters.size()];
    }
    path = text(folder, "/", stem, "-", tag, ".safetensors");
  } while (access(path.c_str(), F_OK) == 0);
  return path;
}

[[noreturn]] void fail_to_save(const std::string& folder, std::string_view cause) {
  fail(ErrorKind::io, "cannot save a call's inputs in ", printable(folder), ": ", cause,
       "\n  Choose another folder with compare:save=FOLDER, or none with compare:save=none.");
}

}  // namespace

std::string save_call(const FinishedCall& finished, const std::string& folder) {
  const auto& [call, inputs, results] = finished;
  Contents contents;
  contents.note("call.format", "1");
  contents.note("call.op", text(call.op().name()));
  contents.note("call.device", text(call.device()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    contents.add(call.op().arguments()[i]->name, call.args()[i], inputs[i]);
  }
  if (const kr_argument* overwritten = destination_of(call, results)) {
    contents.note("call.destination", overwritten->name);
  }

  const std::string_view name = call.op().name().substr(call.op().name().rfind(':') + 1);
  std::string path = unused_path(folder, name);
  try {
    contents.save(path);
  } catch (const Error& error) {
    fail_to_save(folder, error.message());
  }
  return path;
}

void check_folder(const std::string& folder) {
  if (access((folder + "/.").c_str(), W_OK) != 0) {
    fail_to_save(folder, std::generic_category().message(errno));
  }
}

}  // namespace keyrail::compare
