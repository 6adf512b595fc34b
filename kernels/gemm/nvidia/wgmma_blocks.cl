// Multiplies one block of a warpgroup's weights by all of the tile's tokens, with wgmma. The next
// block is expanded while that runs.
//
// Needs: wgmma.cl and block_stages.cl.
// Supplies: an instruction, as blocks_mainloop.cl describes it.

#define ENTRY nvidia_wgmma_blocks
#define STAGES_IN_USE 2

INLINE void stage_barrier(void) { async_proxy_barrier(); }

INLINE void multiply_block(Accumulators *acc, uint stage, int block, uint4 weights[][2]) {
  wgmma_fence();
  UNROLL for (int n = 0; n < 2; n++) {
    const uint offset = token_offset(0, 4 * block + 2 * n);
    wgmma_from_registers(acc, descriptor_at(stage, offset), weights[0][n]);
  }
  wgmma_commit_group();
  WGMMA_WAIT_GROUP(1);
}

INLINE void finish_products(Accumulators *acc) {
  WGMMA_WAIT_GROUP(0);
  fence_accumulators(acc);
}
