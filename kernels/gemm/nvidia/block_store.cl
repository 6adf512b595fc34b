// Takes the accumulators of a product with blocks through the epilogue to C. They pass through a
// staging tile in local memory, a piece of the tokens at a time, so that the stores coalesce in
// either layout of C.
//
// Needs: accumulators.cl.
// Supplies: `Staging` and `store_tile`.

#define PIECE_M SMALLER(TILE_M, 32)
#define ITEM_ELEMENTS (PIECE_M * TILE_N / GROUP_SIZE)

// The padding avoids bank conflicts where a quad writes its tokens.
typedef float Staging[PIECE_M][TILE_N + 4];

// Each piece has its own branch, since dynamic indexing would spill the accumulators.
INLINE void stage_piece(local Staging *staging, const Accumulators *acc, uint piece_bit) {
  UNROLL for (int first = 0; first < TILE_M / 4; first += PIECE_M / 4, piece_bit >>= 1) {
    if ((piece_bit & 1) == 0) continue;
    UNROLL for (int s = 0; s < SUBTILES; s++) {
      UNROLL for (int i = 0; i < PIECE_M / 4; i++) {
        local volatile float *to = &(*staging)[lane_row(i)][warp_col() + s * 8 + lane_col()];
        *to = acc->at[0][s][first + i];
      }
    }
  }
}

// A work-item's elements lie `step` apart, from `own` on.
INLINE void store_piece(local const Staging *staging, Product p, Tile piece, int2 own, int2 step) {
  const int2 left = (int2)(p.c.rows - piece.row, p.c.cols - piece.col) - own;
  global output *first = output_address(p.c, piece.row + own.x, piece.col + own.y);
  const index stride = step.x * p.c.row_stride + step.y * p.c.col_stride;
  // All loads are issued before the first store, so that their latencies overlap.
  float results[ITEM_ELEMENTS];
  UNROLL for (int n = 0; n < ITEM_ELEMENTS; n++) {
    const int2 at = own + n * step;
    const bool exists = n * step.x < left.x && n * step.y < left.y;
    const float old = exists ? load_old(p.epilogue, first + n * stride) : NO_OLD;
    const float sum = (*staging)[at.x][at.y];
    results[n] = epilogue(p.epilogue, piece.row + at.x, piece.col + at.y, sum, old);
  }
  UNROLL for (int n = 0; n < ITEM_ELEMENTS; n++) {
    if (n * step.x < left.x && n * step.y < left.y) store(first + n * stride, results[n]);
  }
}

INLINE void store_tile(const Accumulators *acc, local Staging *staging, Product p, Tile tile) {
  const uint item = ITEM, pieces = DIVIDE_UP((int)min(p.c.rows - tile.row, (index)TILE_M), PIECE_M);
  DO_NOT_UNROLL for (uint n = 0; n < pieces; n++, tile.row += PIECE_M) {
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_piece(staging, acc, 1 << n);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (p.c.row_stride == 1) {
      const int2 own = {item % PIECE_M, item / PIECE_M};
      store_piece(staging, p, tile, own, (int2)(0, GROUP_SIZE / PIECE_M));
    } else {
      const int2 own = {item / TILE_N, item % TILE_N};
      store_piece(staging, p, tile, own, (int2)(GROUP_SIZE / TILE_N, 0));
    }
  }
}
