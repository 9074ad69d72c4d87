// Note [Access]
// A kernel is a template over how it reads and writes. `Singles` has one instance for each of
// float, double and int64, and looks at the dtype as it runs, so three instances serve all ten
// dtypes in any layout. `Vectors` is for one dtype and 16 aligned bytes at a time. Reading is in
// two steps, `fetch` and `decode`, so that a thread can start several loads before it waits for
// one.
#pragma once

#include "device/numbers.cuh"

namespace keyrail::gpu {

template <class T, int width>
struct alignas(sizeof(T) * width < vector_bytes ? sizeof(T) * width : vector_bytes) Pack {
  T items[width];

  GPU_FUNCTION T& operator[](int i) { return items[i]; }
  GPU_FUNCTION const T& operator[](int i) const { return items[i]; }

  static GPU_FUNCTION Pack of(T item) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < width; ++i) {
      pack[i] = item;
    }
    return pack;
  }
};

/// Applies `function` to the items of the packs, and converts each result to `Result`.
template <class Result, class Function, int width, class... T>
GPU_FUNCTION Pack<Result, width> each(Function function, const Pack<T, width>&... packs) {
  Pack<Result, width> results;
#pragma unroll
  for (int i = 0; i < width; ++i) {
    results[i] = static_cast<Result>(function(packs[i]...));
  }
  return results;
}

template <class T>
GPU_FUNCTION T& element(const Array& array, int64_t offset) {
  return static_cast<T*>(array.data)[offset];
}

template <class T, int count = vector_bytes / sizeof(T)>
struct Vectors {
  static constexpr int width = count;
  using Number = NumberOf<T>;
  using Numbers = Pack<Number, width>;
  using Raw = Pack<T, width>;
  using Single = Vectors<T, 1>;

  static GPU_FUNCTION Raw fetch(const Array& array, int64_t offset) {
    return bits_as<Raw>(words_at(array, offset));
  }
  static GPU_FUNCTION Raw fetch_spaced(const Array& array, int64_t offset, int64_t step) {
    Raw raw = Raw::of(element<T>(array, offset));
    if (step != 0) {
#pragma unroll
      for (int i = 1; i < width; ++i) {
        raw[i] = element<T>(array, offset + i * step);
      }
    }
    return raw;
  }
  static GPU_FUNCTION Numbers decode(const Array& /*array*/, const Raw& raw) {
    return each<Number>([](T item) { return item; }, raw);
  }
  template <class From>
  static GPU_FUNCTION void store(const Array& array, int64_t offset,
                                 const Pack<From, width>& from) {
    words_at(array, offset) = bits_as<Words>(each<T>([](From item) { return item; }, from));
  }

 private:
  // Moved as whole words, since the compiler would split a pack of narrow items.
  using Words =
      std::conditional_t<sizeof(Raw) % 4 == 0, Pack<uint32_t, (sizeof(Raw) + 3) / 4>, Raw>;

  static GPU_FUNCTION Words& words_at(const Array& array, int64_t offset) {
    return reinterpret_cast<Words&>(element<T>(array, offset));
  }
};

template <class Computed>
struct Singles {
  static constexpr int width = 1;
  static constexpr bool is_float = std::is_same_v<Computed, float>;
  using Number = Computed;
  using Numbers = Pack<Number, 1>;
  using Raw = std::conditional_t<is_float, uint32_t, Number>;
  using Single = Singles;

  static GPU_FUNCTION Raw fetch(const Array& array, int64_t offset) {
    if constexpr (is_float) {
      return array.dtype == KR_FLOAT32 ? element<uint32_t>(array, offset)
                                       : element<uint16_t>(array, offset);
    } else if constexpr (is_integer<Number>) {
      switch (array.dtype) {
        case KR_INT64:
          return element<int64_t>(array, offset);
        case KR_INT32:
          return element<int32_t>(array, offset);
        case KR_INT16:
          return element<int16_t>(array, offset);
        case KR_INT8:
          return element<int8_t>(array, offset);
        default:
          return element<uint8_t>(array, offset);
      }
    } else {
      return element<double>(array, offset);
    }
  }

  static GPU_FUNCTION Numbers decode(const Array& array, Raw raw) {
    if constexpr (is_float) {
      return {array.dtype == KR_FLOAT16
                  ? float_from_half(raw)
                  : bits_as<float>(array.dtype == KR_FLOAT32 ? raw : raw << 16)};
    } else {
      return {raw};
    }
  }

  static GPU_FUNCTION void store(const Array& array, int64_t offset, Numbers numbers) {
    const Number number = numbers[0];
    if constexpr (is_float) {
      if (array.dtype == KR_FLOAT32) {
        element<float>(array, offset) = number;
      } else {
        element<uint16_t>(array, offset) =
            array.dtype == KR_FLOAT16 ? Half(number).bits : BFloat(number).bits;
      }
    } else if constexpr (is_integer<Number>) {
      if (array.dtype == KR_INT64) {
        element<int64_t>(array, offset) = number;
      } else if (array.dtype == KR_INT32) {
        element<uint32_t>(array, offset) = number;
      } else if (array.dtype == KR_INT16) {
        element<uint16_t>(array, offset) = number;
      } else {
        element<uint8_t>(array, offset) = array.dtype == KR_BOOL ? number != 0 : number;
      }
    } else {
      element<double>(array, offset) = number;
    }
  }
};

template <class Access>
GPU_FUNCTION typename Access::Numbers load(const Array& array, int64_t offset) {
  return Access::decode(array, Access::fetch(array, offset));
}

template <class Number>
GPU_FUNCTION Number load_one(const Array& array, int64_t offset) {
  return load<Singles<Number>>(array, offset)[0];
}

template <class Number>
GPU_FUNCTION void store_one(const Array& array, int64_t offset, Number number) {
  Singles<Number>::store(array, offset, {number});
}

}  // namespace keyrail::gpu
