// The multistage main loop for mma.sync, which takes its operands from registers. The stages are
// filled ahead. A k-tile is made of k-blocks, one instruction deep, whose fragments are
// double-buffered: each is loaded while the one before is multiplied.
//
// Needs: a stage loader, and a warp-level MMA, which defines:
//   ENTRY, MMA_K    The kernel's name, and the k of a k-block.
//   Fragments       A lane's share of both operands for one k-block.
//   load_fragments  Loads them from a stage.
//   warp_mma        Adds their product to the warp's accumulators.
// Supplies: a main loop, as entry.cl describes it.

#define K_BLOCKS (TILE_K / MMA_K)

INLINE void mainloop(Accumulators *acc, local void *stages, Product p, Tile tile, Range k_range) {
  StageLoader loader;
  start_loader(&loader, p, tile, k_range);
  const uint first_stage = shared_address(stages);
  const int k = k_range.end - k_range.first;
  DO_NOT_UNROLL for (int s = 0; s < STAGES; s++) {
    s * TILE_K < k ? copy_stage(first_stage + s * STAGE_BYTES, &loader) : skip_stage();
  }
  WAIT_FOR_STAGES_BUT(STAGES - 1);
  barrier(CLK_LOCAL_MEM_FENCE);

  uint read_stage = first_stage;
  Fragments fragments[2];
  load_fragments(&fragments[0], read_stage, 0, p);
  DO_NOT_UNROLL for (int k_left = k; k_left > 0; k_left -= TILE_K) {
    UNROLL for (int k_block = 1; k_block < K_BLOCKS; k_block++) {
      load_fragments(&fragments[k_block % 2], read_stage, k_block * MMA_K, p);
      warp_mma(acc, &fragments[(k_block - 1) % 2]);
    }
    // The last k-block is held back, to hide the latency of the next stage's first fragments.
    WAIT_FOR_STAGES_BUT(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint write_stage = read_stage;
    read_stage = next_stage(read_stage, first_stage);
    load_fragments(&fragments[0], read_stage, 0, p);
    copy_stage(write_stage, &loader);
    warp_mma(acc, &fragments[1]);
  }
  WAIT_FOR_STAGES_BUT(0);
}
