// The main loop that emulates single precision on Hopper's tensor cores, known as BF16x6. On its
// way into local memory each value is split into three bfloat16 parts that add up to it exactly. Of
// the nine products of parts the six largest are computed; the others are below the last bit of the
// whole product. This split has nothing to do with split-K.
//
// Needs: tile_loader.cl and wgmma.cl; an INPUT of F32, a square tile, 6 STAGES and a VECTOR_WIDTH
// of 4; and ALIGNED: whether the operands are aligned for such vectors.
// Supplies: a main loop, as entry.cl describes it.

#define ENTRY nvidia_wgmma_split

// Double buffering: one buffer is multiplied while the other is filled. Each has a stage per part.
#define BF16_PARTS 3
#define BUFFER_BYTES (BF16_PARTS * STAGE_BYTES)
#define PART_PRODUCTS 6

// Both operands' tiles have the same shape, and so the same iterations.
#define LOAD_ITERATIONS ITERATIONS(TILE_M)

INLINE float4 load_vector(TileIterator it, int iteration) {
  const Coord delta = iteration_delta(it, iteration);
  global const float *from = source_of(it, delta);
  const int valid = valid_elements(it, delta);
  if (ALIGNED) return valid > 0 ? *(global const float4 *)from : (float4)0;
  return (float4)(valid > 0 ? from[0] : 0, valid > 1 ? from[1] : 0, valid > 2 ? from[2] : 0,
                  valid > 3 ? from[3] : 0);
}

INLINE uint to_bf16x2(float2 x) {
  uint pair;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(x.x), "f"(x.y));
  return pair;
}

INLINE float2 from_bf16x2(uint pair) {
  return (float2)(as_float(pair << 16), as_float(pair & 0xffff0000));
}

// Splits a vector and stores its parts. The last residual has bits that bfloat16 lacks if a value
// was too small, too large or NaN. They collect in the lower half of `residual_bits`.
INLINE void store_parts(uint buffer, TileIterator it, int iteration, float4 residual,
                        uint *residual_bits) {
  const uint address = staged_address(buffer, it.layout, it.own, iteration_delta(it, iteration));
  UNROLL for (int part = 0; part < BF16_PARTS; part++) {
    if (part == BF16_PARTS - 1) {
      *residual_bits |=
          as_uint(residual.x) | as_uint(residual.y) | as_uint(residual.z) | as_uint(residual.w);
    }
    const uint low = to_bf16x2(residual.lo), high = to_bf16x2(residual.hi);
    asm volatile("st.shared.v2.b32 [%0], {%1, %2};"
                 :
                 : "r"(address + part * STAGE_BYTES), "r"(low), "r"(high)
                 : "memory");
    residual -= (float4)(from_bf16x2(low), from_bf16x2(high));
  }
}

typedef struct {
  TileIterator a, b;
  float4 a_prefetched[LOAD_ITERATIONS], b_prefetched[LOAD_ITERATIONS];
  uint residual_bits;
} TileLoader;

INLINE void prefetch_vectors(TileLoader *loader, int iteration) {
  loader->a_prefetched[iteration] = load_vector(loader->a, iteration);
  loader->b_prefetched[iteration] = load_vector(loader->b, iteration);
  if (iteration < LOAD_ITERATIONS - 1) return;
  advance(&loader->a);
  advance(&loader->b);
}

// Stores an iteration's vectors to `buffer`, and prefetches those of the next k-tile.
INLINE void store_and_prefetch(TileLoader *loader, uint buffer, int i) {
  store_parts(buffer, loader->a, i, loader->a_prefetched[i], &loader->residual_bits);
  store_parts(buffer, loader->b, i, loader->b_prefetched[i], &loader->residual_bits);
  prefetch_vectors(loader, i);
}

// Issues wgmma `number` of a k-tile. Tensor cores round their accumulators towards zero. So the
// small products go first, while the accumulators are small too, and after each k-tile the
// accumulators are promoted: added to the tile's own with ordinary fp32 additions.
INLINE void wgmma_parts(Accumulators *acc, uint buffer, int number) {
  const int a_parts[PART_PRODUCTS] = {2, 0, 1, 1, 0, 0};
  const int b_parts[PART_PRODUCTS] = {0, 2, 1, 0, 1, 0};
  const int product = number / K_BLOCKS;
  wgmma(acc, TILE_M, number > 0, buffer + a_parts[product] * STAGE_BYTES,
        buffer + b_parts[product] * STAGE_BYTES, WARP / 4, number % K_BLOCKS);
}

