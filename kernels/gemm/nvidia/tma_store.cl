// Takes a warp's accumulators through the epilogue into boxes in local memory, from which TMA
// stores them while the warp goes on to its next tile. A box is BOX_ROWS rows of the warp's 16
// columns.
//
// Needs: store.cl, warp_epilogue.cl and tensor_maps.cl, and STORE_BOXES, the number of boxes that
// each warp has.
// Supplies: BOX_BYTES, `can_store_boxes`, `prefetch_old_boxes`, `store_boxes` and
// WAIT_FOR_BOXES_BUT.

#define BOX_ROWS (BOX_LINE_BYTES / (int)sizeof(output))
#define BOX_BYTES (WARP_N * BOX_LINE_BYTES)
// A tile's height is less than so many rows short of WARP_M.
#define HEIGHT_STEP 64

// Waits until TMA has read all but the latest `pending` boxes.
#define WAIT_FOR_BOXES_BUT(pending) \
  asm volatile("cp.async.bulk.wait_group.read %0;" : : "n"(pending) : "memory")

// TMA leaves out what is beyond C's edges, but knows nothing of triangles.
INLINE bool can_store_boxes(Matrix c, index batch_stride, index row, index col) {
  const index rows = min(c.rows - row, (index)WARP_M);
  const index starts = (size_t)c.data | (c.col_stride | batch_stride | rows) * sizeof(output);
  return starts % 16 == 0 && col < c.cols && is_plain_block(c, row, rows, col, WARP_N);
}

// Brings the old C into the L2 cache while the main loop runs.
INLINE void prefetch_old_boxes(global const TensorMap *map, int3 origin) {
  UNROLL for (int row = 0; row < WARP_M; row += BOX_ROWS) {
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];"
                 :
                 : "l"(map), "r"(origin.x + row), "r"(origin.y), "r"(origin.z));
  }
}

INLINE uint box_address(uint box, uint line, uint byte) {
  return box + line * BOX_LINE_BYTES + (byte ^ line % 8 * 16);
}

// A `Pair` is two adjacent rows as C holds them. `stage_pairs` writes 16 rows of both subtiles.
#if OUTPUT_IS_16_BIT
typedef uint Pair;

INLINE Pair to_pair(float2 x) { return to_16_bit_pair(x); }
INLINE float2 from_pair(Pair pair) { return from_16_bit_pair(OUTPUT, pair); }

INLINE void stage_pairs(uint box, int row, Pair pairs[2][SUBTILES]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(box_address(box, LANE % 16, LANE / 16 * 16) ^ row * 2), "r"(pairs[0][0]),
                 "r"(pairs[0][1]), "r"(pairs[1][0]), "r"(pairs[1][1])
               : "memory");
}
#else
typedef float2 Pair;

INLINE Pair to_pair(output2 x) { return as_float2(x); }
INLINE output2 from_pair(Pair pair) { return JOIN(as_, JOIN(OUTPUT_REAL, 2))(pair); }

INLINE void stage_pairs(uint box, int row, Pair pairs[2][SUBTILES]) {
  UNROLL for (int n = 0; n < 2; n++) {
    UNROLL for (int s = 0; s < SUBTILES; s++) {
      const uint address = box_address(box, lane_col(), lane_row(0) * 4) ^ (row + n * 8) * 4;
      asm volatile("st.shared.v2.f32 [%0], {%1, %2};"
                   :
                   : "r"(address + s * 8 * BOX_LINE_BYTES), "f"(pairs[n][s].x), "f"(pairs[n][s].y)
                   : "memory");
    }
  }
}
#endif

// A lane's share of one box of the old C.
typedef struct {
  Pair at[BOX_ROWS / 8][SUBTILES];
} OldBox;

INLINE void load_old_box(OldBox *old, Matrix c, int3 origin, int first_row) {
  const int row = origin.x + lane_row(0), col = origin.y + lane_col();
  UNROLL for (int s = 0; s < SUBTILES; s++) {
    global const output *column = output_address(c, row, col + s * 8);
    const int rows = col + s * 8 < (int)c.cols ? (int)c.rows - row : 0;
    UNROLL for (int n = 0; n < BOX_ROWS / 8; n++) {
      const int i = first_row + n * 8;
      old->at[n][s] = i < rows ? *(global const Pair *)(column + i) : (Pair)0;
    }
  }
}

INLINE void stage_box(uint box, const Accumulators *acc, const WarpEpilogue *e, int first_row,
                      const OldBox *old, bool has_old) {
  UNROLL for (int row = 0; row < BOX_ROWS; row += 16) {
    Pair pairs[2][SUBTILES];
    UNROLL for (int n = 0; n < 2; n++) {
      const int at = (first_row + row) / 4 + n * 2;
      const RowTerms upper = terms_of_row(e, at), lower = terms_of_row(e, at + 1);
      UNROLL for (int s = 0; s < SUBTILES; s++) {
        const output2 was = has_old ? from_pair(old->at[row / 8 + n][s]) : (output2)0;
        pairs[n][s] = to_pair((output2)(finish(e, upper, s, acc->at[0][s][at], was.x),
                                        finish(e, lower, s, acc->at[0][s][at + 1], was.y)));
      }
    }
    stage_pairs(box, row, pairs);
  }
}

INLINE void tma_store(global const TensorMap *map, uint box, int3 at) {
  asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
               "cp.async.bulk.commit_group;"
               :
               : "l"(map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(box)
               : "memory");
}

// For a box whose last rows, which TMA would store too, may belong to the next tile.
INLINE void store_short_box(uint box, Matrix c, int2 at) {
  const int byte = LANE % 8 * 16, row = at.x + byte / (int)sizeof(output);
  UNROLL for (int n = 0; n < WARP_N; n += 4) {
    const int line = n + LANE / 8;
    if (row >= (int)c.rows || at.y + line >= (int)c.cols) continue;
    *(global uint4 *)output_address(c, row, at.y + line) =
        *(local const uint4 *)(size_t)box_address(box, line, byte);
  }
}

// `origin` is the warp tile's row, column and member. `has_old` is `reads_c`, but a constant. The
// warp's `boxes` must be free.
INLINE void store_boxes(const Accumulators *acc, const WarpEpilogue *e, uint boxes,
                        global const TensorMap *map, Matrix c, int3 origin, bool has_old) {
  OldBox old[2];
  if (has_old) load_old_box(&old[0], c, origin, 0);
  UNROLL for (int n = 0; n < WARP_M / BOX_ROWS; n++) {
    const int row = n * BOX_ROWS;
    const int3 at = origin + (int3)(row, 0, 0);
    if (at.x >= (int)c.rows) break;
    const uint box = boxes + n % STORE_BOXES * BOX_BYTES;
    if (has_old && row + BOX_ROWS < WARP_M) {
      load_old_box(&old[(n + 1) % 2], c, origin, row + BOX_ROWS);
    }
    if (n >= STORE_BOXES) {
      WAIT_FOR_BOXES_BUT(STORE_BOXES - 1);
      warp_barrier();
    }
    stage_box(box, acc, e, row, &old[n % 2], has_old);
    async_proxy_fence();
    warp_barrier();
    if (row >= WARP_M - HEIGHT_STEP && at.x + BOX_ROWS > (int)c.rows) {
      store_short_box(box, c, at.xy);
    } else if (LANE == 0) {
      tma_store(map, box, at);
    }
  }
}
