// GEMV on a GPU, for a dense column-major matrix. Each logical warp spans the block's rows and
// takes every `warps`th column, so a row has as many partial sums as there are warps.
//
// Needs: dense.cl, storage.cl, block_sums.cl and common/scheduling_fence.cl.
// Supplies: the main loop that product.cl needs.

#define PRODUCT level2_dense_columns
#define MAX_PARTIAL_SUMS (GROUP_SIZE * VEC128_LEN)

INLINE Vec128 load_column(global const element *column, const int *offsets, bool vectorized) {
  Vec128 loaded;
  if (vectorized) {
    loaded.bits = *(global const bits128 *)(column + offsets[0]);
  } else {
    UNROLL for (int e = 0; e < VEC128_LEN; e++) loaded.elements[e] = column[offsets[e]];
  }
  return loaded;
}

// A work-item's position in its warp's columns and in x, with what it has accumulated so far.
typedef struct {
  global const element *column, *x;
  index column_stride, x_stride;
  int offsets[VEC128_LEN];
  value accumulators[VEC128_LEN];
} ColumnIterator;

// Adds the next `count` columns, at most `loads_in_flight`.
INLINE void add_columns(ColumnIterator *it, Matrix a, int count, bool vectorized) {
  Vec128 from_a[IN_FLIGHT];
  element from_x[IN_FLIGHT];
  UNROLL for (int k = 0; k < IN_FLIGHT; k++) {
    if (k >= loads_in_flight(vectorized)) continue;
    from_a[k].bits = 0;
    from_x[k] = 0;
    if (k < count) {
      from_a[k] = load_column(it->column, it->offsets, vectorized);
      from_x[k] = *it->x;
    }
    it->column += it->column_stride;
    it->x += it->x_stride;
  }
  scheduling_fence();
  UNROLL for (int k = 0; k < IN_FLIGHT; k++) {
    if (k >= loads_in_flight(vectorized)) continue;
    // conj(A) x is conj(A conj(x)), which has far fewer signs to change.
    const value factor = as_seen_in(a, widen(from_x[k]));
    UNROLL for (int e = 0; e < VEC128_LEN; e++) {
      it->accumulators[e] = multiply_add(widen(from_a[k].elements[e]), factor, it->accumulators[e]);
    }
  }
}

INLINE void sum_columns(Matrix a, Vector x, Range rows, Range cols, int warps,
                        local value *sums, bool vectorized) {
  const int warp_size = divide_by_power(GROUP_SIZE, warps), warp = divide_by_power(ITEM, warp_size);
  const int height = length_of(rows);
  const index first = cols.first + warp;
  ColumnIterator it = {a.data + rows.first + first * a.col_stride, x.data + first * x.stride,
                       warps * a.col_stride, warps * x.stride};
  UNROLL for (int e = 0; e < VEC128_LEN; e++) {
    // Rows past the end repeat the first, and their sums are not used.
    const int offset = offset_of(e, warp_size, vectorized);
    it.offsets[e] = offset < height ? offset : 0;
  }

  // The remainder has code of its own, since predicates would slow down the main loop.
  index remaining = (cols.end - first + warps - 1) >> popcount(warps - 1);
  const int loads = loads_in_flight(vectorized);
  DO_NOT_UNROLL for (; remaining >= loads; remaining -= loads) {
    add_columns(&it, a, loads, vectorized);
  }
  if (remaining > 0) add_columns(&it, a, remaining, vectorized);

  UNROLL for (int e = 0; e < VEC128_LEN; e++) {
    const int offset = warp * warp_size * VEC128_LEN + offset_of(e, warp_size, vectorized);
    *sum_at(sums, offset) = as_seen_in(a, it.accumulators[e]);
  }
}

INLINE void sum_block(Matrix a, Vector x, Range rows, Range cols, int warps,
                      local value *sums) {
  if (are_whole_vectors(a.data + rows.first, length_of(rows), a.col_stride)) {
    sum_columns(a, x, rows, cols, warps, sums, true);
  } else {
    sum_columns(a, x, rows, cols, warps, sums, false);
  }
}
