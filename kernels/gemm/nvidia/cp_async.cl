// Fills stages with cp.async, which copies from global to local memory past the registers.
//
// Needs: tile_loader.cl, with vectors of 4 bytes or more; STRADDLES_SECTORS, whether lines start
// inside a 32-byte sector; and REALIGNS, with which realign.cl takes this file's place.
// Supplies: `copy_tile` for one operand, and a stage loader:
//   StageLoader, start_loader  Its state, and what sets that up for a tile.
//   copy_stage                 Starts to fill a stage with the next k-tile, or with zeros if there
//                              is none.
//   skip_stage                 Counts as a `copy_stage`, for a stage that will not be multiplied.
//   WAIT_FOR_STAGES_BUT        Waits for this work-item's share of all but the latest stages.

#if !REALIGNS
#define VECTOR_BYTES (VECTOR_WIDTH * STAGED_BYTES)

// Only a 16-byte copy can bypass L1. It should not where L1 would join the halves of a sector.
#if VECTOR_BYTES == 16 && !STRADDLES_SECTORS
#define CP_ASYNC "cp.async.cg.shared.global"
#else
#define CP_ASYNC "cp.async.ca.shared.global"
#endif

// A copy reads only the valid elements, and zero-fills the rest of its vector.
INLINE void copy_tile(uint stage, TileIterator it) {
  UNROLL for (int i = 0; i < ITERATIONS(it.layout.rows); i++) {
    const Coord delta = iteration_delta(it, i);
    asm volatile(CP_ASYNC " [%0], [%1], %2, %3;"
                 :
                 : "r"(staged_address(stage, it.layout, it.own, delta)), "l"(source_of(it, delta)),
                   "n"(VECTOR_BYTES), "r"(valid_elements(it, delta) * STAGED_BYTES)
                 : "memory");
  }
}

typedef struct {
  TileIterator a, b;
} StageLoader;

INLINE void start_loader(StageLoader *loader, Product p, Tile tile, Range k_range) {
  loader->a = tile_iterator(a_layout(), p.a, tile.row, k_range);
  loader->b = tile_iterator(b_layout(), p.b, tile.col, k_range);
}

// Each stage is one commit group.
INLINE void skip_stage(void) { asm volatile("cp.async.commit_group;" : : : "memory"); }

INLINE void copy_stage(uint stage, StageLoader *loader) {
  copy_tile(stage, loader->a);
  copy_tile(stage, loader->b);
  asm volatile("cp.async.commit_group;" : : : "memory");
  advance(&loader->a);
  advance(&loader->b);
}

#define WAIT_FOR_STAGES_BUT(pending) \
  asm volatile("cp.async.wait_group %0;" : : "n"(pending) : "memory")
#endif
