// Takes a warp's accumulators through the epilogue to C. They pass through a staging tile in local
// memory, one subtile at a time, so that the stores coalesce.
//
// Needs: tile_scheduler.cl and accumulators.cl.
// Supplies: `store_accumulators`; STAGING_BYTES, the local memory that it uses; `warp_barrier`.

// Each warp has a staging tile of its own. The padding avoids bank conflicts between its columns.
#define STAGING_STRIDE (WARP_M + 8)
#define STAGING_BYTES (GROUP_SIZE / 32 * 8 * STAGING_STRIDE * sizeof(value))

// Stages the first subtile and shifts the others down, since dynamic indexing would spill them.
INLINE void stage_next_subtile(local value *staging, Accumulators *acc) {
  local real *column = (local real *)(staging + lane_col() * STAGING_STRIDE);
  UNROLL for (int i = 0; i < WARP_M / 4; i++) {
    UNROLL for (int part = 0; part < PARTS; part++) {
      column[lane_row(i) * PARTS + part] = acc->at[part][0][i];
      UNROLL for (int s = 1; s < SUBTILES; s++) acc->at[part][s - 1][i] = acc->at[part][s][i];
    }
  }
}

INLINE void store_scalars(local const value *staging, Product p, index row, index col) {
  DO_NOT_UNROLL for (int i = LANE; i < WARP_M; i += 32) {
    // All loads are issued before the first store, so that their latencies overlap.
    value old[8];
    UNROLL for (int j = 0; j < 8; j++) {
      old[j] = is_wanted(p.c, row + i, col + j) ? load_old_c(p, row + i, col + j) : ZERO;
    }
    UNROLL for (int j = 0; j < 8; j++) {
      if (!is_wanted(p.c, row + i, col + j)) continue;
      store_c(p, row + i, col + j, staging[j * STAGING_STRIDE + i], old[j]);
    }
  }
}

#if INPUT_IS_16_BIT
// A 16-bit main loop is so fast that scalar stores would show. So C goes in vectors of 4 elements.
#define VECTORS_PER_COL (WARP_M / 4)
#define VECTORS_PER_LANE (VECTORS_PER_COL / 4)

// Whether each vector of a subtile is aligned, and is either wanted whole or out of bounds.
INLINE bool can_store_vectors(Matrix c, index row, index col) {
  const index rows = min(c.rows - row, (index)WARP_M);
  const bool is_aligned = ((size_t)c.data / sizeof(output) | c.col_stride | rows) % 4 == 0;
  return is_aligned && is_plain_block(c, row, WARP_M, col, 8);
}

#if OUTPUT == F16
INLINE uint to_f16x2(float2 x) {
  uint pair;
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(x.x), "f"(x.y));
  return pair;
}

INLINE void store_vector(global output *to, float4 x) {
  *(global uint2 *)to = (uint2)(to_f16x2(x.lo), to_f16x2(x.hi));
}
#else
INLINE void store_vector(global output *to, float4 x) { STORE_ALIGNED(4, to, x); }
#endif

// The epilogue of rows `i` to `i + 3` of column `j`.
INLINE float4 vector_epilogue(Epilogue e, index i, index j, float4 acc, float4 old) {
  return (float4)(epilogue(e, i, j, acc.x, old.x), epilogue(e, i + 1, j, acc.y, old.y),
                  epilogue(e, i + 2, j, acc.z, old.z), epilogue(e, i + 3, j, acc.w, old.w));
}

INLINE void store_vectors(local const value *staging, Product p, index row, index col) {
  global output *origin = output_address(p.c, row, col);
  const int rows = p.c.rows - row, cols = p.c.cols - col;
  float4 old[VECTORS_PER_LANE];
  UNROLL for (int n = 0; n < VECTORS_PER_LANE; n++) {
    const uint position = n * 32 + LANE;
    const int i = position % VECTORS_PER_COL * 4, j = position / VECTORS_PER_COL;
    const bool is_read = i < rows && j < cols && reads_c(p.epilogue);
    old[n] = is_read ? LOAD_ALIGNED_OUTPUT(4, origin + i + j * p.c.col_stride) : (float4)0;
  }
  UNROLL for (int n = 0; n < VECTORS_PER_LANE; n++) {
    const uint position = n * 32 + LANE;
    const int i = position % VECTORS_PER_COL * 4, j = position / VECTORS_PER_COL;
    const float4 acc = *(local const float4 *)(staging + j * STAGING_STRIDE + i);
    const float4 result = vector_epilogue(p.epilogue, row + i, col + j, acc, old[n]);
    if (i < rows && j < cols) store_vector(origin + i + j * p.c.col_stride, result);
  }
}
#endif

// CUDA's __syncwarp.
INLINE void warp_barrier(void) { asm volatile("bar.warp.sync -1;" : : : "memory"); }

// The staging tiles reuse the stages, so no copy to those may still be in flight.
INLINE void store_accumulators(Accumulators *acc, local void *stages, Product p, Tile tile) {
  local value *staging = (local value *)stages + WARP * 8 * STAGING_STRIDE;
  barrier(CLK_LOCAL_MEM_FENCE);
  DO_NOT_UNROLL for (int s = 0; s < SUBTILES; s++) {
    const index row = tile.row + warp_row(), col = tile.col + warp_col() + s * 8;
    stage_next_subtile(staging, acc);
    warp_barrier();
#if INPUT_IS_16_BIT
    if (can_store_vectors(p.c, row, col)) {
      store_vectors(staging, p, row, col);
    } else {
      store_scalars(staging, p, row, col);
    }
#else
    store_scalars(staging, p, row, col);
#endif
    warp_barrier();
  }
}
