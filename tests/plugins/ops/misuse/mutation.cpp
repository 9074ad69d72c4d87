#include "mutation.hpp"

#include "cases/numbers.hpp"

#include <keyrail/each_tensor.hpp>

#include <algorithm>
#include <cmath>
#include <map>

using namespace keyrail;

namespace {

// No mutation makes a storage for more elements than this.
constexpr int64_t most_elements = 1 << 14;

constexpr int64_t power_of_two(int exponent) { return int64_t{1} << exponent; }

Storage copy_of(const Storage& source, uint32_t flags) {
  Storage copy = Storage::allocate(source.device(), source.nbytes(), flags);
  copy.copy_from(source, source.nbytes());
  return copy;
}

class Mutator {
 public:
  Mutator(Operator op, std::vector<Value>& args, conform::Random& random)
      : op_(op), args_(args), random_(random) {}

  void change_something() {
    if (random_.one_in(6)) {
      change_a_size_everywhere();
      return;
    }
    // The first arguments matter most, and the last are mostly options.
    const int64_t count = std::ssize(args_);
    const auto i =
        static_cast<size_t>(random_.below(random_.flip() ? count : 1 + random_.below(count)));
    const uint64_t kinds = op_.arguments()[i]->kinds;
    args_[i] = changed(random_.one_in(8) || args_[i].is_none() ? fresh(kinds) : args_[i]);
  }

 private:
  // ---- Plain values ----

  int64_t huge() {
    return power_of_two(random_.pick({16, 30, 31, 31, 32, 32, 40, 47, 48, 61, 62})) +
           random_.between(-1, 1);
  }

  // One that a tensor can have.
  int64_t huge_size() {
    return power_of_two(random_.pick({16, 20, 31, 31, 32, 40, 44, 48})) - random_.below(2);
  }

  int64_t integer_near(int64_t old) {
    switch (random_.below(8)) {
      case 0:
        return random_.pick({INT64_MAX, INT64_MIN, INT64_MAX - 1, -INT64_MAX});
      case 1:
        return huge();
      case 2:
        return random_.flip() ? -huge() : huge();
      case 3:
        return random_.pick({0, 0, -1});
      case 4:
        return random_.between(-70, 70);
      default:
        return old % 1000 + random_.pick({-2, -1, -1, 1, 1, 2});
    }
  }

  double real() {
    return random_.pick<double>({NAN, INFINITY, -INFINITY, 0.0, -0.0, -1.0, 1.0, 1e-9, 5e-324,
                                 0.999, 3e9, -3e9, 0x1p63, -0x1p63, 1e30, 1e308, -1e308, 2.5});
  }

  DType dtype() {
    const auto i = static_cast<size_t>(random_.below(std::ssize(each_real_dtype) + 1));
    return i < each_real_dtype.size() ? each_real_dtype[i] : DType::complex64;
  }

  std::string string_near(std::string old) {
    if (old.empty() || random_.flip()) {
      return random_.pick({"",           "sum",      "mean",      "amax",      "prod",
                           "add",        "multiply", "reflect",   "replicate", "circular",
                           "constant",   "same",     "valid",     "right",     "floor",
                           "relu",       "nuc",      "ij,jk->ik", "...i,i...", "ii",
                           "a...a->...", "%s%n"});
    }
    const auto at = static_cast<size_t>(random_.below(std::ssize(old)));
    const char letter = random_.pick({'0', '9', '-', ',', '.', ' ', 'i', 'x', '\0', '\xff'});
    return old.replace(at, random_.below(2), random_.below(3), letter);
  }

  template <class T, class Change>
  std::vector<T> changed_list(std::vector<T> items, const T& first, const Change& change) {
    if (items.empty()) {
      items.push_back(first);
    }
    const auto at = static_cast<size_t>(random_.below(std::ssize(items)));
    const T item = items[at];
    switch (random_.below(8)) {
      case 0:
        items.erase(items.begin() + static_cast<int64_t>(at));
        break;
      case 1:
        items.push_back(item);
        break;
      case 2:
        items.resize(random_.pick({0, 0, 1, 2, 3, 9, 64, 65}), item);
        break;
      case 3:
        items.assign(items.size(), change(item));
        break;
      default:
        items[at] = change(item);
    }
    return items;
  }

  // ---- Tensors ----

  Tensor small_tensor(IntList sizes, DType dtype) {
    return conform::tabulate(sizes, dtype, [&](int64_t) { return random_.below(3); });
  }

