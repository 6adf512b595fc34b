// Takes a warp's accumulators through the epilogue to C. They pass through a staging tile in local
// memory, one piece of PIECE_M rows by 8 columns at a time, so that the stores coalesce.
//
// Needs: ../tile_bounds.cl, stage_layout.cl and accumulators.cl; and PIECE_M, if it is not WARP_M.
// Supplies: `store_warp_tile`, and STAGING_BYTES, the local memory that it uses.

#ifndef PIECE_M
#define PIECE_M WARP_M
#endif
#define PIECES_DOWN (WARP_M / PIECE_M)

// The padding avoids bank conflicts between the staging tile's columns.
#define STAGING_STRIDE (PIECE_M + 8)
#define STAGING_BYTES (8 * STAGING_STRIDE * sizeof(value))

#if IS_DOUBLE
#define STAGE_PAIR(address, x, y) \
  asm volatile("st.shared.v2.f64 [%0], {%1, %2};" : : "r"(address), "d"(x), "d"(y) : "memory")
#elif IS_INTEGER
#define STAGE_PAIR(address, x, y) \
  asm volatile("st.shared.v2.s32 [%0], {%1, %2};" : : "r"(address), "r"(x), "r"(y) : "memory")
#else
#define STAGE_PAIR(address, x, y) \
  asm volatile("st.shared.v2.f32 [%0], {%1, %2};" : : "r"(address), "f"(x), "f"(y) : "memory")
#endif

// Each piece has its own branch, since dynamic indexing would spill the accumulators. If it were
// given by its number, the compiler would make an index of that.
INLINE void stage_piece(local value *staging, const Accumulators *acc, uint piece_bit) {
  const uint own = shared_address(staging + lane_col() * STAGING_STRIDE + lane_row(0));
  UNROLL for (int n = 0; n < SUBTILES * PIECES_DOWN; n++) {
    if ((piece_bit >> n & 1) == 0) continue;
    const int s = n / PIECES_DOWN, first = n % PIECES_DOWN * PIECE_M / 4;
    UNROLL for (int i = 0; i < PIECE_M / 4; i += 2 / PARTS) {
      const uint address = own + (lane_row(i) - lane_row(0)) * sizeof(value);
      STAGE_PAIR(address, acc->at[0][s][first + i], acc->at[PARTS - 1][s][first + i + 2 - PARTS]);
    }
  }
}

// A piece of C, and the bounds relative to it.
typedef struct {
  global output *origin;
  index row, col;
  Bounds bounds;
} Piece;

// In plain C, the compiler would keep each column's offset in two registers of its own.
INLINE global output *columns_on(global output *from, Matrix c, uint cols) {
  ulong to = (ulong)from;
  const uint stride_bytes = c.col_stride * sizeof(output);
  asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(to) : "r"(stride_bytes), "r"(cols));
  return (global output *)to;
}

INLINE Piece piece_at(Piece from, Matrix c, int i, int j) {
  const Bounds was = from.bounds;
  const Bounds bounds = {was.rows - i, was.cols - j, was.first_diagonal + j - i,
                         was.last_diagonal + j - i};
  const Piece piece = {columns_on(from.origin + i, c, j), from.row + i, from.col + j, bounds};
  return piece;
}

INLINE void store_scalars(local const value *staging, Product p, Piece piece) {
  const Bounds bounds = piece.bounds;
  DO_NOT_UNROLL for (int i = LANE; i < min(bounds.rows, PIECE_M); i += 32) {
    const int first = i - bounds.last_diagonal;
    const int end = min(bounds.cols, i - bounds.first_diagonal + 1);
    // All loads are issued before the first store, so that their latencies overlap.
    output_value old[8];
    UNROLL for (int j = 0; j < 8; j++) old[j] = NO_OLD;
    if (reads_c(p.epilogue)) {
      UNROLL for (int j = 0; j < 8; j++) {
        if (first <= j && j < end) old[j] = load_output(columns_on(piece.origin + i, p.c, j));
      }
    }
    UNROLL for (int j = 0; j < 8; j++) {
      const value acc = staging[j * STAGING_STRIDE + i];
      const output_value result = epilogue(p.epilogue, piece.row + i, piece.col + j, acc, old[j]);
      if (first <= j && j < end) store(columns_on(piece.origin + i, p.c, j), result);
    }
  }
}

