#include "tensor_indexing.hpp"

#include "script/lowering/calls.hpp"
#include "sequences.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

bool is_ellipsis(const SugarPtr& item) {
  return dynamic_cast<const EllipsisSugar*>(item.get()) != nullptr;
}

bool takes_a_dim(const SugarPtr& item) {
  return item->term() == nullptr || !item->term()->is(TypeKind::none);
}

// Applies the ints, slices and Nones to a view, and keeps the tensors for one `index` at the end.
// Dimensions count from the front before the ellipsis, and from the back after it.
class Indexer {
 public:
  Indexer(Builder& builder, const Term& tensor, const Sugar& index)
      : builder_(builder), view_(tensor), none_(builder.constant(Datum())) {
    const bool is_tuple = dynamic_cast<const SequenceSugar*>(&index) != nullptr ||
                          (index.term() != nullptr && index.term()->is(TypeKind::tuple));
    const Sugars items = is_tuple ? index.static_items(builder) : Sugars{index.shared_from_this()};
    if (std::ranges::count_if(items, is_ellipsis) > 1) {
      builder.fail("an index can have only one ellipsis");
    }
    bool is_behind = false;
    for (auto item = items.begin(); item != items.end(); ++item) {
      if (is_ellipsis(*item)) {
        is_behind = true;
        continue;
      }
      Terms& tensors = is_behind ? back_ : front_;
      const int64_t dim =
          is_behind ? -1 - std::count_if(item + 1, items.end(), takes_a_dim) : std::ssize(front_);
      const bool is_checked_later = !is_behind && item + 1 != items.end() && !is_ellipsis(item[1]);
      take(**item, builder.constant(dim), is_checked_later, tensors);
    }
  }

  const Term& view() const { return view_; }
  bool has_tensors() const { return has_tensor(front_) || has_tensor(back_); }

  Term tensors() const {
    const Type item = Type::optional(TypeKind::tensor);
    if (!has_tensor(back_)) {
      Terms leading = front_;
      while (leading.back().is(TypeKind::none)) {
        leading.pop_back();
      }
      return builder_.list(std::move(leading), item);
    }
    const Term named = builder_.constant(std::ssize(front_) + std::ssize(back_));
    const Term skipped =
        apply(builder_, "aten::sub", {apply(builder_, "aten::dim", {view_}), named});
    const Term gap = apply(builder_, "aten::mul", {builder_.list({none_}, item), skipped});
    const Term leading = apply(builder_, "aten::add", {builder_.list(front_, item), gap});
    return apply(builder_, "aten::add", {leading, builder_.list(back_, item)});
  }

 private:
  static bool has_tensor(const Terms& terms) {
    return std::ranges::any_of(terms, [](const Term& term) { return term.is(TypeKind::tensor); });
  }

  void take(const Sugar& item, const Term& dim, bool is_checked_later, Terms& tensors) {
    if (const auto* slice = dynamic_cast<const SliceSugar*>(&item)) {
      const bool is_whole = slice->start.is(TypeKind::none) && slice->stop.is(TypeKind::none) &&
                            builder_.known_integer(slice->step) == 1;
      if (!is_whole || !is_checked_later) {
        view_ =
            apply(builder_, "aten::slice", {view_, dim, slice->start, slice->stop, slice->step});
      }
      tensors.push_back(none_);
      return;
    }
    const Term index = item.value(builder_);
    if (index.is(TypeKind::integer) || index.is(TypeKind::number)) {
      view_ = apply(builder_, "aten::select", {view_, dim, index});
    } else if (index.is(TypeKind::none)) {
      view_ = apply(builder_, "aten::unsqueeze", {view_, dim});
      tensors.push_back(none_);
    } else if (index.is(TypeKind::tensor)) {
      tensors.push_back(index);
    } else if (index.is(TypeKind::list)) {
      tensors.push_back(apply(builder_, "aten::tensor", {index}));
    } else {
      builder_.fail("a tensor is indexed with ints, slices, None, an ellipsis, tensors and lists, ",
                    "not with ", index.type);
    }
  }

  Builder& builder_;
  Term view_;
  Term none_;
  /// A tensor or None for each dimension of the view before the ellipsis, and each after it.
  Terms front_;
  Terms back_;
};

}  // namespace

Term read_elements(Builder& builder, const Term& tensor, const Sugar& index) {
  const Indexer indexer(builder, tensor, index);
  return indexer.has_tensors() ? apply(builder, "aten::index", {indexer.view(), indexer.tensors()})
                               : indexer.view().shared();
}

void write_elements(Builder& builder, const Term& tensor, const Sugar& index, const Term& value) {
  const Indexer indexer(builder, tensor, index);
  const Term& view = indexer.view();
  const bool is_number = is_subtype(value.type, TypeKind::number) || value.is(TypeKind::boolean);
  if (is_number && !indexer.has_tensors()) {
    apply(builder, "aten::fill_", {view, value});
    return;
  }
  Term source = value;
  if (is_number) {
    source = apply(builder, "aten::new_full", {view, builder.list({}, TypeKind::integer), value});
  } else if (value.is(TypeKind::list)) {
    source = call_operator(builder, "aten::tensor",
                           {{value}, {apply(builder, "prim::dtype", {view}), "dtype"}});
  }
  source = convert(builder, source, TypeKind::tensor, "what is assigned to a tensor's elements");
  if (indexer.has_tensors()) {
    apply(builder, "aten::index_put_", {view, indexer.tensors(), source});
  } else {
    apply(builder, "aten::copy_", {view, source});
  }
}

}  // namespace keyrail::script
