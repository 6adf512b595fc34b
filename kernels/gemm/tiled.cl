// GEMM for GPUs, in standard OpenCL C. A work-group computes a TILE_M by TILE_N tile of C, and each
// work-item ITEM_M by ITEM_N of its sums, in registers. Operands are read in place.

#define ITEMS_DOWN (TILE_M / ITEM_M)
#define ITEMS_ACROSS (TILE_N / ITEM_N)
#define A_TILE_SIZE (TILE_K * PITCH(TILE_M))
#define STAGE_SIZE (A_TILE_SIZE + TILE_K * PITCH(TILE_N))
#define LOCAL_SIZE LARGER(2 * STAGE_SIZE, GROUP_SIZE * ITEM_M)

// A work-item's place in the tile. Its rows are runs that lie ITEMS_DOWN runs apart, so that
// neighbours read neighbouring runs, and its columns likewise.
typedef struct {
  int down, across;
} Seat;

INLINE Seat own_seat(void) {
  const uint item = ITEM;
#if ZORDER && ITEMS_DOWN % 8 == 0 && ITEMS_ACROSS % 4 == 0
  // 32 work-items sit 8 by 4, and each four of them 2 by 2: local memory serves those at once.
  const uint team = item / 32, teams_down = ITEMS_DOWN / 8;
  const Seat seat = {team % teams_down * 8 + item / 2 % 8,
                     team / teams_down * 4 + item / 16 % 2 * 2 + item % 2};
#else
  const Seat seat = {item % ITEMS_DOWN, item / ITEMS_DOWN};
#endif
  return seat;
}

// What a work-item needs of A and B at one depth.
typedef struct {
  Run a[ITEM_M / RUN], b[ITEM_N / RUN];
} Factors;

INLINE void read_factors(Factors *factors, local const value *stage, int depth, Seat seat) {
  local const packet *a = (local const packet *)(stage + depth * PITCH(TILE_M));
  local const packet *b = (local const packet *)(stage + A_TILE_SIZE + depth * PITCH(TILE_N));
  UNROLL for (int i = 0; i < ITEM_M / RUN; i++) factors->a[i].whole = a[seat.down + i * ITEMS_DOWN];
  UNROLL for (int j = 0; j < ITEM_N / RUN; j++) factors->b[j].whole = b[seat.across + j * ITEMS_ACROSS];
}

INLINE void accumulate(value sums[ITEM_N][ITEM_M], const Factors *factors) {
#if ORDER < 2
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    UNROLL for (int step = 0; step < ITEM_M; step++) {
      const int i = ORDER == 1 && j % 2 ? ITEM_M - 1 - step : step;
#else
  UNROLL for (int i = 0; i < ITEM_M; i++) {
    UNROLL for (int step = 0; step < ITEM_N; step++) {
      const int j = ORDER == 3 && i % 2 ? ITEM_N - 1 - step : step;
#endif
      sums[j][i] = multiply_add(factors->a[i / RUN].at[i % RUN], factors->b[j / RUN].at[j % RUN], sums[j][i]);
    }
  }
}

// While one stage of local memory is multiplied, the next depths travel to the other.
INLINE void multiply_tile(value sums[ITEM_N][ITEM_M], local value *stages, Product p, Tile tile, Range depths) {
  const Feed a_feed = {TILE_M, A_LINES_ARE_ROWS, A_WIDTH}, b_feed = {TILE_N, B_LINES_ARE_ROWS, B_WIDTH};
  const Seat seat = own_seat();
  value a_fetched[FETCHED(TILE_M)], b_fetched[FETCHED(TILE_N)];
  Factors factors[2];
  int stage = 0;

  fetch(a_fetched, a_feed, p.a, tile.row, depths);
  fetch(b_fetched, b_feed, p.b, tile.col, depths);
  stash(stages, a_fetched, a_feed, p.a, tile.row, depths);
  stash(stages + A_TILE_SIZE, b_fetched, b_feed, p.b, tile.col, depths);
  barrier(CLK_LOCAL_MEM_FENCE);
#if PIPELINE
  read_factors(&factors[0], stages, 0, seat);
#endif

  DO_NOT_UNROLL while (depths.first < depths.end) {
    depths.first += TILE_K;
    fetch(a_fetched, a_feed, p.a, tile.row, depths);
    fetch(b_fetched, b_feed, p.b, tile.col, depths);
#if PIPELINE
    UNROLL for (int depth = 1; depth < TILE_K; depth++) {
      read_factors(&factors[depth % 2], stages + stage, depth, seat);
      accumulate(sums, &factors[(depth - 1) % 2]);
    }
#else
    UNROLL for (int depth = 0; depth < TILE_K; depth++) {
      read_factors(&factors[0], stages + stage, depth, seat);
      accumulate(sums, &factors[0]);
    }
#endif
    stage = STAGE_SIZE - stage;
    stash(stages + stage, a_fetched, a_feed, p.a, tile.row, depths);
    stash(stages + stage + A_TILE_SIZE, b_fetched, b_feed, p.b, tile.col, depths);
    barrier(CLK_LOCAL_MEM_FENCE);
#if PIPELINE
    // The last depth is held back to cover the wait for the next stage's first.
    read_factors(&factors[0], stages + stage, 0, seat);
    accumulate(sums, &factors[1]);
#endif
  }
}

// Each work-item lays its sums of one column into `columns`, which holds ITEMS_ACROSS of them.
INLINE void lay_out_column(local value *columns, value sums[ITEM_N][ITEM_M], int column) {
  const Seat seat = own_seat();
  local packet *own = (local packet *)(columns + seat.across * TILE_M) + seat.down;
  // Registers cannot be chosen by a variable.
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    if (j != column) continue;
    UNROLL for (int i = 0; i < ITEM_M / RUN; i++) {
      Run run;
      UNROLL for (int r = 0; r < RUN; r++) run.at[r] = sums[j][i * RUN + r];
      own[i * ITEMS_DOWN] = run.whole;
    }
  }
}

