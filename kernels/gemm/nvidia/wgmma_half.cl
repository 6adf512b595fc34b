// The multistage main loop for 16-bit products on Hopper. wgmma has two stages in flight, so that
// the tensor cores never wait for the next commit group, and the others are being filled.
//
// Needs: a stage loader and wgmma.cl.
// Supplies: a main loop, as entry.cl describes it.

#define ENTRY nvidia_wgmma_half
#define PREFETCH_STAGES (STAGES - 2)

INLINE void mainloop(Accumulators *acc, local void *stages, Product p, Tile tile, Range k_range) {
  StageLoader loader;
  start_loader(&loader, p, tile, k_range);
  const uint first_stage = shared_address(stages), warpgroup = uniform_warpgroup();
  uint read_stage = first_stage, write_stage = first_stage;
  DO_NOT_UNROLL for (int s = 0; s < PREFETCH_STAGES; s++, write_stage += STAGE_BYTES) {
    copy_stage(write_stage, &loader);
  }

  fence_accumulators(acc);
  DO_NOT_UNROLL for (int k_left = k_range.end - k_range.first; k_left > 0; k_left -= TILE_K) {
    WAIT_FOR_STAGES_BUT(PREFETCH_STAGES - 1);
    REALIGNS ? barrier(CLK_LOCAL_MEM_FENCE) : async_proxy_barrier();
    // A loader that works on what it has loaded should do so while the tensor cores are busy.
    if (!REALIGNS) copy_stage(write_stage, &loader);
    wgmma_stage(acc, TILE_M, read_stage, warpgroup);
    if (REALIGNS) copy_stage(write_stage, &loader);
    WGMMA_WAIT_GROUP(1);
    read_stage = next_stage(read_stage, first_stage);
    write_stage = next_stage(write_stage, first_stage);
  }
  WGMMA_WAIT_GROUP(0);
  fence_accumulators(acc);
  WAIT_FOR_STAGES_BUT(0);
}