  // With fresh elements if they are few, and otherwise with one element in every place.
  Tensor with_sizes(const Tensor& old, IntList sizes) {
    if (product(sizes) > most_elements) {
      return small_tensor({}, old.dtype()).restrided(sizes, Dims::filled(sizes.length(), 0), 0);
    }
    return small_tensor(sizes, old.dtype());
  }

  Tensor resized(const Tensor& old) {
    const auto size_near = [&](int64_t size) {
      return random_.one_in(5) ? huge_size() : random_.pick<int64_t>({0, 1, size - 1, size + 1});
    };
    std::vector<int64_t> sizes(old.sizes().begin(), old.sizes().end());
    return with_sizes(old, changed_list<int64_t>(sizes, 1, size_near));
  }

  // No element, so that any sizes and strides fit its storage.
  Tensor vast_and_empty(const Tensor& old) {
    Dims sizes = old.dim() > 1 ? Dims(old.sizes()) : Dims{1, 1};
    sizes[random_.below(sizes.length())] = huge_size();
    sizes[random_.below(sizes.length())] = 0;
    return with_sizes(old, sizes);
  }

  Tensor restrided(const Tensor& old) {
    Dims strides = old.strides();
    for (int64_t d = 0; d < old.dim(); ++d) {
      const int64_t unused = huge_size();
      strides[d] = old.size(d) <= 1 ? unused : random_.pick<int64_t>({0, 1, strides[d]});
    }
    return old.restrided(old.sizes(), strides,
                         old.numel() == 0 ? huge_size() / 16 : old.storage_offset());
  }

  // Any bytes, even in a bool.
  Tensor with_other_elements(const Tensor& old) {
    const Storage storage = old.storage();
    const size_t width = old.element_size();
    const auto count = static_cast<int64_t>(storage.nbytes() / width);
    const bool changes_all = random_.one_in(4);
    for (int64_t n = 0; n < (changes_all ? count : std::min<int64_t>(count, 2)); ++n) {
      const Scalar number =
          conform::is_inexact(old.dtype()) ? Scalar(real()) : integer_near(random_.below(7));
      const DType dtype = old.dtype() == DType::boolean ? DType::uint8 : old.dtype();
      const Tensor element = conform::tabulate({}, dtype, [&](int64_t) { return number; });
      storage.copy_from(element.storage(), width, 0,
                        width * (changes_all ? n : random_.below(count)));
    }
    return old;
  }

  // Another argument, or a view of its memory.
  Tensor aliased(const Tensor& old) {
    std::vector<Tensor> tensors = {old};
    for (const Value& arg : args_) {
      for_each_tensor(arg.raw(), [&](const Tensor& tensor) { tensors.push_back(tensor); });
    }
    const Tensor& other = tensors[random_.below(std::ssize(tensors))];
    if (random_.one_in(3)) {
      return other;
    }
    return Tensor::over(other.storage(), old.dtype(), old.sizes(), old.strides(), random_.below(2));
  }

  // As a model's weights are, which kernels pack.
  static Tensor as_constant(const Tensor& old) {
    const Storage storage = copy_of(old.storage(), KR_STORAGE_CONSTANT);
    return Tensor::over(storage, old.dtype(), old.sizes(), old.strides(), old.storage_offset());
  }

  Tensor changed_tensor(const Tensor& old) {
    if (!old) {
      return small_tensor({2}, dtype());
    }
    switch (random_.below(13)) {
      case 0:
        return vast_and_empty(old);
      case 1:
        return restrided(old);
      case 2:
        return with_sizes(small_tensor({}, dtype()), old.sizes());
      case 3:
        return Tensor::empty(old.sizes(), old.dtype(), Device("meta"));
      case 4:
        return aliased(old);
      case 5:
        return small_tensor(Dims::filled(random_.pick({0, 0, 1, 63, 64}), 1), old.dtype());
      case 6:
        return as_constant(old);
      case 7:
      case 8:
      case 9:
        return with_other_elements(old);
      default:
        return resized(old);
    }
  }

  // So that the tensors still fit each other, and the call gets past the checks that they do.
  void change_a_size_everywhere() {
    std::vector<int64_t> sizes = {1};
    for (const Value& arg : args_) {
      for_each_tensor(arg.raw(), [&](const Tensor& tensor) {
        sizes.insert(sizes.end(), tensor.sizes().begin(), tensor.sizes().end());
      });
    }
    const int64_t from = sizes[random_.below(std::ssize(sizes))];
    const auto to = random_.pick<int64_t>(
        {0, 0, 1, random_.between(2, 70), random_.between(2, 70), huge_size()});
    for (Value& arg : args_) {
      arg = map_tensors(arg.raw(), [&](const Tensor& tensor) {
        Dims changed = tensor.sizes();
        std::ranges::replace(changed, from, to);
        return changed == tensor.sizes() ? tensor : with_sizes(tensor, changed);
      });
    }
  }

