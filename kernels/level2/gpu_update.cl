// Rank-1 and rank-2 updates on a GPU. A logical warp spans the block's rows and takes ITEM_COLS
// columns. Each lane has ITEM_ROWS of the rows, striped, so accesses coalesce at any alignment. It
// issues all of its loads before it uses the first.
//
// Needs: column.cl, common/scheduling_fence.cl, ITEM_ROWS and ITEM_COLS.
// Supplies: the main loop that update.cl needs.

#define UPDATE level2_gpu_update

// A position past the end repeats the last, and its element is not used.
INLINE value clamped_at(Vector x, index i) { return vector_at(x, min(i, x.length - 1)); }

INLINE void update_block(Matrix a, Range rows, Range cols, value alpha, Vector x, Vector y,
                         value beta, Vector u, Vector v, int warp_size) {
  const bool has_other = !is_zero(beta);
  const index top = rows.first + (ITEM & (warp_size - 1));
  const index left = cols.first + divide_by_power(ITEM, warp_size) * ITEM_COLS;

  Column columns[ITEM_COLS];
  element old[ITEM_COLS][ITEM_ROWS];
  UNROLL for (int col = 0; col < ITEM_COLS; col++) {
    columns[col] = column_at(a, top, left + col, rows);
    UNROLL for (int row = 0; row < ITEM_ROWS; row++) {
      old[col][row] = stored_or_zero(columns[col], row * warp_size);
    }
  }
  value from_x[ITEM_ROWS], from_u[ITEM_ROWS], from_y[ITEM_COLS], from_v[ITEM_COLS];
  UNROLL for (int row = 0; row < ITEM_ROWS; row++) {
    from_x[row] = clamped_at(x, top + row * warp_size);
    from_u[row] = has_other ? clamped_at(u, top + row * warp_size) : ZERO;
  }
  UNROLL for (int col = 0; col < ITEM_COLS; col++) {
    from_y[col] = clamped_at(y, left + col);
    from_v[col] = has_other ? clamped_at(v, left + col) : ZERO;
  }
  scheduling_fence();

  UNROLL for (int col = 0; col < ITEM_COLS; col++) {
    const value factor = scale(alpha, from_y[col]), other_factor = scale(beta, from_v[col]);
    UNROLL for (int row = 0; row < ITEM_ROWS; row++) {
      const int offset = row * warp_size;
      value sum = scale(factor, from_x[row]) + widen(old[col][row]);
      if (has_other) sum += scale(other_factor, from_u[row]);
      if ((a.traits & HERMITIAN) && offset == columns[col].diagonal) {
        sum = from_real(real_part(sum));
      }
      if (is_stored_at(columns[col], offset)) store(columns[col].top + offset, sum);
    }
  }
}
