// The pipeline between a producer, which has TMA fill the stages, and the consumers, which multiply
// them. Each stage has two mbarriers: one says that it is full, and the other that it is empty.
//
// Needs: cp_async.cl, wgmma.cl, mbarrier.cl, tensor_maps.cl and job_queue.cl; CONSUMERS, the
// work-items that multiply; and LOADERS, those that come after them.
// Supplies: `Pipeline`, MBARRIERS_BYTES, `init_mbarriers`, `box_lines`, TMA_LOADS_B,
// `produce_tile` and `consume_tile`.

// Where lines start inside a sector, TMA keeps up with A alone, and cp.async loads B.
#define TMA_LOADS_B (!STRADDLES_SECTORS)

#define MBARRIERS_BYTES (2 * STAGES * MBARRIER_BYTES)

// A place in the circular buffer of stages. The producer and the consumers each have their own.
typedef struct {
  uint stages, mbarriers;
  uint stage, parity;
} Pipeline;

INLINE uint stage_address(Pipeline at) { return at.stages + at.stage * STAGE_BYTES; }
INLINE uint full_mbarrier(Pipeline at) { return at.mbarriers + at.stage * MBARRIER_BYTES; }
INLINE uint empty_mbarrier(Pipeline at) { return full_mbarrier(at) + STAGES * MBARRIER_BYTES; }

INLINE void advance_pipeline(Pipeline *at) {
  if (++at->stage == STAGES) at->stage = 0, at->parity ^= 1;
}

INLINE void init_mbarriers(Pipeline at) {
  UNROLL for (at.stage = 0; at.stage < STAGES; at.stage++) {
    mbarrier_init(full_mbarrier(at), TMA_LOADS_B ? 1 : 1 + LOADERS);
    mbarrier_init(empty_mbarrier(at), CONSUMERS / 32);
  }
  async_proxy_fence();
}

// The lines in one box of an operand, for a tile that has so many of its rows.
INLINE uint box_lines(Layout layout, uint rows) { return layout.is_k_major ? rows : TILE_K; }

// What TMA loads of one operand for a tile. It is slow to fill whole lines beyond an edge with
// zeros, so they are left out. What the stage holds there reaches only results that are dropped.
typedef struct {
  global const TensorMap *map;
  int row, rows, member;
} Boxes;

// `maps` are the operand's for whole tiles and for the last.
INLINE Boxes boxes_of(Layout layout, global const TensorMap *maps, Matrix x, int row, int extent,
                      int member) {
  const int rows = min((int)x.rows - row, extent);
  const bool is_edge = layout.is_k_major && rows < extent;
  return (Boxes){maps + is_edge, row, layout.is_k_major ? rows : ROUND_UP(rows, TILE_K), member};
}

INLINE void tma_load_tile(Pipeline at, Layout layout, Boxes boxes, int k) {
  UNROLL for (uint line = 0; line < layout.rows; line += box_lines(layout, layout.rows)) {
    if (line > 0 && line >= boxes.rows) continue;
    const uint box = stage_address(at) + layout.offset_in_stage + line * LINE_BYTES;
    const int2 origin = layout.is_k_major ? (int2)(k, boxes.row) : (int2)(boxes.row + line, k);
    // `shared::cta` needs PTX 8.6. That is on purpose: older assemblers get a tensor map's stride
    // wrong.
    asm volatile("cp.async.bulk.tensor.3d.shared::cta.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4}], [%5];"
                 :
                 : "r"(box), "l"(boxes.map), "r"(origin.x), "r"(origin.y), "r"(boxes.member),
                   "r"(full_mbarrier(at))
                 : "memory");
  }
}

// `maps` are the two of A and the two of B, and `members` the tile's coordinates along their
// batches.
INLINE void produce_tile(Pipeline *at, global const TensorMap *maps, int2 members, Product p,
                         Job job, int2 extents) {
  TileIterator b = tile_iterator(b_layout(), p.b, job.col, task_of(job).k_range);
  const Boxes a_boxes = boxes_of(a_layout(), maps, p.a, job.row, extents.x, members.x);
  const Boxes b_boxes = boxes_of(b_layout(), maps + 2, p.b, job.col, extents.y, members.y);
  const uint bytes = (a_boxes.rows + (TMA_LOADS_B ? b_boxes.rows : 0)) * LINE_BYTES;
  DO_NOT_UNROLL for (int k = job.k_first; k < job.k_end; k += TILE_K) {
    mbarrier_wait(empty_mbarrier(*at), at->parity ^ 1);
    // A lane that fell a whole phase behind would never see the one that it waits for.
    warp_barrier();
    if (ITEM == CONSUMERS) {
      mbarrier_arrive_and_expect(full_mbarrier(*at), bytes);
      tma_load_tile(*at, a_layout(), a_boxes, k);
      if (TMA_LOADS_B) tma_load_tile(*at, b_layout(), b_boxes, k);
    }
    if (!TMA_LOADS_B) {
      copy_tile(stage_address(*at), b);
      mbarrier_arrive_after_copies(full_mbarrier(*at));
      advance(&b);
    }
    advance_pipeline(at);
  }
}

// A stage is released once the wgmma of the next one are under way.
INLINE void consume_stages(Accumulators *acc, int height, Pipeline *at, uint warpgroup, Job job) {
  uint previous = 0;
  bool releases = false;
  fence_accumulators(acc);
  DO_NOT_UNROLL for (int k = job.k_first; k < job.k_end; k += TILE_K) {
    mbarrier_wait(full_mbarrier(*at), at->parity);
    if (!TMA_LOADS_B) async_proxy_fence();
    wgmma_stage(acc, height, stage_address(*at), warpgroup);
    WGMMA_WAIT_GROUP(1);
    mbarrier_arrive_if(releases, previous);
    previous = empty_mbarrier(*at), releases = LANE == 0;
    advance_pipeline(at);
  }
  WGMMA_WAIT_GROUP(0);
  fence_accumulators(acc);
  mbarrier_arrive_if(releases, previous);
}

// `warpgroup` is the caller's. The height is part of the instruction, so each has its own loop.
INLINE void consume_tile(Accumulators *acc, int height, Pipeline *at, uint warpgroup, Job job) {
#define CONSUME(rows) case rows: return consume_stages(acc, rows, at, warpgroup, job);
  switch (height) { FOR_EACH_HEIGHT(CONSUME) }
}
