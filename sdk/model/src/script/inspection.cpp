// Comparing, hashing, testing and printing a Datum.
#include "datum.hpp"
#include "execution/rehearsal.hpp"

#include <keyrail/operator.hpp>
#include <keyrail/print.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace keyrail::script {
namespace {

bool is_member(const Datum& datum) {
  return datum.is(Kind::object) && datum.record().definition->kind == Class::Kind::enumeration &&
         !datum.record().items.empty();
}

const std::string& member_name(const Datum& member) { return member.record().items[0].string(); }

bool equal_within(const Datum& left, const Datum& right, size_t depth) {
  const auto same_item = [&](const Datum& a, const Datum& b) {
    return (a.identity() != nullptr && a.identity() == b.identity()) ||
           equal_within(a, b, deeper(depth));
  };
  if (left.is_number() && right.is_number()) {
    return left.is(Kind::real) || right.is(Kind::real)
               ? left.number().to<double>() == right.number().to<double>()
               : left.raw().as.integer == right.raw().as.integer;
  }
  if (left.kind() != right.kind()) {
    return false;
  }
  switch (left.kind()) {
    case Kind::device:
      return left.device() == right.device();
    case Kind::tensor:
      return is_true(left.tensor(), "aten::eq.Tensor", right.tensor());
    case Kind::string:
      return left.string() == right.string();
    case Kind::list:
    case Kind::tuple:
      return std::ranges::equal(left.items(), right.items(), same_item);
    case Kind::dict:
      return left.dict().size() == right.dict().size() &&
             std::ranges::all_of(left.dict(), [&](const Dict::Entry& entry) {
               const Datum* other = right.dict().find(entry.first);
               return other != nullptr && same_item(entry.second, *other);
             });
    default:
      if (is_member(left) && left.record().definition == right.record().definition) {
        return member_name(left) == member_name(right);
      }
      return left.identity() == right.identity();
  }
}

size_t hash_within(const Datum& key, size_t depth) {
  switch (key.kind()) {
    case Kind::none:
      return 0;
    case Kind::boolean:
    case Kind::integer:
      return key.raw().as.integer;
    case Kind::real:
      return std::hash<double>()(key.real());
    case Kind::device:
      return size_t{key.device().raw().backend} << 16U | key.device().index();
    case Kind::tensor:
      return std::hash<const void*>()(key.identity());
    case Kind::string:
      return std::hash<std::string>()(key.string());
    case Kind::tuple: {
      size_t seed = 0;
      for (const Datum& item : key.items()) {
        seed ^= hash_within(item, deeper(depth)) + 0x9e3779b9 + (seed << 6U) + (seed >> 2U);
      }
      return seed;
    }
    default:
      if (!is_member(key)) {
        fail(ErrorKind::type, "unhashable type: '", key.kind_name(), "'");
      }
      return std::hash<std::string>()(member_name(key));
  }
}

// TorchScript writes "1." for a whole number, and 17 digits for any other.
std::string real_text(double real) {
  if (std::abs(real) < 0x1p63 && real == std::trunc(real)) {
    return text(static_cast<int64_t>(real), ".");
  }
  char digits[32];
  return {digits,
          std::to_chars(digits, std::end(digits), real, std::chars_format::general, 17).ptr};
}

void write(std::string& out, const Datum& datum, size_t depth) {
  checked_length(out.size());
  std::string_view separator;
  const auto write_next = [&](const Datum& item) {
    out += std::exchange(separator, ", ");
    write(out, item, deeper(depth));
  };
  switch (datum.kind()) {
    case Kind::real:
      out += real_text(datum.real());
      break;
    case Kind::device:
      out += datum.device().name();
      break;
    case Kind::tensor:
      model::Rehearsal::rule_out("it writes a tensor as text");
      out += to_string(datum.tensor());
      break;
    case Kind::string:
      out += datum.string();
      break;
    case Kind::list:
      out += '[';
      std::ranges::for_each(datum.items(), write_next);
      out += ']';
      break;
    case Kind::tuple:
      out += '(';
      std::ranges::for_each(datum.items(), write_next);
      out += datum.items().size() == 1 ? ",)" : ")";
      break;
    case Kind::dict:
      out += '{';
      for (const auto& [key, value] : datum.dict()) {
        write_next(key);
        separator = ": ";
        write_next(value);
      }
      out += '}';
      break;
    case Kind::object:
      out += is_member(datum) ? text("Enum<", datum.kind_name(), ".", member_name(datum), ">")
                              : text("<", datum.kind_name(), " object>");
      break;
    case Kind::resource:
      out += text("<", Type(datum.resource().type()), ">");
      break;
    default:
      out += describe(datum.raw());
  }
}

}  // namespace

size_t checked_length(size_t length) {
  if (length > max_length) {
    fail(ErrorKind::memory, "a string or a list may have ", max_length, " items, not ", length);
  }
  return length;
}

bool is_instance(const Datum& datum, const Type& type) {
  switch (type.kind()) {
    case TypeKind::any:
      return true;
    case TypeKind::none:
      return datum.is_none();
    case TypeKind::boolean:
      return datum.is(Kind::boolean);
    case TypeKind::integer:
      return datum.is(Kind::integer);
    case TypeKind::real:
      return datum.is(Kind::real);
    case TypeKind::number:
      return datum.is(Kind::integer) || datum.is(Kind::real);
    case TypeKind::string:
      return datum.is(Kind::string);
    case TypeKind::tensor:
      return datum.is(Kind::tensor);
    case TypeKind::device:
      return datum.is(Kind::device);
    case TypeKind::stream:
    case TypeKind::event:
      return datum.is(Kind::resource) && datum.resource().type() == type.kind();
    case TypeKind::list:
      return datum.is(Kind::list) && std::ranges::all_of(datum.items(), [&](const Datum& item) {
               return is_instance(item, type.part(0));
             });
    case TypeKind::dict:
      return datum.is(Kind::dict) && std::ranges::all_of(datum.dict(), [&](const auto& entry) {
               return is_instance(entry.first, type.part(0)) &&
                      is_instance(entry.second, type.part(1));
             });
    case TypeKind::tuple:
      return datum.is(Kind::tuple) && std::ranges::equal(datum.items(), type.parts(), is_instance);
    case TypeKind::either:
    case TypeKind::future:
      return std::ranges::any_of(type.parts(),
                                 [&](const Type& part) { return is_instance(datum, part); });
    case TypeKind::interface:
      return datum.is(Kind::object);
    default:
      return datum.is(Kind::object) && datum.record().definition == type.definition();
  }
}

bool is_true(const Tensor& left, const char* comparison, const Tensor& right) {
  return Operator(comparison).call(left, right).item().to<bool>();
}

bool equal(const Datum& left, const Datum& right) { return equal_within(left, right, 0); }
size_t hash_of(const Datum& key) { return hash_within(key, 0); }

std::string to_text(const Datum& datum) {
  std::string out;
  write(out, datum, 0);
  return out;
}

}  // namespace keyrail::script
