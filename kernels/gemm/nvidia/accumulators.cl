// The accumulators of a warp tile, in the layout that mma.sync and wgmma give them.
//
// The instructions compute C transposed: B is their first operand and A their second. That way a
// lane's accumulators come in pairs that are contiguous in the column-major C.
//
// Needs: TILE_M, and the warp tile, WARP_M and WARP_N.
// Supplies: `Accumulators`, IN_OUT, FOR_EACH_ACCUMULATOR, and each accumulator's coordinates; WARP,
// LANE, `warp_barrier` and `shuffle_from`.

// A warp tile is made of subtiles of WARP_M rows by 8 columns. Each quad of lanes holds a column.
#define SUBTILES (WARP_N / 8)
#define WARP ((uint)ITEM / 32)
#define LANE ((uint)ITEM % 32)

// CUDA's __syncwarp.
INLINE void warp_barrier(void) { asm volatile("bar.warp.sync -1;" : : : "memory"); }

// The `x` of one lane.
INLINE int shuffle_from(uint lane, int x) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(x) : "r"(lane));
  return x;
}

typedef struct {
  real at[PARTS][SUBTILES][WARP_M / 4];
} Accumulators;

// The constraint for a 32-bit accumulator that an instruction adds to.
#if IS_INTEGER
#define IN_OUT "+r"
#else
#define IN_OUT "+f"
#endif

#define FOR_EACH_ACCUMULATOR(subtile, i)                      \
  UNROLL for (int subtile = 0; subtile < SUBTILES; subtile++) \
  UNROLL for (int i = 0; i < WARP_M / 4; i++)

INLINE void clear_accumulators(Accumulators *acc) {
  UNROLL for (int part = 0; part < PARTS; part++) {
    FOR_EACH_ACCUMULATOR(s, i) acc->at[part][s][i] = 0;
  }
}

// The warp tile's offset in the work-group's tile.
INLINE uint warp_row(void) { return WARP % (TILE_M / WARP_M) * WARP_M; }
INLINE uint warp_col(void) { return WARP / (TILE_M / WARP_M) * WARP_N; }

// The coordinates of this lane's accumulator `i` in a subtile.
INLINE uint lane_row(int i) { return LANE % 4 * 2 + (i / 2 * 8 + i % 2); }
INLINE uint lane_col(void) { return LANE / 4; }
