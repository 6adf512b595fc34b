// The main loop and the kernel of a GEMM without local memory. Only a hand-over has a barrier, so
// without one the work-items that lie outside C end at once.
//
// Needs: common/scheduling_fence.cl, fragments.cl and ../store_columns.cl.
// Supplies: the kernel ENTRY.

INLINE void multiply_fragments(value acc[ITEM_N][ITEM_M], Iterator *a_iterator,
                               Iterator *b_iterator, int k_length) {
  value a[TILE_K][MAX_ROWS], b[TILE_K][MAX_ROWS];
  load_fragment(a, A_OPERAND, a_iterator, k_length);
  load_fragment(b, B_OPERAND, b_iterator, k_length);
  // Other compilers may spend an instruction on it.
#if HANDOVER == PTX
  scheduling_fence();
#endif
  UNROLL for (int k = 0; k < k_length; k++) {
    UNROLL for (int j = 0; j < ITEM_N; j++) {
      const value factor = broadcast(b[k][j / LANES], j % LANES);
      UNROLL for (int i = 0; i < ITEM_M; i++) acc[j][i] = multiply_add(a[k][i], factor, acc[j][i]);
    }
  }
}

ATTRIBUTES KERNEL ENTRY(const index tasks, PRODUCT, TILING, SPLIT_K) {
#ifdef HANDOVER
  local uint spare[1];
#else
  local uint *const spare = 0;
#endif
  FOR_EACH_TASK(number) {
    const Task task = task_at(TILING_OF(TILE_M, TILE_N), number);
    const Tile tile = task.tile;
    Product p = PRODUCT_OF(tile.member);
    p.c.row_stride = 1;  // It always is, and now the compiler knows.
    const Bounds bounds = bounds_of(p.c, tile);
    const bool is_outside =
        block_start(A_OPERAND, 0) >= bounds.rows || block_start(B_OPERAND, 0) >= bounds.cols;
#ifndef HANDOVER
    if (is_outside) continue;
#endif

    value acc[ITEM_N][ITEM_M];
    UNROLL for (int j = 0; j < ITEM_N; j++) {
      UNROLL for (int i = 0; i < ITEM_M; i++) acc[j][i] = ZERO;
    }
    const Range k_range = k_range_of_task(p, task);
    const ulong k_length = is_outside ? 0 : max(k_range.end - k_range.first, 0L);
    Iterator a = iterator_of(A_OPERAND, p.a, tile.row, bounds.rows, k_range.first);
    Iterator b = iterator_of(B_OPERAND, p.b, tile.col, bounds.cols, k_range.first);
    DO_NOT_UNROLL for (uint k_tiles = k_length / TILE_K; k_tiles > 0; k_tiles--) {
      multiply_fragments(acc, &a, &b, TILE_K);
    }
    DO_NOT_UNROLL for (uint k_residue = k_length % TILE_K; k_residue > 0; k_residue--) {
      multiply_fragments(acc, &a, &b, 1);
    }

    // Mesa does not unroll the long loops of the epilogue, and keeps what they index in memory. A
    // copy spares the main loop that, and costs other compilers nothing.
    value finished[ITEM_N][ITEM_M];
    UNROLL for (int j = 0; j < ITEM_N; j++) {
      UNROLL for (int i = 0; i < ITEM_M; i++) finished[j][i] = acc[j][i];
    }
    if (REDUCE_SPLITS(finished, p, task, spare)) store_accumulators(finished, p, tile);
  }
}
