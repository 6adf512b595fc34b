// Takes a work-item's accumulators straight from its registers through the epilogue to C. The
// stores coalesce if neighbouring work-items hold neighbouring rows.
//
// Needs: tile_bounds.cl; ITEM_M and ITEM_N, the rows and columns of accumulators; and
// `accumulator_row` and `accumulator_col`, which give their places in the tile, or TILE_M and
// TILE_N for those that another work-item stores.
// Supplies: `store_accumulators`.

// The columns whose loads are all issued before the first store, so that their latencies overlap.
#define PREFETCH_COLS SMALLER(ITEM_N, (int)DIVIDE_UP(32, sizeof(value) * ITEM_M))

INLINE void prefetch_old(output_value old[PREFETCH_COLS][ITEM_M], global const output *origin,
                         index ld, Bounds bounds, int first_col) {
  UNROLL for (int n = 0; n < PREFETCH_COLS; n++) {
    UNROLL for (int m = 0; m < ITEM_M; m++) {
      const int i = accumulator_row(bounds, m), j = accumulator_col(bounds, first_col + n);
      if (IS_IN_BOUNDS(bounds, i, j)) old[n][m] = load_output(origin + j * ld + i);
    }
  }
}

// The loops are unrolled whole: if one carried the accumulators, Intel's compiler would copy them
// in the main loop.
INLINE void store_accumulators(value acc[ITEM_N][ITEM_M], Product p, Tile tile) {
  Bounds bounds = bounds_of(p.c, tile);
  bounds.rows = min(bounds.rows, TILE_M);
  bounds.cols = min(bounds.cols, TILE_N);
  global output *origin = output_address(p.c, tile.row, tile.col);
  output_value old[PREFETCH_COLS][ITEM_M];
  UNROLL for (int n = 0; n < PREFETCH_COLS; n++) {
    UNROLL for (int m = 0; m < ITEM_M; m++) old[n][m] = NO_OLD;
  }
  UNROLL for (int n = 0; n < ITEM_N; n++) {
    if (n % PREFETCH_COLS == 0 && reads_c(p.epilogue)) {
      prefetch_old(old, origin, p.c.col_stride, bounds, n);
    }
    UNROLL for (int m = 0; m < ITEM_M; m++) {
      const int i = accumulator_row(bounds, m), j = accumulator_col(bounds, n);
      const output_value result =
          epilogue(p.epilogue, tile.row + i, tile.col + j, acc[n][m], old[n % PREFETCH_COLS][m]);
      if (IS_IN_BOUNDS(bounds, i, j)) store(origin + j * p.c.col_stride + i, result);
    }
  }
}