// The place in the tile of the `turn`th element that this work-item takes from `columns`.
INLINE int2 laid_out_place(int column, int turn) {
  const uint position = ITEM + turn * GROUP_SIZE;
  const int across = column / RUN * ITEMS_ACROSS + position / TILE_M;
  return (int2)(position % TILE_M, across * RUN + column % RUN);
}

INLINE void store_columns(local const value *columns, int column, Product p, Task task, global value *partials) {
  if (task.is_slice) {
    UNROLL for (int turn = 0; turn < ITEM_M; turn++) {
      const int2 place = laid_out_place(column, turn);
      partials[task.partials + place.y * TILE_M + place.x] = columns[ITEM + turn * GROUP_SIZE];
    }
    return;
  }
  // All loads come before the first store, so that their waits overlap.
  value old[ITEM_M];
  UNROLL for (int turn = 0; turn < ITEM_M; turn++) {
    const int2 place = laid_out_place(column, turn);
    const index i = task.tile.row + place.x, j = task.tile.col + place.y;
    old[turn] = is_wanted(p.c, i, j) ? old_result(p, i, j) : ZERO;
  }
  UNROLL for (int turn = 0; turn < ITEM_M; turn++) {
    const int2 place = laid_out_place(column, turn);
    const index i = task.tile.row + place.x, j = task.tile.col + place.y;
    if (is_wanted(p.c, i, j)) store_result(p, i, j, columns[ITEM + turn * GROUP_SIZE], old[turn]);
  }
}

KERNEL gemm_tiled(const index tasks, PRODUCT, TILING, SCRATCH(partials)) {
  local packet memory[LOCAL_SIZE / RUN];
#if LOOP
  FOR_EACH_TASK(number) {
#else
  { const index number = get_group_id(0);
#endif
    const Task task = task_at(tiling_of(tiling_view), number);
    const Tile tile = task.tile;
    Product p = PRODUCT_OF(tile.member);
    if (!A_STRUCTURED) p.a = known_dense(p.a);
    if (!B_STRUCTURED) p.b = known_dense(p.b);
    if (!C_STRUCTURED) p.c = known_dense(p.c);
    Range depths = intersect(task.depths, depths_of(p, tile.row, TILE_M, tile.col, TILE_N));
    if (!is_wanted_block(p.c, tile.row, TILE_M, tile.col, TILE_N)) depths.end = depths.first;
    depths.end = max(depths.end, depths.first);

    value sums[ITEM_N][ITEM_M];
    UNROLL for (int j = 0; j < ITEM_N; j++) {
      UNROLL for (int i = 0; i < ITEM_M; i++) sums[j][i] = ZERO;
    }
    multiply_tile(sums, (local value *)memory, p, tile, depths);

    // Going through local memory lets neighbours write neighbouring elements, however C is aligned.
    DO_NOT_UNROLL for (int column = 0; column < ITEM_N; column++) {
      barrier(CLK_LOCAL_MEM_FENCE);
      lay_out_column((local value *)memory, sums, column);
      barrier(CLK_LOCAL_MEM_FENCE);
      store_columns((local value *)memory, column, p, task, SCRATCH_OF(value, partials));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
