// Which of a tile's sums a work-item holds: ITEM_M rows by ITEM_N columns, in runs of RUN. Its runs
// lie apart, so that neighbouring work-items have neighbouring runs.

#define ITEMS_DOWN (TILE_M / ITEM_M)
#define ITEMS_ACROSS (TILE_N / ITEM_N)

// RUN neighbouring values, which move as one vector.
typedef JOIN(REAL, RUN_REALS) packet;
typedef union {
  packet whole;
  value at[RUN];
} Run;

INLINE Run load_run(global const element *from) {
#ifdef IS_BFLOAT
  const JOIN(ushort, RUN) bits = *(global const JOIN(ushort, RUN) *)from;
  const Run run = {JOIN(as_float, RUN)(JOIN(convert_uint, RUN)(bits) << 16)};
#elif IS_HALF
  const Run run = {JOIN(vloada_half, RUN)(0, (global const half *)from)};
#else
  const Run run = {*(global const packet *)from};
#endif
  return run;
}

#if RESULT_IS_HALF
INLINE packet get_results(global const result *from) { return load_run(from).whole; }

INLINE void put_results(global result *to, Run run) {
  JOIN(JOIN(vstorea_half, RUN), _rte)(run.whole, 0, (global half *)to);
}
#else
INLINE packet get_results(global const result *from) { return *(global const packet *)from; }
INLINE void put_results(global result *to, Run run) { *(global packet *)to = run.whole; }
#endif

// The row and the column of this work-item's first sum.
INLINE int2 own_seat(void) {
  const uint item = ITEM;
#if ITEMS_DOWN % 8 == 0 && ITEMS_ACROSS % 4 == 0
  // 32 work-items sit 8 by 4, and each four of them 2 by 2: local memory serves those at once.
  const uint team = item / 32, teams_down = ITEMS_DOWN / 8;
  return RUN * (int2)(team % teams_down * 8 + item / 2 % 8,
                      team / teams_down * 4 + item / 16 % 2 * 2 + item % 2);
#elif ITEMS_ACROSS == 2
  return RUN * (int2)(item / 2, item % 2);
#else
  return RUN * (int2)(item % ITEMS_DOWN, item / ITEMS_DOWN);
#endif
}

// How far from the seat its `i`th row and its `j`th column are.
INLINE int down_to(uint i) { return i / RUN * (ITEMS_DOWN * RUN) + i % RUN; }
INLINE int across_to(uint j) { return j / RUN * (ITEMS_ACROSS * RUN) + j % RUN; }
