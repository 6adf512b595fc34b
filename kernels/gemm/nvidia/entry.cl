// The kernel around every tensor-core main loop.
//
// Needs: ../split_k.cl, stage_layout.cl, store.cl, and a main loop, which defines:
//   ENTRY     The kernel's name.
//   mainloop  Adds a tile's product over a k range, which may be empty, to cleared accumulators. It
//             has the stages to itself, and must leave no copy in flight.
// Supplies: the kernel ENTRY.

// Each warp's staging tile reuses the stages.
#define LOCAL_BYTES LARGER(STAGES * STAGE_BYTES, GROUP_SIZE / 32 * STAGING_BYTES)

KERNEL ENTRY(const index tasks, PRODUCT, TILING, SPLIT_K) {
#ifdef SKIP_FIRST_BUILD
  SKIP_FIRST_BUILD;
#endif
  // wgmma derives the swizzle from the address, so the stages start where its pattern does.
  local uint4 stages[LOCAL_BYTES / sizeof(uint4)] __attribute__((aligned(1024)));
  FOR_EACH_TASK(number) {
    const Task task = task_at(TILING_OF(TILE_M, TILE_N), number);
    Product p = PRODUCT_OF(task.tile.member);
    p.c.row_stride = 1;  // It always is, and now the compiler knows.
    if (!is_wanted_block(p.c, task.tile.row, TILE_M, task.tile.col, TILE_N)) continue;

    Accumulators acc;
    clear_accumulators(&acc);
    mainloop(&acc, stages, p, task.tile, k_range_of_task(p, task));
    if (REDUCE_SPLITS(acc.at, p, task, stages)) {
      barrier(CLK_LOCAL_MEM_FENCE);
      store_warp_tile(&acc, stages + WARP * STAGING_BYTES / sizeof(uint4), p,
                      task.tile.row + warp_row(), task.tile.col + warp_col());
    }
    // The next task overwrites the stages.
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
