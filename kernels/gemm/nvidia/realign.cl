// Fills stages with 16-bit operands whose lines are too poorly aligned for cp.async. A work-item
// loads the two aligned vectors that its own lies across, shifts that out of them, and stores it.
// The loads run one k-tile ahead, so that the main loop hides their latency.
//
// An aligned vector is loaded only if it holds an element that is wanted, so it cannot fault.
//
// Needs: tile_loader.cl, with a VECTOR_WIDTH of 8, and REALIGNS.
// Supplies: a stage loader, as cp_async.cl describes it.

#if REALIGNS
// The loop's bound must not come from the loader, which stays in memory until it is unrolled.
#define MOST_ITERATIONS ITERATIONS(LARGER(TILE_M, TILE_N))
#define FOR_EACH_ITERATION(i, it) \
  UNROLL for (int i = 0; i < MOST_ITERATIONS; i++) if (i < ITERATIONS(it.layout.rows))

typedef struct {
  TileIterator it;
  uint4 low[MOST_ITERATIONS], high[MOST_ITERATIONS];
} OperandLoader;

typedef struct {
  OperandLoader a, b;
} StageLoader;

// How many bytes past an aligned vector an iteration's own starts. Eight lines on, it is the same.
INLINE uint misalignment(TileIterator it, Coord delta) {
  const uint lines = it.layout.is_k_major ? delta.row : delta.k;
  return ((uint)(size_t)it.pointer + lines % 8 * it.stride_bytes) % 16;
}

INLINE void prefetch_tile(OperandLoader *loader) {
  const TileIterator it = loader->it;
  FOR_EACH_ITERATION(i, it) {
    const Coord delta = iteration_delta(it, i);
    const int valid = valid_in_line(it, delta), shift = misalignment(it, delta);
    global const uint4 *from = (global const uint4 *)((size_t)source_of(it, delta) & -16L);
    const bool has_low = is_valid_line(it, delta) && valid > 0;
    const bool has_high = is_valid_line(it, delta) && shift + 2 * valid > 16;
    loader->low[i] = has_low ? from[0] : (uint4)0;
    loader->high[i] = has_high ? from[1] : (uint4)0;
  }
}

INLINE uint funnel_shift(uint low, uint high, uint bits) {
  uint shifted;
  asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(shifted) : "r"(low), "r"(high), "r"(bits));
  return shifted;
}

INLINE uint4 shift_out(uint4 low, uint4 high, uint bytes) {
  const uint4 first = bytes & 8 ? (uint4)(low.zw, high.xy) : low;
  const uint2 rest = bytes & 8 ? high.zw : high.xy;
  const uint4 words = bytes & 4 ? (uint4)(first.yzw, rest.x) : first;
  const uint last = bytes & 4 ? rest.y : rest.x, bits = bytes * 8;
  return (uint4)(funnel_shift(words.x, words.y, bits), funnel_shift(words.y, words.z, bits),
                 funnel_shift(words.z, words.w, bits), funnel_shift(words.w, last, bits));
}

// The bits of a word's two elements, of which so many are valid.
INLINE uint valid_bits(int valid) { return valid >= 2 ? ~0u : valid == 1 ? 0xffff : 0; }

// What lies past the end of k must be zero. Rows past the edge may hold anything, since their
// results are dropped.
INLINE void store_prefetched(uint stage, OperandLoader *loader) {
  const TileIterator it = loader->it;
  FOR_EACH_ITERATION(i, it) {
    const Coord delta = iteration_delta(it, i);
    const int n = it.layout.is_k_major ? valid_in_line(it, delta) : VECTOR_WIDTH;
    const uint4 mask = {valid_bits(n), valid_bits(n - 2), valid_bits(n - 4), valid_bits(n - 6)};
    const uint4 x = shift_out(loader->low[i], loader->high[i], misalignment(it, delta)) & mask;
    asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(staged_address(stage, it.layout, it.own, delta)), "r"(x.x), "r"(x.y),
                   "r"(x.z), "r"(x.w)
                 : "memory");
  }
  advance(&loader->it);
}

INLINE void start_loader(StageLoader *loader, Product p, Tile tile, Range k_range) {
  loader->a.it = tile_iterator(a_layout(), p.a, tile.row, k_range);
  loader->b.it = tile_iterator(b_layout(), p.b, tile.col, k_range);
  prefetch_tile(&loader->a);
  prefetch_tile(&loader->b);
}

INLINE void copy_stage(uint stage, StageLoader *loader) {
  store_prefetched(stage, &loader->a);
  store_prefetched(stage, &loader->b);
#ifdef SM_90A
  // Any later, the fence that wgmma needs would wait for the loads.
  async_proxy_fence();
#endif
  prefetch_tile(&loader->a);
  prefetch_tile(&loader->b);
}

INLINE void skip_stage(void) {}

#define WAIT_FOR_STAGES_BUT(pending)
#endif
