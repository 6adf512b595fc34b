// The persistent, warp-specialised kernel for 16-bit products on Hopper. Its last warpgroup is the
// producer, which loads the stages. Each of the others is a consumer, which multiplies 64 of the
// tile's columns with wgmma and stores them. The producer runs ahead into the next tile, and TMA
// stores the previous one, so the tensor cores pause only for the epilogue's arithmetic.
//
// A launch gives its tiles' extents, so that they can fill the last wave and share the columns
// evenly. The height is one that FOR_EACH_HEIGHT lists, and the width a multiple of 16.
//
// Needs: ../split_k.cl, job_queue.cl, tma_pipeline.cl and tma_store.cl. A batch must be strided,
// and no stride negative.
// Supplies: the kernel `nvidia_tma_half`, whose `maps` has room for MAPS for each work-group.

// A and B each have a second for the tiles at their edge.
enum Map { MAP_OF_A = 0, MAP_OF_B = 2, MAP_OF_C = 4, MAPS };

// wgmma and TMA derive the swizzle from the address, so stages and boxes start where its pattern
// does.
typedef struct {
  uint4 stages[STAGES * STAGE_BYTES / sizeof(uint4)];
  uint4 boxes[CONSUMERS / 32][STORE_BOXES * BOX_BYTES / sizeof(uint4)];
  TensorMap drafts[MAPS];
  uchar mbarriers[MBARRIERS_BYTES];
  uint spare;
} LocalMemory;

// Three warpgroups start with 168 registers each, and the producer gives some to the consumers.
#if GROUP_SIZE == 384 && TILE_M > 128
#define LIMIT_REGISTERS SM_90A_DIRECTIVE(".maxnreg 168")
#define SET_REGISTERS(change) asm volatile(SM_90A "setmaxnreg." change ";")
#else
#define LIMIT_REGISTERS
#define SET_REGISTERS(change)
#endif

// The producer and the consumers reach it in different places, which OpenCL's barrier forbids.
INLINE void wait_for_set_up(void) { asm volatile("barrier.sync 0;" : : : "memory"); }

INLINE void publish_operand(global TensorMap *maps, local TensorMap *drafts, Layout layout,
                            Matrix x, uint extent, index batch_stride, bool is_edge) {
  const uint rows = is_edge ? (uint)x.rows % extent : extent;
  if (is_edge && (!layout.is_k_major || rows == 0)) return;
  publish_tensor_map(maps + is_edge, drafts + is_edge, x, batch_stride, sizeof(element),
                     box_lines(layout, rows));
}

// Four of the consumers' warps share the work, and two of the producer's take the edges.
INLINE void set_up(global TensorMap *maps, local TensorMap *drafts, Pipeline pipeline, Product p,
                   int2 extents, long4 batch) {
  const bool is_edge = ITEM >= CONSUMERS;
  const uint warp = is_edge ? WARP - CONSUMERS / 32 - 1 : WARP;
  if (warp == 0) {
    publish_operand(maps + MAP_OF_A, drafts + MAP_OF_A, a_layout(), p.a, extents.x, batch.s0,
                    is_edge);
  } else if (warp == 1) {
    publish_operand(maps + MAP_OF_B, drafts + MAP_OF_B, b_layout(), p.b, extents.y, batch.s1,
                    is_edge);
  } else if (WARP == 2) {
    publish_tensor_map(maps + MAP_OF_C, drafts + MAP_OF_C, p.c, batch.s2, sizeof(output), WARP_N);
  } else if (ITEM == 96) {
    init_mbarriers(pipeline);
  }
}

INLINE void store_tile(Accumulators *acc, const WarpEpilogue *e, uint boxes,
                       global const TensorMap *map, Product p, int3 origin, bool is_boxed) {
  // Or else the compiler would keep every address that the stores need in a register of its own.
  asm volatile("" : "+r"(boxes), "+l"(p.c.col_stride));
  WAIT_FOR_BOXES_BUT(0);
  warp_barrier();
  if (!is_boxed) {
    store_warp_tile(acc, (local void *)(size_t)boxes, p, origin.x, origin.y);
  } else if (reads_c(p.epilogue)) {
    store_boxes(acc, e, boxes, map, p.c, origin, true);
  } else {
    store_boxes(acc, e, boxes, map, p.c, origin, false);
  }
}

KERNEL nvidia_tma_half(const index tasks, PRODUCT, TILING, SPLIT_K, SCRATCH(maps),
                       const long2 tile) {
  SKIP_FIRST_BUILD;
  LIMIT_REGISTERS;
  local LocalMemory memory __attribute__((aligned(1024)));
  if (get_group_id(0) >= tasks) return;
  // The batch is not listed, and now the compiler knows.
  const long4 strides = (long4)(batch.s012, 0);
#define MEMBER(number) MEMBER_OF(strides, number)
  const int2 extents = (int2)(tile.x, tile.y);

  global TensorMap *maps = SCRATCH_OF(TensorMap, maps) + get_group_id(0) * MAPS;
  Pipeline pipeline = {shared_address(memory.stages), shared_address(memory.mbarriers), 0, 0};
  set_up(maps, memory.drafts, pipeline, MEMBER(0), extents, strides);
  const uint warpgroup = uniform_warpgroup();
  if (warpgroup == CONSUMERS / 128) {
    SET_REGISTERS("dec.sync.aligned.u32 56");
    for (JobQueue queue = job_queue(tasks); queue.taken < queue.count;) {
      const Job job = next_job(&queue, TILING_OF(extents.x, extents.y), MEMBER(0));
      if (queue.taken == 1) wait_for_set_up();
      if (TMA_LOADS_B && ITEM >= CONSUMERS + 32) break;
      const int2 coordinates = (int2)(strides.s0 ? job.member : 0, strides.s1 ? job.member : 0);
      produce_tile(&pipeline, maps, coordinates, MEMBER(job.member), job, extents);
    }
  } else {
    wait_for_set_up();
    SET_REGISTERS("inc.sync.aligned.u32 224");
    for (JobQueue queue = job_queue(tasks); queue.taken < queue.count;) {
      const Job job = next_job(&queue, TILING_OF(extents.x, extents.y), MEMBER(0));
      if (job.split == UNWANTED) continue;
      Product p = MEMBER(job.member);
      p.c.row_stride = 1;
      // The accumulators beyond the tile's extents are left out as those beyond C's edges are.
      p.c.rows = min((int)p.c.rows, job.row + extents.x);
      p.c.cols = min((int)p.c.cols, job.col + extents.y);
      const int3 origin = (int3)(job.row, job.col + (int)warp_col(), strides.s2 ? job.member : 0);
      const bool is_boxed = can_store_boxes(p.c, strides.s2, origin.x, origin.y);
      if (is_boxed && reads_c(p.epilogue) && LANE == 0) prefetch_old_boxes(maps + MAP_OF_C, origin);
      WarpEpilogue epilogue;
      start_epilogue(&epilogue, p.epilogue, origin.xy);

      Accumulators acc;
      clear_accumulators(&acc);
      consume_tile(&acc, extents.x, &pipeline, warpgroup, job);
      if (job.split == WHOLE || REDUCE_SPLITS(acc.at, p, task_of(job), &memory.spare)) {
        const uint boxes = shared_address(memory.boxes[WARP]);
        store_tile(&acc, &epilogue, boxes, maps + MAP_OF_C, p, origin, is_boxed);
      }
    }
    WAIT_FOR_BOXES_BUT(0);
  }
}
