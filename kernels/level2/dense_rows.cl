// GEMV on a GPU, for a dense row-major matrix. Each logical warp takes every `warps`th row of the
// block. These WARP_ROWS rows reuse its loads of x, and each lane has a partial sum for each.
//
// Needs: dense.cl, storage.cl, block_sums.cl and common/scheduling_fence.cl.
// Supplies: the main loop that product.cl needs.

#define PRODUCT level2_dense_rows
#define WARP_ROWS (VEC128_LEN == 1 ? 2 : 4)
#define MAX_PARTIAL_SUMS (GROUP_SIZE * WARP_ROWS)

#define LOADS_PER_ROW (IN_FLIGHT / WARP_ROWS)

// This lane's vector of the elements from `start` on, with zeros from `end` on. For those it reads
// element 0 and discards it: a branch would keep the compiler from issuing the loads together.
INLINE Vec128 load_predicated(global const element *from, index stride, int start, int end,
                              int warp_size, bool vectorized) {
  Vec128 result;
  if (vectorized) {
    const int offset = start + offset_of(0, warp_size, true);
    result.bits = *(global const bits128 *)(from + (offset < end ? offset : 0));
    result.bits &= (bits128)(offset < end ? -1 : 0);
  } else {
    UNROLL for (int e = 0; e < VEC128_LEN; e++) {
      const int offset = start + offset_of(e, warp_size, false);
      const element loaded = from[(offset < end ? offset : 0) * stride], zero = 0;
      result.elements[e] = offset < end ? loaded : zero;
    }
  }
  return result;
}

INLINE void sum_rows(Matrix a, Vector x, Range rows, Range cols, int warp_size,
                     local value *sums, bool vectorized) {
  const int warps = divide_by_power(GROUP_SIZE, warp_size), warp = divide_by_power(ITEM, warp_size);
  const int lane = ITEM & (warp_size - 1), warp_cols = warp_size * VEC128_LEN;
  const int loads = DIVIDE_UP(loads_in_flight(vectorized), WARP_ROWS);
  global const element *row_starts[WARP_ROWS];
  value accumulators[WARP_ROWS];
  UNROLL for (int row = 0; row < WARP_ROWS; row++) {
    // Rows past the end repeat the last, and their sums are not used.
    row_starts[row] = a.data + min(rows.first + row * warps + warp, rows.end - 1) * a.row_stride;
    accumulators[row] = ZERO;
  }

  DO_NOT_UNROLL for (index left = cols.first; left < cols.end; left += loads * warp_cols) {
    const int width = min(cols.end - left, (index)loads * warp_cols);
    Vec128 from_a[LOADS_PER_ROW][WARP_ROWS], from_x[LOADS_PER_ROW];
    UNROLL for (int k = 0; k < LOADS_PER_ROW; k++) {
      if (k >= loads) continue;
      const int start = k * warp_cols;
      UNROLL for (int row = 0; row < WARP_ROWS; row++) {
        from_a[k][row] =
            load_predicated(row_starts[row] + left, 1, start, width, warp_size, vectorized);
      }
      from_x[k] =
          load_predicated(x.data + left * x.stride, x.stride, start, width, warp_size, vectorized);
    }
    scheduling_fence();
    UNROLL for (int k = 0; k < LOADS_PER_ROW; k++) {
      if (k >= loads) continue;
      UNROLL for (int e = 0; e < VEC128_LEN; e++) {
        const value factor = as_seen_in(a, widen(from_x[k].elements[e]));
        UNROLL for (int row = 0; row < WARP_ROWS; row++) {
          accumulators[row] =
              multiply_add(widen(from_a[k][row].elements[e]), factor, accumulators[row]);
        }
      }
    }
  }

  UNROLL for (int row = 0; row < WARP_ROWS; row++) {
    *sum_at(sums, (lane * WARP_ROWS + row) * warps + warp) = as_seen_in(a, accumulators[row]);
  }
}

INLINE void sum_block(Matrix a, Vector x, Range rows, Range cols, int warp_size,
                      local value *sums) {
  const bool x_is_aligned = x.stride == 1 && is_aligned(x.data + cols.first);
  if (x_is_aligned && are_whole_vectors(a.data + cols.first, length_of(cols), a.row_stride)) {
    sum_rows(a, x, rows, cols, warp_size, sums, true);
  } else {
    sum_rows(a, x, rows, cols, warp_size, sums, false);
  }
}
