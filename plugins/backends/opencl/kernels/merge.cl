// One pass of a stable merge sort: pairs of sorted runs in each row become runs twice as long.

// NaN is the greatest number.
bool is_less(Number a, Number b) { return a < b || (is_nan(b) && !is_nan(a)); }

bool precedes(Number a, Number b, long descending) {
  return descending ? is_less(b, a) : is_less(a, b);
}

// An element moves past those of the other run that go before it, which it counts by bisection.
// `places` are the columns that the elements first had. The first pass has none.
kernel void merge(long count, global Number* out, global long* out_places, global const void* rows,
                  long dtype, global const long* places, long length, long run, long descending) {
  const long item = get_global_id(0);
  if (item >= count) {
    return;
  }
  const long column = item % length;
  const long row_end = item - column + length;
  const long begin = item - column % (2 * run);
  const long middle = min(begin + run, row_end);
  const bool is_left = item < middle;
  const Number x = load(rows, dtype, item);

  long low = is_left ? middle : begin;
  long high = is_left ? min(middle + run, row_end) : middle;
  while (low < high) {
    const long probe = (low + high) / 2;
    const Number other = load(rows, dtype, probe);
    // Of two equals, the one in the left run goes first.
    if (is_left ? precedes(other, x, descending) : !precedes(x, other, descending)) {
      low = probe + 1;
    } else {
      high = probe;
    }
  }
  out[item + low - middle] = x;
  out_places[item + low - middle] = places ? places[item] : column;
}
