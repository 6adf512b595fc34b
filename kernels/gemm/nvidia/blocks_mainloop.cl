// The kernel for 16-bit tokens, A, times weights in GGUF's blocks, B. The weights pass through
// local memory as they are, and each warp expands WARP_N rows of them in its registers. C may have
// any strides.
//
// Needs: ../split_k.cl, block_stages.cl, block_store.cl, and an instruction, which defines:
//   ENTRY            The kernel's name.
//   STAGES_IN_USE    How many stages of tokens it may be reading at a time.
//   stage_barrier    A barrier after which it sees a stage that all work-items have waited for.
//   multiply_block   Adds the product of one of a step's blocks, from its fragments.
//   finish_products  Waits for all of those.
// Supplies: the kernel ENTRY.

#define PREFETCH_STEPS (STAGES - STAGES_IN_USE)
#define STEP_BLOCKS (STEP_K / BLOCK_WEIGHTS)

// Takes a step's blocks from `first` to `end`.
INLINE void multiply_blocks(Accumulators *acc, local const Stages *stages, Cursor at, int first,
                            int end) {
  local const char *own = stages->weights[at.weight_stage] + (warp_col() + lane_col()) * ROW_BYTES +
                          at.k / BLOCK_WEIGHTS * BLOCK_BYTES;
  UNROLL for (int block = 0; block < STEP_BLOCKS; block++) {
    if (block < first || block >= end) continue;
    uint4 weights[WARP_N / 16][2];
    UNROLL for (int j = 0; j < WARP_N / 16; j++) {
      local const char *upper = own + j * 16 * ROW_BYTES + block * BLOCK_BYTES;
      expand_block(weights[j], (local const ushort *)upper,
                   (local const ushort *)(upper + 8 * ROW_BYTES));
    }
    multiply_block(acc, shared_address(stages->tokens[at.token_stage]), block, weights);
  }
}

INLINE void mainloop(Accumulators *acc, local Stages *stages, Product p, Tile tile, Range k_range) {
  BlockLoader loader = block_loader(p, tile, k_range);
  DO_NOT_UNROLL for (int step = 0; step < PREFETCH_STEPS; step++) copy_step(stages, &loader);
  Cursor at = {0, 0, 0};
  DO_NOT_UNROLL for (int k_left = k_range.end - k_range.first; k_left > 0; k_left -= STEP_K) {
    asm volatile("cp.async.wait_group %0;" : : "n"(PREFETCH_STEPS - 1) : "memory");
    stage_barrier();
    // An asynchronous instruction gets its next work before the copies are issued.
    multiply_blocks(acc, stages, at, 0, STAGES_IN_USE - 1);
    copy_step(stages, &loader);
    multiply_blocks(acc, stages, at, STAGES_IN_USE - 1, STEP_BLOCKS);
    advance_cursor(&at);
  }
  finish_products(acc);
}

KERNEL ENTRY(const index tasks, PRODUCT, TILING, SPLIT_K) {
#ifdef SKIP_FIRST_BUILD
  SKIP_FIRST_BUILD;
#endif
  // wgmma derives the swizzle from the address, so the stages start where its pattern does.
  local union {
    Stages stages;
    Staging staging;
  } memory __attribute__((aligned(1024)));
  FOR_EACH_TASK(number) {
    const Task task = task_at(TILING_OF(TILE_M, TILE_N), number);
    const Product p = PRODUCT_OF(task.tile.member);
    Accumulators acc;
    clear_accumulators(&acc);
    mainloop(&acc, &memory.stages, p, task.tile, k_range_of_task(p, task));
    if (REDUCE_SPLITS(acc.at, p, task, &memory)) store_tile(&acc, &memory.staging, p, task.tile);
    // The next task overwrites the stages.
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
