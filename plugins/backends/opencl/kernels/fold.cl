// Folds each stretch of each row into one number, and notes which column an extreme came from.

// The first of equals stays, and so does the first NaN.
bool beats(long how, Number x, Number best) {
  return !is_nan(best) && (is_nan(x) || (how == FOLD_MAX ? x > best : x < best));
}

// `places` are the columns that an earlier pass noted. The first pass has none.
kernel void fold(long count, long how, global Number* out, global long* out_places, long stretches,
                 global const void* rows, long dtype, global const long* places, long length) {
  const long item = get_global_id(0);
  if (item >= count) {
    return;
  }
  const long row = item / stretches * length;
  const long begin = row + item % stretches * STRETCH;
  const long end = min(begin + STRETCH, row + length);

  Number result = how == FOLD_PRODUCT;
  long found = begin;
  for (long at = begin; at < end; ++at) {
    const Number x = load(rows, dtype, at);
    if (how == FOLD_SUM) {
      result += (Wrapping)x;
    } else if (how == FOLD_PRODUCT) {
      result *= (Wrapping)x;
    } else if (at == begin || beats(how, x, result)) {
      result = x;
      found = at;
    }
  }
  out[item] = result;
  if (out_places) {
    out_places[item] = places ? places[found] : found - row;
  }
}
