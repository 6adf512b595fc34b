// The main loop for single precision on Hopper's tensor cores. On its way into local memory each
// value is split into three bfloat16 parts that add up to it exactly. Of the nine products of parts
// the six largest are computed; the others are below the last bit of the whole product.

#define ENTRY nvidia_wgmma_split

// A set is one stage for each part. One set is multiplied while the other is filled.
#define SPLITS 3
#define SET_BYTES (SPLITS * STAGE_BYTES)
#define PRODUCTS 6

// Both operands have the same shape, and so the same turns.
#define OPERAND_TURNS TURNS(TILE_M)

INLINE float4 fetch(Feed f, int t) {
  const Spot turn = turn_spot(f, t);
  global const float *from = moved(f, turn);
  const int length = run_length(f, turn);
  if (ALIGNED) return length > 0 ? *(global const float4 *)from : (float4)0;
  return (float4)(length > 0 ? from[0] : 0, length > 1 ? from[1] : 0, length > 2 ? from[2] : 0,
                  length > 3 ? from[3] : 0);
}

INLINE uint two_bfloats(float2 x) {
  uint both;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(both) : "f"(x.x), "f"(x.y));
  return both;
}

INLINE float2 two_floats(uint bfloats) {
  return (float2)(as_float(bfloats << 16), as_float(bfloats & 0xffff0000));
}

// The last part has bits that bfloat16 lacks if a value was too small, too large or not a number.
// They collect in the lower half of `last_bits`.
INLINE void stash(uint set, Feed f, int t, float4 rest, uint *last_bits) {
  const uint address = staged_address(set, f.layout, f.own, turn_spot(f, t));
  UNROLL for (int part = 0; part < SPLITS; part++) {
    if (part == SPLITS - 1) {
      *last_bits |= as_uint(rest.x) | as_uint(rest.y) | as_uint(rest.z) | as_uint(rest.w);
    }
    const uint low = two_bfloats(rest.lo), high = two_bfloats(rest.hi);
    asm volatile("st.shared.v2.b32 [%0], {%1, %2};"
                 :
                 : "r"(address + part * STAGE_BYTES), "r"(low), "r"(high)
                 : "memory");
    rest -= (float4)(two_floats(low), two_floats(high));
  }
}

typedef struct {
  Feed a, b;
  float4 a_runs[OPERAND_TURNS], b_runs[OPERAND_TURNS];
  uint last_bits;
} Supply;

INLINE void fetch_turn(Supply *s, int turn) {
  s->a_runs[turn] = fetch(s->a, turn);
  s->b_runs[turn] = fetch(s->b, turn);
  if (turn < OPERAND_TURNS - 1) return;
  advance(&s->a);
  advance(&s->b);
}

// Puts a turn's runs into `set`, and sends for those of the next set.
INLINE void supply_turn(Supply *s, uint set, int turn) {
  stash(set, s->a, turn, s->a_runs[turn], &s->last_bits);
  stash(set, s->b, turn, s->b_runs[turn], &s->last_bits);
  fetch_turn(s, turn);
}

// Tensor cores round their sums towards zero. So the small products go first, while the sums are
// small too, and after each set the sums move on to ordinary additions.
INLINE void start_product_step(Sums *sums, uint set, int number) {
  const int a_parts[PRODUCTS] = {2, 0, 1, 1, 0, 0}, b_parts[PRODUCTS] = {0, 2, 1, 0, 1, 0};
  const int product = number / STEPS;
  start_step(sums, number > 0, set + a_parts[product] * STAGE_BYTES,
             set + b_parts[product] * STAGE_BYTES, number % STEPS);
}

// Tells whether this work-item saw only values that split exactly, and has finite sums.
INLINE bool multiply_split(Sums *sums, local void *stages, Product p, Tile tile, Range depths) {
  Supply supply;
  supply.a = feed_of(a_layout(), p.a, tile.row, depths);
  supply.b = feed_of(b_layout(), p.b, tile.col, depths);
  supply.last_bits = 0;
  uint set = local_address(stages), other_set = set + SET_BYTES;
  UNROLL for (int turn = 0; turn < OPERAND_TURNS; turn++) fetch_turn(&supply, turn);
  UNROLL for (int turn = 0; turn < OPERAND_TURNS; turn++) supply_turn(&supply, set, turn);

  Sums recent;
  clear(&recent);
  DO_NOT_UNROLL for (int left = depths.end - depths.first; left > 0; left -= TILE_K) {
    publish_stage();
    pin(&recent);
    open_batch();
    UNROLL for (int turn = 0; turn < OPERAND_TURNS; turn++) {
      const int share = PRODUCTS * STEPS / OPERAND_TURNS;
      UNROLL for (int n = 0; n < share; n++) start_product_step(&recent, set, turn * share + n);
      if (turn == OPERAND_TURNS - 1) close_batch();
      supply_turn(&supply, other_set, turn);
    }
    AWAIT_BATCHES_BUT(0);
    pin(&recent);
    FOR_EACH_SUM(s, i) sums->at[0][s][i] += recent.at[0][s][i];
    const uint spent = set;
    set = other_set;
    other_set = spent;
  }

  bool is_exact = (supply.last_bits & 0xffff) == 0;
  FOR_EACH_SUM(s, i) is_exact &= fabs(sums->at[0][s][i]) <= FLT_MAX;
  return is_exact;
}

// A barrier that tells whether `condition` holds for all work-items.
INLINE bool holds_for_all(bool condition) {
  int holds = condition;
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; bar.red.and.pred p, 0, p; "
               "selp.b32 %0, 1, 0, p; }"
               : "+r"(holds)
               :
               : "memory");
  return holds;
}

#define UNSPLIT_PITCH (TILE_M + 2)

INLINE void stage_unsplit(local float *to, Layout layout, Matrix x, index row, Range depths) {
  _Pragma("unroll 4") for (uint turn = 0; turn < TILE_M * TILE_K / GROUP_SIZE; turn++) {
    const Spot at = spot_at(layout, turn * GROUP_SIZE + ITEM);
    const index i = row + at.row, depth = depths.first + at.depth;
    const bool exists = i < x.rows && depth < depths.end;
    to[at.depth * UNSPLIT_PITCH + at.row] = exists ? *strided_address(x, i, depth) : 0;
  }
}

// The same sums in ordinary arithmetic, which is slower.
INLINE void multiply_unsplit(Sums *sums, local float *a, Product p, Tile tile, Range depths) {
  local float *b = a + TILE_K * UNSPLIT_PITCH;
  clear(sums);
  DO_NOT_UNROLL for (; depths.first < depths.end; depths.first += TILE_K) {
    stage_unsplit(a, a_layout(), p.a, tile.row, depths);
    stage_unsplit(b, b_layout(), p.b, tile.col, depths);
    barrier(CLK_LOCAL_MEM_FENCE);
    DO_NOT_UNROLL for (int line = 0; line < TILE_K * UNSPLIT_PITCH; line += UNSPLIT_PITCH) {
      FOR_EACH_SUM(s, i) {
        sums->at[0][s][i] += a[line + lane_row(i)] * b[line + warp_col() + s * 8 + lane_col()];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// A tile that the parts would get wrong is done again, so they never show in infinities or NaN.
INLINE void multiply_tile(Sums *sums, local void *stages, Product p, Tile tile, Range depths) {
  const bool is_exact = multiply_split(sums, stages, p, tile, depths);
  if (!holds_for_all(is_exact)) multiply_unsplit(sums, (local float *)stages, p, tile, depths);
}
