// The row exchanges that LU's pivots stand for.
//
// Needs: nothing.
// Supplies: `exchange_rows`.

// Applies some steps to `cols` columns of B from `col` on, first to last or last to first. A pivot
// that names no row is passed over, so garbage cannot lead outside B.
INLINE void exchange_rows(Matrix b, index col, int cols, global const int *pivots, Range steps,
                          bool is_backward) {
  for (index step = steps.first; step < steps.end; step++) {
    const index i = is_backward ? steps.first + steps.end - 1 - step : step;
    const index other = (index)pivots[i] - 1;
    if ((ulong)other >= (ulong)b.rows || other == i) continue;
    global element *upper = strided_address(b, i, col), *lower = strided_address(b, other, col);
    for (int j = 0; j < cols; j++) {
      const element moved = upper[j];
      upper[j] = lower[j];
      lower[j] = moved;
    }
  }
}
