// Sums that several work-items share. Each is a lane, and there is a power of two of them.

// A lane's part of the product of some columns of row i with x. It takes the columns whose number
// is its own, modulo `lanes`, so that the work-items of neighbouring rows read side by side.
INLINE value lane_sum(Matrix piece, Vector x, index i, Range cols, int lane, int lanes) {
  const Range stored = stored_cols(piece, i, cols);
  const index first = stored.first + ((lane - stored.first) & (lanes - 1));
  if (first >= stored.end) return ZERO;

  // In a packed matrix the step from one element to the next may itself grow.
  global const element *from = address(piece, i, first), *next = address(piece, i, first + lanes);
  index step = next - from;
  const index growth = address(piece, i, first + 2 * lanes) - next - step;
  const index terms = (stored.end - first + lanes - 1) >> popcount(lanes - 1);
  value sum = ZERO;
  _Pragma("unroll 4") for (index term = 0; term < terms; term++, from += step, step += growth) {
    sum = multiply_add(as_seen_in(piece, load(from)), vector_at(x, first + term * lanes), sum);
  }
  return sum;
}

// Adds `sums[lane * rows + row]` over the lanes into `sums[row]`, in a fixed order. All work-items
// call it, and it has a barrier at both ends. `capacity` is a constant, at least `rows * lanes`.
INLINE void add_lanes(local value *sums, int capacity, int rows, int lanes) {
#if GROUP_SIZE > 1
  DO_NOT_UNROLL for (int gap = capacity / 2; gap > 0; gap /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int pairs = rows <= gap && gap < rows * lanes ? gap : 0;
    for (int pair = ITEM; pair < pairs; pair += GROUP_SIZE) sums[pair] += sums[pair + gap];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}