// Returns whether this work-item saw only values that split exactly, and has finite accumulators.
INLINE bool emulated_mainloop(Accumulators *acc, local void *stages, Product p, Tile tile,
                              Range k_range) {
  TileLoader loader;
  loader.a = tile_iterator(a_layout(), p.a, tile.row, k_range);
  loader.b = tile_iterator(b_layout(), p.b, tile.col, k_range);
  loader.residual_bits = 0;
  uint read_buffer = shared_address(stages), write_buffer = read_buffer + BUFFER_BYTES;
  UNROLL for (int i = 0; i < LOAD_ITERATIONS; i++) prefetch_vectors(&loader, i);
  UNROLL for (int i = 0; i < LOAD_ITERATIONS; i++) store_and_prefetch(&loader, read_buffer, i);

  Accumulators k_tile_acc;
  clear_accumulators(&k_tile_acc);
  DO_NOT_UNROLL for (int k_left = k_range.end - k_range.first; k_left > 0; k_left -= TILE_K) {
    async_proxy_barrier();
    fence_accumulators(&k_tile_acc);
    wgmma_fence();
    UNROLL for (int i = 0; i < LOAD_ITERATIONS; i++) {
      const int share = PART_PRODUCTS * K_BLOCKS / LOAD_ITERATIONS;
      UNROLL for (int n = 0; n < share; n++) wgmma_parts(&k_tile_acc, read_buffer, i * share + n);
      if (i == LOAD_ITERATIONS - 1) wgmma_commit_group();
      store_and_prefetch(&loader, write_buffer, i);
    }
    WGMMA_WAIT_GROUP(0);
    fence_accumulators(&k_tile_acc);
    FOR_EACH_ACCUMULATOR(s, i) acc->at[0][s][i] += k_tile_acc.at[0][s][i];
    const uint consumed = read_buffer;
    read_buffer = write_buffer;
    write_buffer = consumed;
  }

  bool is_exact = (loader.residual_bits & 0xffff) == 0;
  FOR_EACH_ACCUMULATOR(s, i) is_exact &= fabs(acc->at[0][s][i]) <= FLT_MAX;
  return is_exact;
}

// CUDA's __syncthreads_and: a barrier that returns whether `condition` holds for all work-items.
INLINE bool barrier_and(bool condition) {
  int holds = condition;
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; bar.red.and.pred p, 0, p; "
               "selp.b32 %0, 1, 0, p; }"
               : "+r"(holds)
               :
               : "memory");
  return holds;
}

#define FALLBACK_STRIDE (TILE_M + 2)

INLINE void load_fallback_tile(local float *to, Layout layout, Matrix x, index row, Range k_range) {
  _Pragma("unroll 4") for (uint n = 0; n < TILE_M * TILE_K / GROUP_SIZE; n++) {
    const Coord at = coord_at(layout, n * GROUP_SIZE + ITEM);
    const index i = row + at.row, k = k_range.first + at.k;
    const bool is_valid = i < x.rows && k < k_range.end;
    to[at.k * FALLBACK_STRIDE + at.row] = is_valid ? *strided_address(x, i, k) : 0;
  }
}

// Computes the same accumulators with fp32 multiply-adds, which is slower.
INLINE void fallback_mainloop(Accumulators *acc, local float *a, Product p, Tile tile,
                              Range k_range) {
  local float *b = a + TILE_K * FALLBACK_STRIDE;
  clear_accumulators(acc);
  DO_NOT_UNROLL for (; k_range.first < k_range.end; k_range.first += TILE_K) {
    load_fallback_tile(a, a_layout(), p.a, tile.row, k_range);
    load_fallback_tile(b, b_layout(), p.b, tile.col, k_range);
    barrier(CLK_LOCAL_MEM_FENCE);
    DO_NOT_UNROLL for (int line = 0; line < TILE_K * FALLBACK_STRIDE; line += FALLBACK_STRIDE) {
      FOR_EACH_ACCUMULATOR(s, i) {
        acc->at[0][s][i] += a[line + lane_row(i)] * b[line + warp_col() + s * 8 + lane_col()];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// A tile that the emulation would get wrong is computed again, so that infinities and NaN come out
// as they do in fp32.
INLINE void mainloop(Accumulators *acc, local void *stages, Product p, Tile tile, Range k_range) {
  const bool is_exact = emulated_mainloop(acc, stages, p, tile, k_range);
  if (!barrier_and(is_exact)) fallback_mainloop(acc, (local float *)stages, p, tile, k_range);
}
