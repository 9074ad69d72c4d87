#include "pattern.hpp"

#include <algorithm>

namespace keyrail::model {

using script::Data;
using script::Datum;
using script::Kind;

bool is_mutable(const Datum& datum) {
  return datum.is(Kind::list) || datum.is(Kind::dict) || datum.is(Kind::object);
}

Data parts_of(const Datum& datum) {
  if (datum.is(Kind::dict)) {
    Data parts;
    parts.reserve(2 * datum.dict().size());
    for (const auto& [key, value] : datum.dict()) {
      parts.insert(parts.end(), {key, value});
    }
    return parts;
  }
  if (datum.is(Kind::object)) {
    return datum.record().items;
  }
  return datum.is(Kind::list) || datum.is(Kind::tuple) ? datum.items() : Data();
}

bool match_parts(std::span<const Pattern> patterns, const Datum& datum,
                 std::span<kr_tensor*> tensors) {
  if (!datum.is(Kind::dict)) {
    const Data& items = datum.is(Kind::list) ? datum.list() : datum.record().items;
    return std::ranges::equal(patterns, items, [&](const Pattern& pattern, const Datum& item) {
      return pattern.match(item, tensors);
    });
  }
  auto next = patterns.begin();
  return patterns.size() == 2 * datum.dict().size() &&
         std::all_of(datum.dict().begin(), datum.dict().end(), [&](const auto& entry) {
           return next++->match(entry.first, tensors) && next++->match(entry.second, tensors);
         });
}

bool is_identical(const Datum& left, const Datum& right) {
  if (left.kind() != right.kind()) {
    return false;
  }
  if (left.is(Kind::device)) {
    return left.device() == right.device();
  }
  return left.is_none() || left.raw().as.integer == right.raw().as.integer ||
         (left.is(Kind::string) && left.string() == right.string());
}

Pattern::Pattern(const Datum& example, const Holes& holes, Containers containers, size_t depth)
    : kind_(example.kind()) {
  if (example.is(Kind::resource)) {
    fail(ErrorKind::unsupported, "it uses streams or events");
  }
  if (const auto hole = example.is(Kind::tensor) ? holes(example.tensor()) : std::nullopt) {
    const Tensor& tensor = example.tensor();
    form_ = Form::hole;
    hole_ = *hole;
    dtype_ = tensor.raw()->dtype;
    device_ = tensor.raw()->device;
    dims_.assign(tensor.sizes().begin(), tensor.sizes().end());
    dims_.insert(dims_.end(), tensor.strides().begin(), tensor.strides().end());
  } else if (example.is(Kind::tuple) ||
             (is_mutable(example) && containers == Containers::by_contents)) {
    form_ = Form::container;
    if (example.is(Kind::tuple) || example.is(Kind::object)) {
      definition_ = example.record().definition;
    }
    const Data parts = parts_of(example);
    parts_.reserve(parts.size());
    for (const Datum& part : parts) {
      parts_.emplace_back(part, holes, containers, script::deeper(depth));
    }
  } else {
    value_ = example;
  }
}

bool Pattern::match(const Datum& datum, std::span<kr_tensor*> tensors) const {
  if (form_ == Form::value) {
    return is_identical(value_, datum);
  }
  if (datum.kind() != kind_) {
    return false;
  }
  if (form_ == Form::container) {
    const bool is_record = kind_ == Kind::tuple || kind_ == Kind::object;
    return (!is_record || datum.record().definition == definition_) &&
           match_parts(parts_, datum, tensors);
  }
  kr_tensor* tensor = datum.tensor().raw();
  const kr_tensor* before = std::exchange(tensors[hole_], tensor);
  const size_t ndim = tensor->ndim;
  return (before == nullptr || before == tensor) && tensor->keys == 0 && tensor->type == 0 &&
         tensor->dtype == dtype_ && Device(tensor->device) == Device(device_) &&
         2 * ndim == dims_.size() &&
         std::equal(tensor->sizes, tensor->sizes + ndim, dims_.data()) &&
         std::equal(tensor->strides, tensor->strides + ndim, dims_.data() + ndim);
}

Datum Pattern::fill(std::span<const Tensor> tensors) const {
  if (form_ != Form::container) {
    return form_ == Form::hole ? Datum(tensors[hole_]) : value_;
  }
  Data parts(parts_.size());
  std::ranges::transform(parts_, parts.begin(),
                         [&](const Pattern& part) { return part.fill(tensors); });
  switch (kind_) {
    case Kind::list:
      return Datum::new_list(std::move(parts));
    case Kind::tuple:
      return Datum::new_tuple(std::move(parts), definition_);
    case Kind::object:
      return Datum::new_object(definition_, std::move(parts));
    default:
      break;
  }
  Datum dict = Datum::new_dict();
  for (size_t i = 0; i < parts.size(); i += 2) {
    dict.dict().set(parts[i], std::move(parts[i + 1]));
  }
  return dict;
}

bool Pattern::is_immutable() const {
  return kind_ != Kind::list && kind_ != Kind::dict && kind_ != Kind::object &&
         std::ranges::all_of(parts_, &Pattern::is_immutable);
}

void Pattern::for_each_leaf(const std::function<void(std::optional<size_t>)>& visit) const {
  if (form_ != Form::container) {
    visit(form_ == Form::hole ? std::optional(hole_) : std::nullopt);
  }
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (kind_ != Kind::dict || i % 2 == 1) {
      parts_[i].for_each_leaf(visit);
    }
  }
}

}  // namespace keyrail::model
