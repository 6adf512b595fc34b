// Lays two column-major matrices of one shape side by side, as (alpha A, B, alpha A). `part` is the
// first of the three, which are `spacing` elements apart. Its rows beyond those of A become zero.
// A task is a tile with 2^log_rows rows.
//
// Needs: TILE_SIZE, the number of elements in a tile, which is a multiple of 1024.
// Supplies: the kernel `join_factors`.

// A work-item loads so many elements before it stores them, so that their latencies overlap.
#define IN_FLIGHT 4

INLINE value padded_at(Matrix x, uint2 at) {
  return at.x < x.rows && at.y < x.cols ? load(strided_address(x, at.x, at.y)) : ZERO;
}

KERNEL join_factors(const index tasks, const value alpha, MATRIX(a), MATRIX(b), MATRIX(part),
                    const index spacing, const index log_rows) {
  const Matrix a = MATRIX_OF(a), b = MATRIX_OF(b), part = MATRIX_OF(part);
  // The result lies in scratch, so 32 bits reach all of it.
  const uint shift = log_rows, down = ((part.rows - 1) >> shift) + 1;
  FOR_EACH_TASK(task) {
    const uint across = (uint)task / down;
    const uint2 corner = (uint2)((task - across * down) << shift, across * (TILE_SIZE >> shift));
    for (uint done = 0; done < TILE_SIZE; done += GROUP_SIZE * IN_FLIGHT) {
      uint2 at[IN_FLIGHT];
      value from_a[IN_FLIGHT], from_b[IN_FLIGHT];
      UNROLL for (int n = 0; n < IN_FLIGHT; n++) {
        const uint position = done + n * GROUP_SIZE + ITEM;
        at[n] = corner + (uint2)(position & ((1 << shift) - 1), position >> shift);
        from_a[n] = padded_at(a, at[n]);
        from_b[n] = padded_at(b, at[n]);
      }
      UNROLL for (int n = 0; n < IN_FLIGHT; n++) {
        if (at[n].x >= part.rows || at[n].y >= part.cols) continue;
        global element *to = strided_address(part, at[n].x, at[n].y);
        const value scaled = at[n].x < a.rows ? scale(alpha, as_seen_in(a, from_a[n])) : ZERO;
        store(to, scaled);
        store(to + spacing, as_seen_in(b, from_b[n]));
        store(to + 2 * spacing, scaled);
      }
    }
  }
}
