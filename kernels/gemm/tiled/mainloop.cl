// The main loop and the kernel of the portable GPU GEMM. A work-group accumulates a TILE_M by
// TILE_N tile of C in its work-items' registers, from operands that it reads in place.
//
// Needs: ../split_k.cl, tile_loader.cl, store.cl, and a pipeline, which defines:
//   ENTRY, STAGES      The kernel's name, and the number of stages in local memory.
//   Pipeline           Its state. The main loop sets the tile iterators `a` and `b`, and reads
//                      `read_stage`, the offset of the stage to multiply.
//   prologue           Makes the first stage readable, with `k_residue` of k and zeros after that.
//   begin_k_tile       Is called before a k-tile is multiplied. `k_tiles_left` includes that one.
//   interleave_copies  Is called before the multiply-adds of each k of a k-tile but the last.
//   advance_stage      Makes the next stage readable, with a barrier, and sets `read_stage` to it.
// Supplies: the kernel ENTRY.

// What a work-item needs of A and B for one k.
typedef struct {
  ValueVector a[ITEM_M / VECTOR_WIDTH], b[ITEM_N / VECTOR_WIDTH];
} Fragments;

INLINE void load_fragments(Fragments *fragments, local const value *stage, int k) {
  local const value *a = stage + thread_offset().x + k * PADDED(TILE_M);
  local const value *b = stage + thread_offset().y + A_TILE_SIZE + k * PADDED(TILE_N);
  UNROLL for (int i = 0; i < ITEM_M; i += VECTOR_WIDTH) {
    fragments->a[i / VECTOR_WIDTH].whole = *(local const real_vector *)(a + row_offset(i));
  }
  UNROLL for (int j = 0; j < ITEM_N; j += VECTOR_WIDTH) {
    fragments->b[j / VECTOR_WIDTH].whole = *(local const real_vector *)(b + col_offset(j));
  }
}

// Adds the product of `a` and one part of `b`: the real or the imaginary.
INLINE value multiply_add_part(value a, value b, int part, value sum) {
#if IS_COMPLEX
  if (part == 0) return (value)(a.x * b.x + sum.x, a.y * b.x + sum.y);
  return (value)(sum.x - a.y * b.y, a.x * b.y + sum.y);
#else
  return multiply_add(a, b, sum);
#endif
}

INLINE void add_outer_product(value acc[ITEM_N][ITEM_M], const Fragments *fragments) {
  UNROLL for (int pass = 0; pass < ITEM_N * PARTS; pass++) {
    UNROLL for (int row = 0; row < ITEM_M; row++) {
      // Serpentine order, for operand reuse: each multiply-add shares a register with the last.
      const int i = pass % 2 ? ITEM_M - 1 - row : row, j = pass / PARTS;
      const value a = fragments->a[i / VECTOR_WIDTH].at[i % VECTOR_WIDTH];
      const value b = fragments->b[j / VECTOR_WIDTH].at[j % VECTOR_WIDTH];
      acc[j][i] = multiply_add_part(a, b, pass % PARTS, acc[j][i]);
    }
  }
}

// While one stage is multiplied, the pipeline fills another, and the fragments are double-buffered
// in registers. The residue, the k-tile that is not whole, comes first, so that the loop needs no
// predicate on k.
INLINE void mainloop(value acc[ITEM_N][ITEM_M], local value *stages, Product p, Tile tile,
                     Range k_range) {
  const index k_length = max(k_range.end - k_range.first, 0L);
  const uint k_tiles = DIVIDE_UP((ulong)k_length, TILE_K);
  const int k_residue = k_tiles == 0 ? 0 : k_length - (index)(k_tiles - 1) * TILE_K;

  Pipeline pipeline;
  pipeline.a = tile_iterator(A_MAP, p.a, tile.row, k_range.first);
  pipeline.b = tile_iterator(B_MAP, p.b, tile.col, k_range.first);
  prologue(&pipeline, stages, k_residue, k_tiles);

  Fragments fragments[2];
  load_fragments(&fragments[0], stages, 0);
  DO_NOT_UNROLL for (uint k_tiles_left = k_tiles; k_tiles_left > 0; k_tiles_left--) {
    begin_k_tile(&pipeline, k_tiles_left);
    UNROLL for (int k = 1; k < TILE_K; k++) {
      load_fragments(&fragments[k % 2], stages + pipeline.read_stage, k);
      interleave_copies(&pipeline, stages, k - 1);
      add_outer_product(acc, &fragments[(k - 1) % 2]);
    }
    advance_stage(&pipeline, stages);
    // The last k was held back, to hide the latency of the next stage's first fragments.
    load_fragments(&fragments[0], stages + pipeline.read_stage, 0);
    add_outer_product(acc, &fragments[1]);
  }
}

KERNEL ENTRY(const index tasks, PRODUCT, TILING, SPLIT_K) {
  // The epilogue reuses the stages as its staging tile.
  local real_vector stages[LARGER(STAGES * STAGE_SIZE, STAGING_SIZE) / VECTOR_WIDTH];
  FOR_EACH_TASK(number) {
    const Task task = task_at(TILING_OF(TILE_M, TILE_N), number);
    const Tile tile = task.tile;
    Product p = PRODUCT_OF(tile.member);
    p.c.row_stride = 1;  // It always is, and now the compiler knows.

    value acc[ITEM_N][ITEM_M];
    UNROLL for (int j = 0; j < ITEM_N; j++) {
      UNROLL for (int i = 0; i < ITEM_M; i++) acc[j][i] = ZERO;
    }
    mainloop(acc, (local value *)stages, p, tile, k_range_of_task(p, task));
    const bool is_final = REDUCE_SPLITS(acc, p, task, stages);
    store_accumulators(acc, (local value *)stages, p, tile, is_final);
    // The next task overwrites the stages.
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