  // ---- Values of any kind ----

  Value fresh(uint64_t kinds) {
    const std::array<Value, KR_KIND_LIST + 1> examples = {Value(),
                                                          false,
                                                          1,
                                                          0.5,
                                                          DType::float32,
                                                          Device(),
                                                          small_tensor({2}, dtype()),
                                                          "",
                                                          IntList(),
                                                          FloatList(),
                                                          TensorList(),
                                                          List<kr_value>()};
    while (true) {
      const Value& example = examples[random_.below(std::ssize(examples))];
      if (((kinds >> example.kind()) & 1U) != 0) {
        return example;
      }
    }
  }

  Value changed(const Value& old) {
    switch (old.kind()) {
      case KR_KIND_BOOL:
        return !old.as<bool>();
      case KR_KIND_INT:
        return integer_near(old.as<int64_t>());
      case KR_KIND_FLOAT:
        return real();
      case KR_KIND_DTYPE:
        return dtype();
      case KR_KIND_DEVICE:
        return Device("meta");
      case KR_KIND_TENSOR:
        return changed_tensor(old.tensor());
      case KR_KIND_STRING:
        return string_near(std::string(old.as<std::string_view>()));
      case KR_KIND_INT_LIST:
        return IntList(changed_list<int64_t>(old.as<std::vector<int64_t>>(), 1,
                                             [&](int64_t item) { return integer_near(item); }));
      case KR_KIND_FLOAT_LIST:
        return FloatList(
            changed_list(old.as<std::vector<double>>(), 1.0, [&](double) { return real(); }));
      case KR_KIND_TENSOR_LIST:
        return TensorList(changed_list(old.as<std::vector<Tensor>>(), Tensor(),
                                       [&](const Tensor& item) { return changed_tensor(item); }));
      default:
        return old;
    }
  }

  Operator op_;
  std::vector<Value>& args_;
  conform::Random& random_;
};

}  // namespace

std::vector<Value> mutated(Operator op, const std::vector<Value>& args, conform::Random& random) {
  std::vector<Value> changed = duplicated(args);
  Mutator mutator(op, changed, random);
  for (int left = random.pick({1, 1, 2, 3}), tries = 0; left > 0 && !args.empty() && tries < 9;
       ++tries) {
    try {
      mutator.change_something();
      --left;
    } catch (const Error&) {
      // No tensor can be like that.
      continue;
    }
  }
  return changed;
}

std::vector<Value> duplicated(const std::vector<Value>& args) {
  std::map<const kr_storage*, Storage> storages;
  std::map<const kr_tensor*, Tensor> tensors;
  const auto duplicate = [&](const Tensor& old) {
    Storage& storage = storages[old.raw()->storage];
    if (!storage) {
      storage = copy_of(old.storage(), old.raw()->storage->flags);
    }
    Tensor& tensor = tensors[old.raw()];
    if (!tensor) {
      tensor = Tensor::over(storage, old.dtype(), old.sizes(), old.strides(), old.storage_offset());
    }
    return tensor;
  };
  std::vector<Value> copies;
  copies.reserve(args.size());
  for (const Value& arg : args) {
    copies.push_back(map_tensors(arg.raw(), duplicate));
  }
  return copies;
}

std::vector<Value> dressed(std::vector<Value> args, conform::Random& random) {
  const auto dress = [&](const Tensor& tensor) {
    if (tensor.numel() > most_elements || random.flip()) {
      return tensor;
    }
    if (tensor.dim() == 2 && is_floating(tensor.dtype()) && !random.one_in(3)) {
      return Operator("int8_weight::wrap").call(tensor);
    }
    if (tensor.dim() >= 2 && random.one_in(3)) {
      return Operator("tv_tensors::Mask").call(tensor);
    }
    std::vector<std::string> names(tensor.dim());
    for (size_t d = 0; d < names.size(); ++d) {
      names[d] = random.flip() ? text("d", d) : "";
    }
    tensor.set_names(names);
    return tensor;
  };
  for (Value& arg : args) {
    arg = map_tensors(arg.raw(), dress);
  }
  return args;
}
