// The maximum of each window, with its place in the plane; with no `places`, the average.

// The coordinates of a window's first tap in the input, and of the end of its taps there.
long2 span_of(struct Axis axis, long start) {
  const long skipped = start < 0 ? (axis.dilation - 1 - start) / axis.dilation : 0;
  return (long2)(start + skipped * axis.dilation,
                 min(start + (axis.taps - 1) * axis.dilation + 1, axis.size));
}

long length_of(struct Axis axis, long start, long counts_padding) {
  const long2 span = span_of(axis, start);
  return counts_padding ? min(axis.taps, axis.size + axis.padding - start) : span.y - span.x;
}

// The walk gives the offsets of a result and of its plane, and the corner of its window. `places`
// are contiguous. A `divisor` of 0 stands for the size of the window.
kernel void pool(long count, struct Walk walk, global void* out, global long* places,
                 global const void* images, long dtype, struct Axis down, struct Axis across,
                 Number initial, long divisor, long counts_padding) {
  if (get_global_id(0) >= count) {
    return;
  }
  const long4 at = locate(&walk, get_global_id(0));
  const long2 rows = span_of(down, at.s2);
  const long2 columns = span_of(across, at.s3);

  Number result = initial;
  long place = rows.x * across.size + columns.x;
  for (long y = rows.x; y < rows.y; y += down.dilation) {
    for (long x = columns.x; x < columns.y; x += across.dilation) {
      const Number tap = load(images, dtype, at.s1 + y * down.stride + x * across.stride);
      if (!places) {
        result += (Wrapping)tap;
      } else if (tap > result || is_nan(tap)) {
        result = tap;
        place = y * across.size + x;
      }
    }
  }

  if (places) {
    places[get_global_id(0)] = place;
  } else if (divisor != 0) {
    result /= divisor;
  } else {
    result /= length_of(down, at.s2, counts_padding) * length_of(across, at.s3, counts_padding);
  }
  store(out, dtype, at.s0, result);
}
