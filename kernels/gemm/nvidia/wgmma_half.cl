// The main loop for half precision on Hopper. Two stages are with the tensor cores, so that they
// never wait for the next batch, and copies fill the others.

#define ENTRY nvidia_wgmma_half
#define STAGES_AHEAD (STAGES - 2)

INLINE void multiply_tile(Sums *sums, local void *stages, Product p, Tile tile, Range depths) {
  Feed a = feed_of(a_layout(), p.a, tile.row, depths);
  Feed b = feed_of(b_layout(), p.b, tile.col, depths);
  const uint first_stage = local_address(stages);
  uint stage = first_stage, spare = first_stage;
  DO_NOT_UNROLL for (int s = 0; s < STAGES_AHEAD; s++, spare += STAGE_BYTES) {
    start_stage(spare, &a, &b);
  }

  pin(sums);
  DO_NOT_UNROLL for (int left = depths.end - depths.first; left > 0; left -= TILE_K) {
    AWAIT_STAGES_BUT(STAGES_AHEAD - 1);
    publish_stage();
    start_stage(spare, &a, &b);
    start_batch(sums, stage);
    AWAIT_BATCHES_BUT(1);
    stage = stage_after(stage, first_stage);
    spare = stage_after(spare, first_stage);
  }
  AWAIT_BATCHES_BUT(0);
  pin(sums);
  AWAIT_STAGES_BUT(0);
}
