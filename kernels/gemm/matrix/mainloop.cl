// The main loop and the kernel of a GEMM on matrix instructions. The stages are double-buffered:
// the next k-tile is prefetched into registers while the current one is multiplied.
//
// An instruction gives each lane results of one column of its own product. We pass it A and B
// swapped, so that the lanes hold neighbouring rows of C, and their stores coalesce.
//
// Needs: tile_loader.cl, accumulators.cl, ../store_columns.cl, and an instruction, which defines:
//   ENTRY, ATTRIBUTES      The kernel's name, and what comes before it.
//   WARP, LANE             The sub-group's index in the work-group, and the work-item's in that.
//   MMA_M, MMA_N           The rows of A and of B that it multiplies.
//   MMA_RESULTS, Results   How many results a lane gets, and their vector type.
//   result_col             The column of each. Their row is LANE % MMA_M.
//   TILE_SIZE              The pairs that an operand's tile takes in a stage, with any padding.
//   stage_offset           Where a pair lies there. It adds up over coordinates with disjoint bits.
//   FragmentA, FragmentB   A lane's inputs.
//   load_a, load_b         Load those, given the address of their first pair.
//   mma                    The instruction.
// Supplies: the kernel ENTRY.

#define STAGE_SIZE (TILE_SIZE(TILE_M) + TILE_SIZE(TILE_N))

INLINE void multiply_stage(Results results[MMAS_N][MMAS_M], local const uint *stage,
                           local uint *exchange) {
  local const uint *a_tile = stage + stage_offset(A_OPERAND, warp_row(), 0);
  local const uint *b_tile = stage + TILE_SIZE(TILE_M) + stage_offset(B_OPERAND, warp_col(), 0);
  UNROLL_MMA for (int pair = 0; pair < TILE_K / 2; pair += MMA_K / 2) {
    FragmentA a[MMAS_M];
    UNROLL for (int i = 0; i < MMAS_M; i++) {
      a[i] = load_a(a_tile + stage_offset(A_OPERAND, i * MMA_M, pair));
    }
    UNROLL_MMA for (int j = 0; j < MMAS_N; j++) {
      const FragmentB b = load_b(b_tile + stage_offset(B_OPERAND, j * MMA_N, pair));
      UNROLL_MMA for (int i = 0; i < MMAS_M; i++) {
        results[j][i] = mma(a[i], b, results[j][i], exchange);
      }
    }
  }
}

// The residue, the k-tile that is not whole, comes first, so that the loop needs no predicate on k.
INLINE void mainloop(Results results[MMAS_N][MMAS_M], local uint *stages, Product p, Tile tile,
                     Range k_range) {
  const index k_length = max(k_range.end - k_range.first, 0L);
  const uint k_tiles = DIVIDE_UP((ulong)k_length, TILE_K);
  const int k_residue = k_tiles == 0 ? 0 : k_length - (index)(k_tiles - 1) * TILE_K;

  TileIterator a, b;
  start_iterator(&a, A_OPERAND, p.a, tile.row, k_range.first);
  start_iterator(&b, B_OPERAND, p.b, tile.col, k_range.first);
  prefetch_tile(&a, A_OPERAND, k_residue);
  prefetch_tile(&b, B_OPERAND, k_residue);
  DO_NOT_UNROLL for (uint k_tiles_left = k_tiles; k_tiles_left > 0; k_tiles_left--) {
    local uint *stage = stages + k_tiles_left % 2 * STAGE_SIZE;
    store_to_stage(stage, A_OPERAND, &a);
    store_to_stage(stage + TILE_SIZE(TILE_M), B_OPERAND, &b);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (k_tiles_left > 1) {
      prefetch_tile(&a, A_OPERAND, TILE_K);
      prefetch_tile(&b, B_OPERAND, TILE_K);
    }
    multiply_stage(results, stage, stages + 2 * STAGE_SIZE);
  }
}

ATTRIBUTES KERNEL ENTRY(const index tasks, PRODUCT, TILING, SPLIT_K) {
  local uint stages[2 * STAGE_SIZE + EXCHANGE_SIZE] __attribute__((aligned(64)));
  FOR_EACH_TASK(number) {
    const Task task = task_at(TILING_OF(TILE_M, TILE_N), number);
    Product p = PRODUCT_OF(task.tile.member);
    p.c.row_stride = 1;  // It always is, and now the compiler knows.

    Results results[MMAS_N][MMAS_M];
    UNROLL for (int j = 0; j < MMAS_N; j++) {
      UNROLL for (int i = 0; i < MMAS_M; i++) results[j][i] = 0;
    }
    mainloop(results, stages, p, task.tile, k_range_of_task(p, task));

    value acc[ITEM_N][ITEM_M];
    UNROLL for (int j = 0; j < ITEM_N; j++) {
      UNROLL for (int i = 0; i < ITEM_M; i++) {
        acc[j][i] = results[j / MMA_RESULTS][i][j % MMA_RESULTS];
      }
    }
    if (REDUCE_SPLITS(acc, p, task, stages)) store_accumulators(acc, p, task.tile);
    // The next task overwrites the stages.
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