#if INPUT_IS_16_BIT
// A 16-bit main loop is so fast that scalar stores would show. So C goes in vectors of 4 elements.
#define VECTORS_PER_COL (PIECE_M / 4)
#define VECTORS_PER_LANE (VECTORS_PER_COL / 4)

// Whether each vector of a warp tile is aligned, and is either wanted whole or out of bounds.
INLINE bool can_store_vectors(Matrix c, Bounds bounds) {
  const int rows = min(bounds.rows, WARP_M);
  const bool is_aligned = ((uint)(size_t)c.data / sizeof(output) | c.col_stride | rows) % 4 == 0;
  return is_aligned && bounds.first_diagonal <= 1 - WARP_N && bounds.last_diagonal >= rows - 1;
}

typedef JOIN(OUTPUT_REAL, 2) output2;
typedef JOIN(OUTPUT_REAL, 4) output4;

#if OUTPUT_IS_16_BIT
INLINE uint to_16_bit_pair(float2 x) {
  uint pair;
#if OUTPUT == F16
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(x.x), "f"(x.y));
#else
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(x.x), "f"(x.y));
#endif
  return pair;
}

INLINE void store_vector(global output *to, float4 x) {
  *(global uint2 *)to = (uint2)(to_16_bit_pair(x.lo), to_16_bit_pair(x.hi));
}
#else
INLINE void store_vector(global output *to, output4 x) { STORE_ALIGNED(4, to, x); }
#endif

// The epilogue of rows `i` to `i + 3` of column `j`.
INLINE output4 vector_epilogue(Epilogue e, index i, index j, real4 acc, output4 old) {
  return (output4)(epilogue(e, i, j, acc.x, old.x), epilogue(e, i + 1, j, acc.y, old.y),
                   epilogue(e, i + 2, j, acc.z, old.z), epilogue(e, i + 3, j, acc.w, old.w));
}

INLINE void store_vectors(local const value *staging, Product p, Piece piece) {
  const int rows = piece.bounds.rows, cols = piece.bounds.cols;
  output4 old[VECTORS_PER_LANE];
  UNROLL for (int n = 0; n < VECTORS_PER_LANE; n++) old[n] = 0;
  if (reads_c(p.epilogue)) {
    UNROLL for (int n = 0; n < VECTORS_PER_LANE; n++) {
      const uint position = n * 32 + LANE;
      const int i = position % VECTORS_PER_COL * 4, j = position / VECTORS_PER_COL;
      global const output *from = columns_on(piece.origin + i, p.c, j);
      if (i < rows && j < cols) old[n] = LOAD_ALIGNED_OUTPUT(4, from);
    }
  }
  UNROLL for (int n = 0; n < VECTORS_PER_LANE; n++) {
    const uint position = n * 32 + LANE;
    const int i = position % VECTORS_PER_COL * 4, j = position / VECTORS_PER_COL;
    const real4 acc = *(local const real4 *)(staging + j * STAGING_STRIDE + i);
    const output4 result = vector_epilogue(p.epilogue, piece.row + i, piece.col + j, acc, old[n]);
    if (i < rows && j < cols) store_vector(columns_on(piece.origin + i, p.c, j), result);
  }
}
#else
INLINE bool can_store_vectors(Matrix c, Bounds bounds) { return false; }
INLINE void store_vectors(local const value *staging, Product p, Piece piece) {}
#endif

// The warp tile starts at (row, col) in C.
INLINE void store_warp_tile(const Accumulators *acc, local void *staging, Product p, index row,
                            index col) {
  const Bounds bounds = bounds_of(p.c, (Tile){0, row, col});
  const Piece whole = {output_address(p.c, row, col), row, col, bounds};
  const bool has_vectors = can_store_vectors(p.c, bounds);
  const int pieces = DIVIDE_UP(min(bounds.cols, WARP_N), 8) * PIECES_DOWN;
  DO_NOT_UNROLL for (int n = 0; n < pieces; n++) {
    const Piece piece = piece_at(whole, p.c, (uint)n % PIECES_DOWN * PIECE_M, n / PIECES_DOWN * 8);
    stage_piece(staging, acc, 1 << n);
    warp_barrier();
    has_vectors ? store_vectors(staging, p, piece) : store_scalars(staging, p, piece);
    warp_barrier();
  }
}
