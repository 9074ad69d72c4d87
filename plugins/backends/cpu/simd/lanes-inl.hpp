// Walking an array of floats a vector at a time, with one body for the whole vectors and the rest.

namespace keyrail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Capped, so that a vector has a size at compile time where its length is the processor's choice.
using Floats = hn::CappedTag<float, 16>;
using Integers = hn::RebindToSigned<Floats>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;
using Mask = hn::Mask<Floats>;

inline constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE int64_t lane_count() { return static_cast<int64_t>(hn::Lanes(Floats())); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }

// The lanes of a whole vector.
struct Whole {
  template <class Tag, class T>
  static HWY_INLINE hn::Vec<Tag> load(Tag tag, const T* from) {
    return hn::LoadU(tag, from);
  }
  template <class Tag, class T>
  static HWY_INLINE void store(hn::Vec<Tag> values, Tag tag, T* to) {
    hn::StoreU(values, tag, to);
  }
  static HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats(), from); }
  static HWY_INLINE void store(Vector values, float* to) { hn::StoreU(values, Floats(), to); }
  static HWY_INLINE Vector or_else(Vector values, Vector /*others*/) { return values; }
};

// The first `count` lanes. The others load as zeros, and their memory is not touched.
struct Part {
  template <class Tag, class T>
  HWY_INLINE hn::Vec<Tag> load(Tag tag, const T* from) const {
    T lanes[hn::MaxLanes(Tag())] = {};
    std::memcpy(lanes, from, count * sizeof(T));
    return hn::LoadU(tag, lanes);
  }
  template <class Tag, class T>
  HWY_INLINE void store(hn::Vec<Tag> values, Tag tag, T* to) const {
    T lanes[hn::MaxLanes(Tag())];
    hn::StoreU(values, tag, lanes);
    std::memcpy(to, lanes, count * sizeof(T));
  }

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  HWY_INLINE Vector load(const float* from) const { return hn::MaskedLoad(mask(), Floats(), from); }
  HWY_INLINE void store(Vector values, float* to) const {
    hn::BlendedStore(values, mask(), Floats(), to);
  }
#else
  HWY_INLINE Vector load(const float* from) const { return load(Floats(), from); }
  HWY_INLINE void store(Vector values, float* to) const { store(values, Floats(), to); }
#endif

  /// `values` in these lanes, and `others` in the rest.
  HWY_INLINE Vector or_else(Vector values, Vector others) const {
    return hn::IfThenElse(mask(), values, others);
  }
  HWY_INLINE Mask mask() const { return hn::FirstN(Floats(), count); }

  size_t count;
};

/// Calls `body(i, lanes)`, with a Whole or a Part, for each vector among the elements [begin, end).
template <class Body>
HWY_INLINE void for_each_vector(int64_t begin, int64_t end, const Body& body) {
  int64_t i = begin;
  for (; i + lane_count() <= end; i += lane_count()) {
    body(i, Whole());
  }
  if (hn::MaxLanes(Floats()) > 1 && i < end) {
    body(i, Part{static_cast<size_t>(end - i)});
  }
}

}  // namespace keyrail::cpu::HWY_NAMESPACE

// Marks a lambda that handles vectors: it needs the instruction set too, and must cost no call.
#undef KEYRAIL_VECTOR_LAMBDA
#define KEYRAIL_VECTOR_LAMBDA HWY_ATTR __attribute__((always_inline))
