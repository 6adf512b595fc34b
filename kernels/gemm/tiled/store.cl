// Takes a work-item's accumulators through the epilogue to C.
//
// Needs: tile_scheduler.cl, tile_bounds.cl and tile_loader.cl.
// Supplies: `store_accumulators`, and STAGING_SIZE, the values of local memory that it uses.

#define FOR_EACH_VECTOR(j, i, first_col, cols)              \
  UNROLL for (int j = first_col; j < first_col + cols; j++) \
  UNROLL for (int i = 0; i < ITEM_M; i += VECTOR_WIDTH)

INLINE ValueVector gather_vector(const value *column, int i) {
  ValueVector values;
  UNROLL for (int v = 0; v < VECTOR_WIDTH; v++) values.at[v] = column[i + v];
  return values;
}

#if IS_INTEGER
typedef JOIN(OUTPUT_REAL, VECTOR_REALS) output_vector;
typedef union {
  output_vector whole;
  output_value at[VECTOR_WIDTH];
} OutputVector;
#else
#define output_vector real_vector
#define OutputVector ValueVector
#endif

// Whether each vector of the tile is aligned, and is either wanted whole or out of bounds.
INLINE bool can_store_vectors(Matrix c, Tile tile) {
  const size_t alignment = (size_t)c.data | c.col_stride * sizeof(output);
  const index rows = min(c.rows - tile.row, (index)TILE_M);
  const index cols = min(c.cols - tile.col, (index)TILE_N);
  return alignment % (VECTOR_WIDTH * sizeof(output)) == 0 && rows % VECTOR_WIDTH == 0 &&
         is_plain_block(c, tile.row, rows, tile.col, cols);
}

// The columns of C whose loads are all issued before the first store, so that their latencies
// overlap. Their registers also sway how ptxas schedules the main loop, so the sizes were measured.
#define PREFETCH_BYTES (A_IS_K_MAJOR && B_IS_K_MAJOR ? 128 : 256)
#define PREFETCH_COLS SMALLER(ITEM_N, (int)DIVIDE_UP(PREFETCH_BYTES, sizeof(value) * ITEM_M))

// The direct path, with vector stores straight from the registers.
INLINE void store_vectors(value acc[ITEM_N][ITEM_M], Product p, Tile tile) {
  const index row = tile.row + thread_offset().x, col = tile.col + thread_offset().y;
  const int rows = clamp_to_tile(p.c.rows - row), cols = clamp_to_tile(p.c.cols - col);
  global output *first = output_address(p.c, row, col);
  // Such a tile misses a Hermitian diagonal. Telling the compiler spares a test for each element.
  p.epilogue.has_real_diagonal = false;
  UNROLL for (int first_col = 0; first_col < ITEM_N; first_col += PREFETCH_COLS) {
    OutputVector old[PREFETCH_COLS][ITEM_M / VECTOR_WIDTH];
    FOR_EACH_VECTOR(j, i, first_col, PREFETCH_COLS) {
      const bool is_read = row_offset(i) < rows && col_offset(j) < cols && reads_c(p.epilogue);
      global const output *from = first + row_offset(i) + col_offset(j) * p.c.col_stride;
      old[j - first_col][i / VECTOR_WIDTH].whole =
          is_read ? LOAD_ALIGNED_OUTPUT(VECTOR_REALS, from) : (output_vector)0;
    }
    FOR_EACH_VECTOR(j, i, first_col, PREFETCH_COLS) {
      OutputVector c = old[j - first_col][i / VECTOR_WIDTH];
      UNROLL for (int v = 0; v < VECTOR_WIDTH; v++) {
        c.at[v] = epilogue(p.epilogue, row + row_offset(i) + v, col + col_offset(j), acc[j][i + v],
                           c.at[v]);
      }
      global output *to = first + row_offset(i) + col_offset(j) * p.c.col_stride;
      if (row_offset(i) < rows && col_offset(j) < cols) STORE_ALIGNED(VECTOR_REALS, to, c.whole);
    }
  }
}

// The staging tile holds one column of each work-item's accumulators, laid out as they lie in C.
#define STAGING_SIZE (ITEMS_N * PADDED(TILE_M))

// Stages the first column and shifts the others down, since dynamic indexing would spill them.
INLINE void stage_next_column(local value *staging, value acc[ITEM_N][ITEM_M]) {
  local value *first =
      staging + thread_offset().y / VECTOR_WIDTH * PADDED(TILE_M) + thread_offset().x;
  UNROLL for (int i = 0; i < ITEM_M; i += VECTOR_WIDTH) {
    *(local real_vector *)(first + row_offset(i)) = gather_vector(acc[0], i).whole;
  }
  UNROLL for (int j = 1; j < ITEM_N; j++) {
    UNROLL for (int i = 0; i < ITEM_M; i++) acc[j - 1][i] = acc[j][i];
  }
}

// The row and the column of the staging tile that this work-item stores in an iteration.
INLINE int2 staging_coord(uint iteration) {
  const uint own = ITEM, earlier = iteration * GROUP_SIZE;
  return (int2)(own % TILE_M + earlier % TILE_M, own / TILE_M + earlier / TILE_M);
}

// The staging tile's columns are VECTOR_WIDTH apart in the tile, from `first_col` on.
INLINE void store_staged(local const value *staging, Product p, Tile tile, Bounds bounds,
                         int first_col) {
  global output *origin = output_address(p.c, tile.row, tile.col), *addresses[ITEM_M];
  bool wanted[ITEM_M];
  output_value old[ITEM_M];
  UNROLL for (int n = 0; n < ITEM_M; n++) {
    const int i = staging_coord(n).x, j = first_col + staging_coord(n).y * VECTOR_WIDTH;
    addresses[n] = origin + i + j * p.c.col_stride;
    wanted[n] = IS_IN_BOUNDS(bounds, i, j);
    old[n] = wanted[n] && reads_c(p.epilogue) ? load_output(addresses[n]) : NO_OLD;
  }
  UNROLL for (int n = 0; n < ITEM_M; n++) {
    const int i = staging_coord(n).x, j = first_col + staging_coord(n).y * VECTOR_WIDTH;
    const value accumulator = staging[staging_coord(n).y * PADDED(TILE_M) + i];
    const output_value result =
        epilogue(p.epilogue, tile.row + i, tile.col + j, accumulator, old[n]);
    if (wanted[n]) store(addresses[n], result);
  }
}

// Where vector stores will not do, the accumulators pass through a staging tile in local memory.
// The scalar stores are then coalesced, which makes them several times as fast.
//
// Nothing is stored unless `is_final`, which spares the caller a branch around the barriers.
INLINE void store_accumulators(value acc[ITEM_N][ITEM_M], local value *staging, Product p,
                               Tile tile, bool is_final) {
  int staged_cols = 0;
  if (is_final && can_store_vectors(p.c, tile)) {
    store_vectors(acc, p, tile);
  } else if (is_final && is_wanted_block(p.c, tile.row, TILE_M, tile.col, TILE_N)) {
    staged_cols = ITEM_N;
  }
  const Bounds bounds = bounds_of(p.c, tile);
  DO_NOT_UNROLL for (int j = 0; j < staged_cols && col_offset(j) < bounds.cols; j++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_next_column(staging, acc);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_staged(staging, p, tile, bounds, col_offset(j));
  }
}
